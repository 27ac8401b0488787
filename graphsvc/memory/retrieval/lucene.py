"""The queries of the keyword index."""

from collections.abc import Iterable, Sequence

from graphsvc.language.text.terms import index_terms
from graphsvc.memory.hashes import speaker_term
from graphsvc.memory.metadata import tags
from graphsvc.memory.records import Layer
from graphsvc.memory.retrieval.question import Question
from graphsvc.memory.retrieval.request import SearchRequest

# Lucene refuses more than 1,024 clauses, and a filter is applied again to what it finds.
MAX_FACETS = 20


def keyword_query(question: Question, keys: Sequence[str], facets: str = "") -> list[str]:
    """The query for a question's terms, if it has any."""
    names = [
        term for name in question.speakers for term in (speaker_term(name), *index_terms(name))
    ]
    terms = [*question.terms, *question.borrowed]
    required, optional = (terms, names) if terms else (names, [])
    if not required:
        return []
    query = f"{scope_clause(keys)}{facets} +{_any_of('terms', required)}"
    return [f"{query} {_any_of('terms', optional)}" if optional else query]


def scope_clause(keys: Sequence[str]) -> str:
    return f"+scopeKey:({' '.join(keys)})^0"


def facet_clauses(request: SearchRequest) -> str:
    """Clauses that every memory which passes the request's filter matches. They add no score."""
    filter = request.filter
    clauses = [_any_of("tags", [tag]) for tag in tags(filter.metadata)[:MAX_FACETS]]
    # The analyzer would split a kind at its spaces.
    kinds = filter.kinds or ()
    if 0 < len(kinds) <= MAX_FACETS and all(kind.split() == [kind] for kind in kinds):
        clauses.append(_any_of("kind", kinds))
    if filter.layers:
        stored = _any_of("layer", {each.value for each in filter.layers})
        own = f" threadKey:{request.scope.thread_key}" * (Layer.WORKING in filter.layers)
        clauses.append(f"({stored}{own})")
    return "".join(f" +{each}^0" for each in clauses)


def _any_of(field: str, values: Iterable[str]) -> str:
    escaped = (each.replace("\\", "\\\\").replace('"', '\\"') for each in values)
    return f"{field}:(" + " ".join(f'"{each}"' for each in escaped) + ")"
