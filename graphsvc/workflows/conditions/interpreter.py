"""Compiles and evaluates CEL. As a script, it evaluates the one expression on standard input.

CEL keeps integers and doubles apart, and JSON does not. So arithmetic here takes any two numbers,
and division never rounds.
"""

import json
import math
import operator
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from cel_expr_python import cel

MAX_CPU_SECONDS = 2
MAX_MEMORY_BYTES = 2**30
TOO_COSTLY = "It went past the limit on its time or memory"

# A string or a comment. A pattern that begins with this passes over what is in them.
QUOTED = r"""\b[rR](?:"[^"]*"|'[^']*')|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*"""

_MEMBER = r"""\s*(?:\.\s*\w+|\[(?:[\w\s]+|"[^"\\]*"|'[^'\\]*')\])"""
_HAS_OR_DIVISION = re.compile(rf"{QUOTED}|(?<![\w.])has\(\s*(\w+)((?:{_MEMBER})+)\s*\)|/")
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
}


class Outcome(NamedTuple):
    """A JSON value and the name of its type in CEL, or else why there is none."""

    value: Any = None
    type: str = ""
    error: str | None = None


@lru_cache(1024)
def compiled(expression: str, roots: tuple[str, ...]) -> cel.Expression:
    """Raises RuntimeError for a fault of syntax, a wrong type or an unknown name."""
    try:
        return _environment(roots).compile(_HAS_OR_DIVISION.sub(_for_json, expression))
    except RuntimeError:
        # This error has the positions of the text that the user wrote.
        return _environment(roots).compile(expression)


def evaluate(expression: str, variables: dict[str, Any], max_bytes: int) -> Outcome:
    try:
        result = compiled(expression, tuple(variables)).eval(data=_convertible(variables))
        if result.type() == cel.Type.ERROR:
            return Outcome(error=str(result.value()))
        encoded = json.dumps(result.plain_value(), allow_nan=False, ensure_ascii=False)
    except MemoryError:
        return Outcome(error=TOO_COSTLY)
    except RuntimeError as error:
        return Outcome(error=str(error))
    except (TypeError, ValueError):
        return Outcome(error="What it gave is not JSON")
    if len(encoded.encode()) > max_bytes:
        return Outcome(error=f"What it gave is over the limit of {max_bytes} bytes")
    return Outcome(json.loads(encoded, parse_float=_number), result.type().name())


@cache
def _environment(roots: tuple[str, ...]) -> cel.Env:
    whole, real = cel.Type.INT, cel.Type.DOUBLE
    mixed = [(whole, real), (real, whole), (cel.Type.UINT, real), (real, cel.Type.UINT)]
    functions = [
        cel.FunctionDecl(
            f"_{sign}_",
            [
                cel.Overload(f"{work.__name__}_{n}", cel.Type.DYN, types, impl=work)
                for n, types in enumerate(mixed + [(real, real)] * (sign == "%"))
            ],
        )
        for sign, work in _ARITHMETIC.items()
    ]
    numbers = cel.CelExtension("json_numbers", functions)
    return cel.NewEnv(variables=dict.fromkeys(roots, cel.Type.DYN), extensions=[numbers])


def _for_json(match: re.Match[str]) -> str:
    """The library lets nothing replace its division of integers, or its `has`, which fails on null.

    So a dividend is made a double, and `has` first tests each object on the way to its field.
    """
    if match[0] == "/":
        return "* 1.0 /"
    if not match[1] or match[2].endswith("]"):
        return match[0]
    path, tests = match[1], []
    for member in re.findall(_MEMBER, match[2]):
        if not member.endswith("]"):
            tests.append(f"type({path}) == map && has({path}{member})")
        path += member
    return f"({' && '.join(tests)})"


def _number(value: float | str) -> float:
    number = float(value)
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def _convertible(value: Any) -> Any:
    """The library refuses an integer past 64 bits, and ends a string at its first NUL."""
    if isinstance(value, dict):
        return {_convertible(key): _convertible(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_convertible, value))
    if isinstance(value, str):
        return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    is_double = isinstance(value, float) or (isinstance(value, int) and abs(value) >= 2**63)
    return _number(str(value)) if is_double else value


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
        # macOS has no such limit.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


if __name__ == "__main__":
    _limit_resources()
    json.dump(evaluate(*json.load(sys.stdin)), sys.stdout)
