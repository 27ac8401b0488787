"""Fills in `{{input.name}}`: a look-up in JSON, in one pass, so inserted text is never read."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from graphsvc.shared.errors import ActionError
from graphsvc.shared.limits import MAX_JSON_BYTES, MAX_TEXT_CHARS, MAX_URL_BYTES
from graphsvc.workflows.records import Run, StepResult

TemplateVariables = Mapping[str, Any]

_PLACEHOLDER = re.compile(r"\{\{([^{}]{1,2000})\}\}")
_AS_JSON = re.compile(r"\Ajson\s+")


def template_variables(
    run: Run, steps: Sequence[StepResult], step: StepResult | None
) -> dict[str, Any]:
    """`steps` have run so far. `step` is the current one, or the one that an event is about."""
    # A step that was skipped, or that is being tried again, has not given the latest output.
    current = step.name if step and not step.ended_at else None
    taken = [each for each in steps if not each.skipped and each.name != current]
    return {
        "workflow": {"id": run.workflow_id, "name": run.workflow_name, "agentId": run.agent_id},
        "run": {
            "id": run.id,
            "status": run.status.value,
            "attempt": run.attempt,
            "userId": run.user_id,
            "event": run.event,
            "output": run.output,
            "error": run.error,
        },
        "input": run.input,
        "step": {
            "name": step and step.name,
            "output": step and step.output,
            "error": step and step.error,
        },
        "steps": {
            each.name: {"output": each.output, "error": each.error, "skipped": each.skipped}
            | ({"resumedBy": each.resumed_by} if each.resumed_by else {})
            for each in steps
        },
        "output": taken[-1].output if taken and run.output is None else run.output,
        "error": (step and step.error) or run.error,
    }


def fill(
    template: str,
    variables: TemplateVariables,
    escape: Callable[[str], str] = str,
    limit: int = MAX_TEXT_CHARS,
) -> str:
    """Braces whose content does not begin with a name in `variables` are left as they are."""
    size = len(template)

    def inserted(match: re.Match[str]) -> str:
        nonlocal size
        path, as_json = _AS_JSON.subn("", match[1].strip())
        if path.partition(".")[0] not in variables:
            return match[0]
        value = _look_up(variables, path)
        text = escape(json.dumps(value, ensure_ascii=False) if as_json else as_text(value))
        size += len(text) - len(match[0])
        if size > limit:
            raise ActionError(
                f"{{{{{path}}}}} takes the text past the limit of {limit} characters."
            )
        return text

    return _PLACEHOLDER.sub(inserted, template)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def fill_url(template: str, variables: TemplateVariables) -> str:
    return fill(template, variables, _in_url, MAX_URL_BYTES)


def fill_json(template: Any, variables: TemplateVariables) -> Any:
    """Fills in each string of a parsed JSON value, so no placeholder can change what is around it.

    A string that is wholly `{{json path}}` becomes the value itself.
    """
    room = MAX_JSON_BYTES

    def filled(value: Any) -> Any:
        nonlocal room
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        if isinstance(value, str):
            text = fill(value, variables, limit=MAX_JSON_BYTES)
            if (room := room - len(text)) < 0:
                raise ActionError(f"The body is over the limit of {MAX_JSON_BYTES} characters.")
            whole = _PLACEHOLDER.fullmatch(value)
            is_typed = whole and text != value and _AS_JSON.match(whole[1].strip())
            return json.loads(text) if is_typed else text
        return value

    return filled(template)


def _in_url(value: str) -> str:
    # Even when encoded, a server reads these as path segments.
    if value in (".", ".."):
        raise ActionError(f"A placeholder in the URL has the value {value!r}.")
    return quote(value, safe="")


def _look_up(variables: TemplateVariables, path: str) -> Any:
    value: Any = variables
    parts = path.split(".")
    while parts:
        # A key may have dots of its own, as a step's name may.
        keys = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
        if isinstance(value, Mapping) and (key := next(filter(value.__contains__, keys), None)):
            value, parts = value[key], parts[key.count(".") + 1 :]
        elif isinstance(value, list) and parts[0].isdecimal() and int(parts[0]) < len(value):
            value = value[int(parts.pop(0))]
        else:
            raise ActionError(f"{{{{{path}}}}} has no value: there is no {parts[0]!r}.")
    return value
