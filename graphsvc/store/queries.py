"""Loads the named queries in `cypher/`. `search.load` is "// name: load" in search.cypher.

"// include: parts.filter" inserts another section. "// include: models.memory" inserts the
projection of the memory `m`, which is generated from its neomodel definition.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from graphsvc.store.models import MEMORY_PROJECTION

_NAME = re.compile(r"^// name: (\w+)$", re.MULTILINE)
_INCLUDE = re.compile(r"^ *// include: ([\w.]+)$", re.MULTILINE)
_COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)
_PARAMETER = re.compile(r"\$(\w+)")
# query_planning.py decides when a query is planned again.
_KEEP_PLAN = "CYPHER 25 replan=skip\n"


def bundled(name: str) -> Path:
    """The top-level `schema/` or `cypher/` folder, in a checkout or in a wheel."""
    package = Path(__file__).parents[1]
    in_checkout = (package.parent / "pyproject.toml").is_file() and (package.parent / name).is_dir()
    return package.parent / name if in_checkout else package / "_bundled" / name


@cache
def query(name: str) -> str:
    return _KEEP_PLAN + bare(name)


def bare(name: str) -> str:
    return without_comments(_expanded(name)).strip()


def filled(name: str, words: Mapping[str, str]) -> str:
    """The query with a label or type for each ${word}, since an index needs them spelled out."""
    assert all(re.fullmatch(r"[A-Za-z_|]+", word) for word in words.values())
    return re.sub(r"\$\{(\w+)\}", lambda match: words[match[1]], query(name))


@cache
def with_one_parameter(text: str) -> tuple[str, frozenset[str]]:
    """The query with each parameter as an entry of the map `$p`, and the names of those entries.

    Neo4j plans a query again for each combination of its parameters' types, and a null, an empty
    list and a list of strings are three types. A map is always one.
    """
    return _PARAMETER.sub(r"$p.\1", text), frozenset(_PARAMETER.findall(text))


def runnable(text: str) -> str:
    # A server's default language may be Cypher 5, which has no SEARCH.
    return "CYPHER 25\n" + without_comments(text).strip()


def explained(text: str) -> str:
    """Plans a named query, or plans it again if its plan is stale."""
    return "EXPLAIN " + runnable(text.removeprefix(_KEEP_PLAN))


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def _expanded(name: str) -> str:
    if name == "models.memory":
        return MEMORY_PROJECTION.cypher("m")
    file, _, section = name.partition(".")
    return _INCLUDE.sub(lambda match: _expanded(match[1]).strip(), _sections(file)[section])


@cache
def _sections(file: str) -> dict[str, str]:
    _, *parts = _NAME.split((bundled("cypher") / f"{file}.cypher").read_text(encoding="utf-8"))
    return dict(zip(parts[::2], parts[1::2], strict=True))
