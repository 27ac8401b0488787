"""A question as a query of the keyword index."""

from collections.abc import Sequence

from graphsvc.language.text.terms import index_terms
from graphsvc.memory.hashes import speaker_term
from graphsvc.memory.lucene import any_of, scope_clause
from graphsvc.memory.retrieval.question import Question


def keyword_query(question: Question, keys: Sequence[str], facets: str = "") -> list[str]:
    """The query for a question's terms, if it has any."""
    names = [
        term for name in question.speakers for term in (speaker_term(name), *index_terms(name))
    ]
    terms = [*question.terms, *question.borrowed]
    required, optional = (terms, names) if terms else (names, [])
    if not required:
        return []
    query = f"{scope_clause(keys)}{facets} +{any_of('terms', required)}"
    return [f"{query} {any_of('terms', optional)}" if optional else query]
