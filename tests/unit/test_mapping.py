"""The neomodel definitions, and all that is derived from them."""

from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta, timezone

import pytest
from neomodel import (
    AsyncStructuredNode,
    BooleanProperty,
    DateTimeNeo4jFormatProperty,
    JSONProperty,
    StringProperty,
)

from graphsvc.admin.export_schema import NODE_SPECS, RELATIONS
from graphsvc.memory.records import Memory, NewMemory, NewTurn
from graphsvc.memory.write.rows import memory_row, update_row
from graphsvc.store import models, workflow_models
from graphsvc.store.mapping import Projection, complete_row
from graphsvc.store.read_retry import TornRowError
from tests.support.api import LOCAL
from tests.support.drafts import note, turn


class _Hidden(AsyncStructuredNode):
    __abstract_node__ = True

    terms = StringProperty(required=True)


class _Sample(_Hidden):
    __abstract_node__ = True

    uid = StringProperty(required=True, db_property="id")
    pinned = BooleanProperty(default=False)
    extra = JSONProperty()
    seen_at = DateTimeNeo4jFormatProperty(db_property="seenAt")


def test_an_export_knows_every_label_and_relation():
    nodes = {
        name: model
        for name, model in (vars(models) | vars(workflow_models)).items()
        if hasattr(model, "__label__") and name[0] != "_" and name not in LOCAL
    }
    parts = {type: label for kind in NODE_SPECS.values() for type, label in kind.parts.items()}
    assert nodes.keys() == {*NODE_SPECS, *parts.values()}
    assert RELATIONS | parts.keys() == {
        relation.definition["relation_type"]
        for model in nodes.values()
        for relation in model.defined_properties(aliases=False, properties=False).values()
    }


def test_a_projection_and_its_conversion_follow_the_definition():
    projection = Projection(_Sample, without=_Hidden)
    assert projection.cypher("n") == (
        "n {.id, .pinned, .extra, seenAt: n.seenAt.epochSeconds * 1000000 + n.seenAt.microsecond}"
    )
    assert projection.read({"id": "a", "pinned": True, "extra": "[1]", "seenAt": 1_000_001}) == {
        "uid": "a",
        "pinned": True,
        "extra": [1],
        "seen_at": datetime(1970, 1, 1, 0, 0, 1, 1, UTC),
    }


def test_a_node_from_before_a_property_was_added_has_its_default():
    assert Projection(_Sample, without=_Hidden).read({"id": "a"}) == {"uid": "a", "pinned": False}
    assert complete_row(_Sample, {"id": "a", "terms": ""})["pinned"] is False


def test_only_a_missing_required_property_is_a_torn_row():
    with pytest.raises(TornRowError, match="terms"):
        complete_row(_Sample, {"id": "a", "terms": None})
    with pytest.raises(KeyError):
        complete_row(_Sample, {"id": "a", "terms": ""})["seenat"]


def test_every_field_that_a_caller_gives_is_stored():
    given = {each.name for each in (*fields(NewMemory), *fields(NewTurn))}
    assert given - {each.name for each in fields(Memory)} == {"supersedes", "shared"}


def test_a_memory_reads_back_from_its_row_with_every_field():
    at = datetime(2026, 3, 1, 1, tzinfo=timezone(timedelta(hours=9)))
    draft = turn("Hello", at, speaker="Ada", tool_call_ids=["a"], metadata={}, external_id="1")
    rest = {"position": 3, "standing": "NONE", "redacted": True, "secret": [0, 5]}
    memory = replace(draft.memory, expires_at=at, superseded_at=at, name="a", shared_by="u", **rest)
    assert None not in vars(memory).values()
    row = memory_row(replace(draft, memory=memory), "models")["properties"]
    assert Memory.of(row) == memory
    assert (row["day"], row["validUntil"]) == (at.toordinal(), at.timestamp() * 1000)


def test_an_update_has_what_changed_and_what_follows_from_that():
    before = note("Likes figs", metadata={"a": 1}).memory
    assert update_row(before, before) == {"id": before.id}
    assert update_row(before, replace(before, metadata={"a": True})).keys() == {
        "id", "metadata", "tags"
    }  # fmt: skip
    ended = replace(before, superseded_at=datetime(1970, 1, 2, tzinfo=UTC), identity=None)
    assert update_row(before, ended).items() >= {"validUntil": 86_400_000, "identity": None}.items()
