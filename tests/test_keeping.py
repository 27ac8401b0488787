"""What an export holds, the files that a restore refuses, and mem0's memories."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from graphsvc.admin import export_file
from graphsvc.admin.export_schema import NODE_SPECS, RELATIONS
from graphsvc.errors import InvalidInputError
from graphsvc.memory.scope import Scope
from graphsvc.store import models, workflow_models
from tests.support import LOCAL, MEMORY, cli, exported

MEM0 = Path(__file__).parent / "samples" / "mem0.json"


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


def test_an_export_under_writes_has_no_half_batch(api, uid, monkeypatch):
    monkeypatch.setattr("graphsvc.admin.export.PAGE", 2)
    scope, counts = {"userId": uid}, set()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [api.record(scope, *"abcde") for _ in range(12)])
        while not writing.done():
            counts.add(exported(api, Scope(uid)).count(b'"node":"Memory"'))
    assert len(counts) > 1
    assert {count % 5 for count in counts} == {0}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda lines: lines[:-1], "last line is missing"),
        (lambda lines: [*lines[:-2], lines[-2][:50]], "cut off or damaged at line"),
        (lambda lines: [lines[0], *lines[2:]], "checksum"),
        (lambda lines: [line.replace(b"figs", b"pigs") for line in lines], "checksum"),
        (lambda lines: [line.replace(b"RECORDED_IN", b"X]->() //") for line in lines], "damaged"),
        (lambda lines: lines * 2, "goes on after its end"),
        (lambda lines: [lines[0].replace(b'"version":1', b'"version":2'), *lines[1:]], "Upgrade"),
        (lambda lines: lines[1:], "does not begin"),
        (lambda lines: [], "does not begin"),
    ],
)
def test_a_damaged_file_is_refused(api, uid, damage, words):
    api.remember({"userId": uid}, "Likes figs")
    lines = exported(api, Scope(uid)).splitlines()
    saved = b"\xef\xbb\xbf" + b"\r\n".join(lines) + b"\r\n\r\n"
    assert export_file.verified(io.BytesIO(saved)).scope == {"userId": uid}
    with pytest.raises(InvalidInputError, match=words):
        export_file.verified(io.BytesIO(b"\n".join(damage(lines))))


def test_mem0s_memories_keep_their_ids_metadata_and_dates(api, data_dir):
    rows = json.loads(MEM0.read_text("utf-8"))["results"]
    results = [cli("import", MEM0, "--data-dir", data_dir).stdout for _ in range(2)]
    assert [each.split()[1] for each in results] == [str(len(rows)), "0"]
    for row in rows:
        scope = {f"{name}Id": row.get(f"{name}_id") for name in ("user", "agent", "run")}
        found = api.page(scope, f"{MEMORY} expiresAt")["nodes"]
        (memory,) = [each for each in found if each["externalId"] == row["id"]]
        assert memory["text"] == row["memory"]
        assert memory["scope"].items() >= scope.items()
        assert memory["metadata"].items() >= (row["metadata"] or {}).items()
        assert memory["occurredAt"] == row["created_at"]
        assert memory["expiresAt"] == (row.get("expiration_date") and "2100-01-01T00:00:00+00:00")
    assert "cello" in api.block({"userId": "mem0-user"}, "What instrument do I play?")
