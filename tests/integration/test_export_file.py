"""An export under writes, and the files that a restore refuses."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphsvc.admin import export_file
from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import InvalidInputError
from tests.support.api import exported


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
