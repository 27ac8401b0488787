"""What a write merges and supersedes, worked out before anything is stored."""

from dataclasses import replace

import pytest

from graphsvc.shared.errors import ConflictError, NotFoundError
from tests.support.drafts import NOW, note, over


def test_a_duplicate_changes_the_stored_memory_and_creates_nothing():
    changes = over(stored := note("Likes figs", metadata={"a": 1, "b": 1}).memory)
    again = note("likes  FIGS.", metadata={"b": 2}, external_id="x")
    assert changes.add_memory(again, None, "memory") == stored.id
    merged = replace(stored, metadata={"a": 1, "b": 2}, external_id="x")
    assert (changes.drafts(), changes.updated()) == ([], [(stored, merged)])


def test_an_expired_memory_gives_its_identity_to_a_new_one():
    changes = over(stored := note("Back at noon", expires_at=NOW).memory)
    id = changes.add_memory(note("Back at noon"), None, "memory")
    assert (changes[id].identity, changes[stored.id].identity) == (stored.identity, None)


@pytest.mark.parametrize(
    ("fields", "successor", "error"),
    [({"expires_at": NOW}, None, NotFoundError), ({}, "another", ConflictError)],
    ids=["expired", "already superseded"],
)
def test_only_a_current_memory_can_be_superseded(fields, successor, error):
    stored = note("The limit is 50", **fields).memory
    with pytest.raises(error, match=r"memory\.supersedes"):
        over(stored, successor=successor).add_memory(note("It is 80"), stored.id, "memory")
