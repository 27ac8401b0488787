"""Runs the fault suite, or the parts that are named, and fails if any check does.

uv run python -m benchmarks.faults [kills disk embedder soak fuzz limits fairness]
"""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.faults import fairness, fuzzing, kills, outages, pressure, soak
from benchmarks.faults.checks import Check
from benchmarks.support.results import table

PARTS: dict[str, Callable[[Path], Iterable[Check]]] = {
    "kills": kills.run,
    "disk": outages.full_disk,
    "embedder": outages.hanging_embedder,
    "soak": soak.run,
    "fuzz": fuzzing.run,
    "limits": pressure.run,
    "fairness": fairness.run,
}


def main(parts: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(PARTS)}.")
    checks = []
    for name in parts or PARTS:
        print(table([name, ""], []), end="")
        with tempfile.TemporaryDirectory() as folder:
            for check in PARTS[name](Path(folder)):
                print(
                    f"| {check.what} | {check.figure}{' FAILED' * (not check.passed)} |", flush=True
                )
                checks.append(check)
        print()
    raise typer.Exit(not all(each.passed for each in checks))


if __name__ == "__main__":
    typer.run(main)
