"""A file of ranking weights is checked whole when it is loaded."""

import json

import pytest

from graphsvc.memory.retrieval.weights import WEIGHTS_FILE, Weights
from graphsvc.shared.errors import SetupError

SHIPPED = json.loads(WEIGHTS_FILE.read_text("utf-8"))


def load(tmp_path, **changes):
    (file := tmp_path / "weights.json").write_text(json.dumps(SHIPPED | changes))
    return Weights.load(file)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"floor_growth": {"turns": 0.1}}, "floor_growth.standalone: Field required"),
        ({"floor_growth": {"standalone": 0.1}}, "floor_growth.turns: Field required"),
        ({"floor_growth": SHIPPED["floor_growth"] | {"notes": 1}}, "floor_growth.notes"),
        ({"fitted": {"semantic": float("nan")}}, "fitted.semantic"),
        ({"fitted": {"luck": 1}}, "signals that do not exist: luck"),
        ({"network_file": "weights.json"}, "does not hold a ranking network"),
    ],
)
def test_a_file_that_would_fail_a_request_is_refused_by_name(tmp_path, changes, words):
    with pytest.raises(SetupError, match=words):
        load(tmp_path, **changes)


def test_a_file_may_leave_signals_out(tmp_path):
    fitted = load(tmp_path, fitted={"semantic": 2}).fitted
    assert (fitted["semantic"], "keywords" in fitted) == (2, False)
