"""What a write merges and supersedes, worked out before anything is stored."""

from dataclasses import replace
from itertools import permutations

import pytest

from graphsvc.errors import ConflictError, NotFoundError
from graphsvc.language.extraction.results import Claim, Name
from tests.support.drafts import NOW, note, over, turn


def move(year, town):
    ada, place = Name("Ada", "PERSON"), Name(town, "GPE")
    stated = Claim(ada, "moved to", place, 0, 16)
    return turn(f"I moved to {town}.", NOW.replace(year=year), stated)


@pytest.mark.parametrize(
    "order", list(permutations([(2021, "Oslo"), (2022, "Rome"), (2023, "Bern")]))
)
def test_only_the_latest_home_is_current_whatever_the_order_of_arrival(order):
    changes = over()
    for year, town in order:
        changes.add_turn(move(year, town))
    facts = [draft.memory for draft in changes.drafts() if not draft.memory.is_turn]
    assert len(facts) == 3
    assert [each.text for each in facts if not each.superseded_at] == ["Ada moved to Bern"]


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
