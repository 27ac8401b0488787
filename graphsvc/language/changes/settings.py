"""Reads the value that a clause gives an attribute, with the help of its entities."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from graphsvc.language.changes import cues
from graphsvc.language.changes.attributes import attributes_in
from graphsvc.language.changes.clauses import Referent
from graphsvc.language.changes.values import Value
from graphsvc.language.changes.vocabulary import WEAK, Terms, canonical
from graphsvc.language.text.segments import Span, overlaps

HOME, MOVE, STAY, EMPLOYER = (frozenset(canonical(w)) for w in "home move stay employer".split())

_DESCRIBES = re.compile(r"(?:now )?(?:so|very|really|too|quite|much|more|on|off|in|\w+ing|\w+ed)\b")
_DWELLING = re.compile(r"\b(?:flat|apartment|house|\d+ \w+)")


class Setting(NamedTuple):
    """An attribute with its value, which `is_named` if it has an entity or a number in it.

    One that `is_doubtful` may be no value of the attribute at all.
    """

    name: Terms
    value: Terms
    span: Span
    is_single: bool
    is_named: bool
    in_passing: bool
    is_doubtful: bool


def settings_in(
    clause: str, offset: int, referents: Mapping[str, Referent], values: Sequence[Value], skip: int
) -> Iterator[Setting]:
    """`offset` is the clause's place in its text, and `skip` the length of its subject."""
    for each in attributes_in(clause, skip):
        (start, end), (first, last) = each.span, each.value_span
        said = clause[first:last]
        named = [
            name
            for name, referent in referents.items()
            if referent.type != "THING"
            and name in said
            and re.search(rf"\b{re.escape(name)}\b", said)
        ]
        if each.in_passing:
            said = max((name for name in named if said.startswith(name)), key=len, default="")
            end = first + len(said)
        is_place = any(referents[n].type in ("GPE", "LOC") for n in named) or _DWELLING.search(said)
        is_typed = overlaps((first, last), (v.span for v in values)) and not named
        if each.name in (MOVE, STAY) and not (is_place or named):
            continue
        if (each.in_passing and not said) or (each.name == EMPLOYER and not named):
            continue
        # A typed value is compared as such.
        if is_typed and each.name not in (HOME, MOVE):
            continue
        value = frozenset(canonical(cues.NOW.sub("", said))) - each.name
        # "We moved to Vite" may be no move of house, and "my laptop is so slow" names no laptop.
        is_doubtful = (
            each.name == STAY
            or (each.name == MOVE and not is_place)
            or (_DESCRIBES.match(said) and not named)
        )
        yield Setting(
            HOME if each.name in (MOVE, STAY) else each.name,
            value if named else value - WEAK,
            (offset + start, offset + end),
            each.is_single,
            bool(named) or any(map(str.isdigit, said)),
            each.in_passing,
            bool(is_doubtful),
        )
