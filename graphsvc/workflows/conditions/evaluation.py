"""Checks an expression when it is saved, and evaluates it at a bounded cost."""

import asyncio
import json
import re
import subprocess
import sys
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from cel_expr_python import cel

from graphsvc.shared.errors import ActionError, InvalidInputError
from graphsvc.shared.limits import (
    MAX_CONDITION_CHARS,
    MAX_JSON_BYTES,
    MAX_LOOP_ENTRIES,
    check_size,
    check_text,
)
from graphsvc.workflows.conditions import interpreter
from graphsvc.workflows.conditions.interpreter import Outcome

# For a system that cannot limit a process's CPU time.
MAX_WALL_SECONDS = 15
# How many characters an expression may copy, at worst, in the service's own process.
MAX_COPIED_CHARS = 20_000_000

_STEP_ROOTS = "input", "output", "error", "steps", "step", "run", "workflow", "event"
_ENTRY_ROOTS = *_STEP_ROOTS, "item", "index"
_TRIGGER_ROOTS = "input", "event"

_LOOP_OR_PATTERN = re.compile(r"\b(?:all|exists|exists_one|map|filter|matches)\b")
_STEP = re.compile(rf"{interpreter.QUOTED}|(?<![\w.])steps\.(\w+)\b(?!\s*\()")
_STATUS = re.compile(r"\A[A-Z_]+: (?:ERROR: <input>:)?| \[[A-Z_]+\]\Z| \(in container ''\)")
_PROCESSES = ThreadPoolExecutor(4, "condition")


def check_condition(
    expression: str, steps: Collection[str], field: str, *, in_loop: bool = False
) -> None:
    """`steps` are the names of those that can have a result by then."""
    gives = _type_of(expression, _ENTRY_ROOTS if in_loop else _STEP_ROOTS, steps, field)
    if gives not in (cel.Type.BOOL, cel.Type.DYN):
        raise InvalidInputError(f"must give true or false, and gives {gives.name()}.", field)


def check_for_each(expression: str, steps: Collection[str], field: str) -> None:
    gives = _type_of(expression, _STEP_ROOTS, steps, field)
    if not gives.name().startswith(("LIST", "DYN")):
        raise InvalidInputError(f"must give a list, and gives {gives.name()}.", field)


def check_user_from(expression: str, field: str) -> None:
    gives = _type_of(expression, _TRIGGER_ROOTS, (), field)
    if gives not in (cel.Type.STRING, cel.Type.INT, cel.Type.DYN):
        raise InvalidInputError(f"must give a user's id, and gives {gives.name()}.", field)


def is_about_entry(condition: str) -> bool:
    """Whether a condition that has been checked uses `item` or `index`."""
    try:
        interpreter.compiled(condition, _STEP_ROOTS)
    except RuntimeError:
        return True
    return False


async def holds(expression: str, variables: Mapping[str, Any]) -> bool:
    value, type, error = await _evaluate(expression, variables)
    if not isinstance(value, bool):
        reason = error or f"It gave {type}, not true or false"
        raise ActionError(f"Its condition has no value: {reason}.")
    return value


async def entries_of(expression: str, variables: Mapping[str, Any]) -> list[Any]:
    value, type, error = await _evaluate(expression, variables)
    if not isinstance(value, list):
        raise ActionError(f"Its forEach has no list: {error or f'It gave {type}'}.")
    if len(value) > MAX_LOOP_ENTRIES:
        raise ActionError(
            f"Its list has {len(value)} entries, and the limit is {MAX_LOOP_ENTRIES}."
        )
    return value


async def user_of(expression: str, input: Any, event: str | None) -> str:
    value, type, error = await _evaluate(expression, {"input": input, "event": event})
    if isinstance(value, bool) or not isinstance(value, str | int):
        reason = error or f"It gave {type}"
        raise InvalidInputError(f"gives no user for this input: {reason}.", "userFrom")
    return str(value)


def _type_of(
    expression: str, roots: tuple[str, ...], steps: Collection[str], field: str
) -> cel.Type:
    check_size(expression, MAX_CONDITION_CHARS, "characters", field)
    check_text(expression, field)
    if re.search(r"\A\s*\{\{", expression):
        raise InvalidInputError("is CEL, which takes no {{braces}}: write input.total.", field)
    try:
        gives = interpreter.compiled(expression, roots).return_type()
    except RuntimeError as error:
        raise InvalidInputError(f"is not valid CEL: {_reason(str(error))}.", field) from None
    for name in _STEP.findall(expression):
        if name and name not in steps:
            raise InvalidInputError(f"has steps.{name}, and no earlier step has that name.", field)
    return gives


async def _evaluate(expression: str, variables: Mapping[str, Any]) -> Outcome:
    """The library cannot be interrupted, so what may be costly runs in a process of its own."""
    words = set(re.findall(r"\w+", expression))
    used = {root: value for root, value in variables.items() if root in words}
    if _may_be_costly(expression, used):
        loop = asyncio.get_running_loop()
        outcome = await loop.run_in_executor(_PROCESSES, _in_a_process, expression, used)
    else:
        outcome = await asyncio.to_thread(interpreter.evaluate, expression, used, MAX_JSON_BYTES)
    return outcome._replace(error=outcome.error and _reason(outcome.error))


def _may_be_costly(expression: str, variables: Mapping[str, Any]) -> bool:
    """Each concatenation, and each member of a list that is written out, can copy a whole input."""
    if _LOOP_OR_PATTERN.search(expression):
        return True
    copies = expression.count("+") ** 2 + expression.count(",")
    return copies > 0 and copies * len(json.dumps([expression, variables])) > MAX_COPIED_CHARS


def _in_a_process(expression: str, variables: dict[str, Any]) -> Outcome:
    try:
        printed = subprocess.check_output(
            [sys.executable, "-P", interpreter.__file__],
            input=json.dumps([expression, variables, MAX_JSON_BYTES]).encode(),
            stderr=subprocess.DEVNULL,
            timeout=MAX_WALL_SECONDS,
        )
    except subprocess.SubprocessError:
        return Outcome(error=interpreter.TOO_COSTLY)
    return Outcome(*json.loads(printed))


def _reason(message: str) -> str:
    if "Iteration budget" in message:
        return "Its loops went past the limit of 10,000 rounds"
    return _STATUS.sub("", message).partition("\n")[0][:300]
