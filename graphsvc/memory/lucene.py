"""Clauses for the keyword index: of scope keys, and of what a filter asks for."""

from collections.abc import Iterable, Sequence

from graphsvc.memory.inputs import Filter
from graphsvc.memory.metadata import tags
from graphsvc.memory.records import Layer

# Lucene refuses more than 1,024 clauses, and a filter is applied again to what it finds.
MAX_FACETS = 20


def scope_clause(keys: Sequence[str]) -> str:
    return f"+scopeKey:({' '.join(keys)})^0"


def facet_query(filter: Filter, thread_key: str, keys: Sequence[str]) -> list[str]:
    """The query for all that can pass the filter, if the index can tell."""
    return [
        scope_clause(keys) + each for each in [facet_clauses(filter, thread_key)] if each and keys
    ]


def facet_clauses(filter: Filter, thread_key: str) -> str:
    """Clauses that every memory which passes the filter matches. They add no score."""
    clauses = [any_of("tags", [tag]) for tag in tags(filter.metadata)[:MAX_FACETS]]
    # The analyzer would split a kind at its spaces.
    kinds = filter.kinds or ()
    if 0 < len(kinds) <= MAX_FACETS and all(kind.split() == [kind] for kind in kinds):
        clauses.append(any_of("kind", kinds))
    if filter.layers:
        stored = any_of("layer", {each.value for each in filter.layers})
        own = f" threadKey:{thread_key}" * (Layer.WORKING in filter.layers)
        clauses.append(f"({stored}{own})")
    return "".join(f" +{each}^0" for each in clauses)


def any_of(field: str, values: Iterable[str]) -> str:
    escaped = (each.replace("\\", "\\\\").replace('"', '\\"') for each in values)
    return f"{field}:(" + " ".join(f'"{each}"' for each in escaped) + ")"
