"""Placeholders in an action's text and URL."""

import pytest

from graphsvc.shared.errors import ActionError
from graphsvc.workflows.actions.templates import fill, fill_url


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ input.name }} has {{input.pets.1}}", "{{input.n}} has cat"),
        ("{{input.pets}} {{input.n}}{{input.none}} {{input.a.b}}", '["dog", "cat"] 0 true'),
        ("{{7*7}} {{name}} {{", "{{7*7}} {{name}} {{"),
    ],
)
def test_a_placeholder_is_a_look_up(template, text):
    input = {"name": "{{input.n}}", "pets": ["dog", "cat"], "n": 0, "none": None, "a.b": True}
    assert fill(template, {"input": input}) == text


@pytest.mark.parametrize("path", ["input.__class__", "input.name.upper", "input.pets.2"])
def test_a_placeholder_with_no_value_fails_by_name(path):
    with pytest.raises(ActionError, match=f"{path}.* has no value"):
        fill("{{" + path + "}}", {"input": {"name": "Ada", "pets": []}})


def test_a_placeholder_cannot_grow_a_text_or_climb_a_path():
    with pytest.raises(ActionError, match="past the limit"):
        fill("{{input}}" * 3, {"input": "x" * 40_000})
    with pytest.raises(ActionError, match="in the URL"):
        fill_url("https://example.org/a/{{input}}/b", {"input": ".."})
