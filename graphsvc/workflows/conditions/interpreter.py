"""Compiles and evaluates CEL. As a script, it evaluates the one expression on standard input."""

import json
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cel_expr_python import cel

ROOTS = "input", "output", "error", "steps", "step", "run", "workflow", "event"
MAX_CPU_SECONDS = 2
MAX_MEMORY_BYTES = 2**30
TOO_COSTLY = "It went past the limit on its time or memory"

_ENVIRONMENT = cel.NewEnv(variables=dict.fromkeys(ROOTS, cel.Type.DYN))


@lru_cache(1024)
def compiled(expression: str) -> cel.Expression:
    """Raises RuntimeError for a fault of syntax, a wrong type or an unknown name."""
    return _ENVIRONMENT.compile(expression)


def evaluate(expression: str, variables: dict[str, Any]) -> bool | str:
    """Its value, or else why it has none."""
    try:
        result = compiled(expression).eval(data=_convertible(variables))
    except MemoryError:
        return TOO_COSTLY
    except RuntimeError as error:
        return str(error)
    if result.type() == cel.Type.BOOL:
        return bool(result.value())
    if result.type() == cel.Type.ERROR:
        return str(result.value())
    return f"It gave {result.type().name()}, not true or false"


def _convertible(value: Any) -> Any:
    """The library refuses an integer past 64 bits, and ends a string at its first NUL."""
    if isinstance(value, dict):
        return {_convertible(key): _convertible(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_convertible, value))
    if isinstance(value, str):
        return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    return float(str(value)) if isinstance(value, int) and abs(value) >= 2**63 else value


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
