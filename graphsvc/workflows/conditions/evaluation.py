"""Checks a condition when it is saved, and evaluates it at a bounded cost."""

import asyncio
import json
import re
import subprocess
import sys
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from cel_expr_python import cel

from graphsvc.errors import ActionError, InvalidInputError
from graphsvc.limits import MAX_CONDITION_CHARS, check_size, check_text
from graphsvc.workflows.conditions import interpreter

# For a system that cannot limit a process's CPU time.
MAX_WALL_SECONDS = 15

# Without a loop, a concatenation or a regular expression, CEL's cost is linear in its input. The
# library cannot be interrupted, so an expression that may have one runs in a process of its own.
_MAY_BE_COSTLY = re.compile(r"\+|\b(?:all|exists|exists_one|map|filter|matches)\b")
# Strings are matched only so that they are passed over.
_STEP_OR_STRING = re.compile(
    r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])steps\.(\w+)\b(?!\s*\()"""
)
_STATUS = re.compile(r"\A[A-Z_]+: (?:ERROR: <input>:)?| \[[A-Z_]+\]\Z| \(in container ''\)")
_PROCESSES = ThreadPoolExecutor(4, "condition")


def check_condition(expression: str, steps: Collection[str], field: str) -> None:
    """`steps` are the names of those that can have a result by then."""
    check_size(expression, MAX_CONDITION_CHARS, "characters", field)
    check_text(expression, field)
    if re.search(r"\A\s*\{\{", expression):
        raise InvalidInputError("is CEL, which takes no {{braces}}: write input.total > 0.", field)
    try:
        gives = interpreter.compiled(expression).return_type()
    except RuntimeError as error:
        raise InvalidInputError(f"is not valid CEL: {_reason(str(error))}.", field) from None
    if gives not in (cel.Type.BOOL, cel.Type.DYN):
        raise InvalidInputError(f"must give true or false, and gives {gives.name()}.", field)
    for name in _STEP_OR_STRING.findall(expression):
        if name and name not in steps:
            raise InvalidInputError(f"has steps.{name}, and no earlier step has that name.", field)


async def holds(expression: str, variables: Mapping[str, Any]) -> bool:
    words = set(re.findall(r"\w+", expression))
    used = {root: variables[root] for root in interpreter.ROOTS if root in words}
    if _MAY_BE_COSTLY.search(expression):
        loop = asyncio.get_running_loop()
        outcome = await loop.run_in_executor(_PROCESSES, _in_a_process, expression, used)
    else:
        outcome = await asyncio.to_thread(interpreter.evaluate, expression, used)
    if isinstance(outcome, str):
        raise ActionError(f"Its condition has no value: {_reason(outcome)}.")
    return outcome


def _in_a_process(expression: str, variables: dict[str, Any]) -> bool | str:
    try:
        printed = subprocess.check_output(
            [sys.executable, "-P", interpreter.__file__],
            input=json.dumps([expression, variables]).encode(),
            stderr=subprocess.DEVNULL,
            timeout=MAX_WALL_SECONDS,
        )
    except subprocess.SubprocessError:
        return interpreter.TOO_COSTLY
    outcome: bool | str = json.loads(printed)
    return outcome


def _reason(message: str) -> str:
    if "Iteration budget" in message:
        return "Its loops went past the limit of 10,000 rounds"
    return _STATUS.sub("", message).partition("\n")[0][:300]
