"""Memories that other models have read are read again in the background."""

import pytest

from graphsvc.memory.lifecycle.backfill import Backfill

# As another model would have left them: its vectors mean nothing to this one.
OUTDATED = """
MATCH (m:Memory {userId: $user})
SET m.readBy = 'earlier', m.embedding = reverse(m.embedding), m.sketch = $sketch
WITH m
CALL (m) { MATCH (m)-[:HAS_STATEMENT]->(s) SET s.embedding = reverse(s.embedding) }
RETURN m.id AS id ORDER BY id"""
UNSPLIT = """
MATCH (m:Memory {userId: $user})
CALL (m) { MATCH (m)-[:HAS_STATEMENT]->(s) DETACH DELETE s }
REMOVE m.statementRows, m.statementTerms, m.statementVectors, m.readBy"""
READ = """MATCH (s:Store), (m:Memory {userId: $user, derived: false}) WHERE m.readBy = s.readBy
RETURN m.text AS text"""
TEXTS = "The gutter leaks.", "Hello! The kiln is in the barn.", "I am allergic to sesame."


@pytest.fixture
def backfill(api, cypher, user, stepped):
    def run(after=""):
        cypher("MATCH (s:Store) SET s.backfilledUpTo = $after", after=after)
        api.portal.call(api.service.supervisor.backfill.run)
        assert cypher("MATCH (s:Store WHERE s.backfilledUpTo IS NULL) RETURN 1")
        return {row["text"] for row in cypher(READ, user=user["userId"])}

    return run


def outdate(cypher, user):
    return [row["id"] for row in cypher(OUTDATED, user=user["userId"], sketch=bytes(range(64)))]


def test_it_resumes_where_it_stopped(api, cypher, user, backfill):
    api.record(user, *TEXTS)
    first, *_ = outdate(cypher, user)
    assert backfill(first) == set(TEXTS[1:])
    assert backfill() == set(TEXTS)


@pytest.mark.parametrize("options", [{}, {"filter": {"since": "2000-01-01"}}])
@pytest.mark.parametrize("has_statements", [True, False])
def test_the_store_answers_meanwhile(api, cypher, user, backfill, options, has_statements):
    api.record(user, *TEXTS)
    outdate(cypher, user)
    if not has_statements:
        cypher(UNSPLIT, user=user["userId"])
    assert "The kiln is in the barn." in api.block(user, "Where is my kiln?", **options)
    assert [each["text"] for each in api.context(user, "hi", **options)["items"]] == [TEXTS[2]]
    assert backfill() == set(TEXTS)


def test_a_scope_that_is_asked_about_goes_first(api, cypher, user, backfill, monkeypatch):
    own, progress = api.service.supervisor.backfill, Backfill._progress

    async def only_here(self):
        """Another test's replica was not asked, and could finish the work first."""
        return await progress(self) if self is own else None

    monkeypatch.setattr(Backfill, "_progress", only_here)
    api.record(user, *TEXTS)
    *_, last = outdate(cypher, user)
    own.asked.clear()
    assert api.block(user, "Where is my kiln?")
    assert backfill(last) == set(TEXTS)


def test_a_guess_is_made_afresh_and_a_callers_choice_stays(api, cypher, user, backfill):
    job, app, code = api.remember(user, "I work at Acme.", "I joined Strava.", "The code is 41.")
    api.remember(user, {"text": "The shed is green.", "supersedes": code["id"]})
    guess = """MATCH (old:Memory {id: $old}), (new:Memory {id: $new})
        CREATE (new)-[:SUPERSEDES]->(old), (new)-[:REVISES {kind: 'REPLACES', certain: true,
          retires: true, inChain: true, start: 0, end: 15, newerStart: 0, newerEnd: 16}]->(old)
        SET old.supersededAt = new.occurredAt, old.validUntil = 1 REMOVE old.identity"""
    cypher(guess, old=job["id"], new=app["id"])
    outdate(cypher, user)
    backfill()
    notes = api.page(user, "text supersededAt")["nodes"]
    assert [each["text"] for each in notes if each["supersededAt"]] == ["The code is 41."]
    assert api.remember(user, "I work at Acme.")[0]["id"] == job["id"]
