"""Memories that an earlier release stored gain their statements in the background."""

from tests.support.api import eventually

UNSPLIT = """
MATCH (m:Memory {userId: $user})
CALL (m) { MATCH (m)-[:HAS_STATEMENT]->(s) DETACH DELETE s }
REMOVE m.statementRows, m.statementTerms, m.statementVectors, m.pinned
RETURN m.id AS id ORDER BY id"""
SPLIT = "MATCH (m:Memory {userId: $user}) WHERE m.statementRows IS NOT NULL RETURN m.text AS text"


def test_the_store_answers_meanwhile_and_the_backfill_resumes_where_it_stopped(api, cypher, user):
    texts = "The gutter leaks.", "Hello! The kiln is in the barn.", "I am allergic to sesame."
    api.record(user, *texts)
    first, *_ = cypher(UNSPLIT, user=user["userId"])
    assert "The kiln is in the barn." in api.block(user, "Where is the kiln?")

    def backfill(after):
        cypher("MATCH (s:Store) SET s.backfilledUpTo = $after", after=after)
        eventually(lambda: cypher("MATCH (s:Store WHERE s.backfilledUpTo IS NULL) RETURN 1"))
        return {row["text"] for row in cypher(SPLIT, user=user["userId"])}

    assert backfill(first["id"]) == set(texts[1:])
    assert backfill("") == set(texts)
    assert [each["text"] for each in api.context(user, "hi")["items"]] == [texts[2]]
