"""One user's short writes, beside another user's long ones."""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.faults.checks import Check, sentence
from benchmarks.support import harness
from graphsvc.settings import Settings
from graphsvc.shared.limits import MAX_TEXT_CHARS

LONG_WRITES = 3
MOST = 5


def run(folder: Path) -> Iterator[Check]:
    chance = random.Random(1)
    with harness.service(Settings(data_dir=folder)) as client:

        def write(user: str, text: str) -> float:
            scope = {"userId": user, "threadId": "t"}
            return harness.timed(lambda: client.call(harness.RECORD, s=scope, t=[{"text": text}]))

        def short() -> float:
            time.sleep(0.2)
            return write(
                "brief", f"{sentence(chance)} My sister Ines saw it on day {chance.random()}."
            )

        usual = median([short() for _ in range(60)][20:])
        for kind, line in (("logs", _log_line), ("documents", sentence)):
            texts = [_longest(line, chance) for _ in range(LONG_WRITES)]
            with ThreadPoolExecutor(LONG_WRITES) as pool:
                jobs, during = [pool.submit(write, "wordy", each) for each in texts], []
                while not all(job.done() for job in jobs):
                    during.append(short())
            figure = (
                f"{median(during) / usual:.1f} times the usual {1000 * usual:.0f} ms at p50, and "
                f"{max(during) / usual:.1f} at worst, of {len(during)}. "
                f"The {kind} took {max(job.result() for job in jobs):.0f} s"
            )
            what = f"A short write beside {LONG_WRITES} {kind} of {MAX_TEXT_CHARS:,} characters"
            yield Check(what, figure, max(during) <= MOST * usual)


def _longest(line: Callable[[random.Random], str], chance: random.Random) -> str:
    return "\n".join(line(chance) for _ in range(MAX_TEXT_CHARS // 10))[:MAX_TEXT_CHARS]


def _log_line(chance: random.Random) -> str:
    at = f"2026-03-01T{chance.randrange(24):02}:{chance.randrange(60):02}:00Z"
    level, part = chance.choice(["INFO", "WARN", "ERROR"]), chance.choice(["Billing", "Gateway"])
    return f"{at} {level} {part} request {chance.getrandbits(48):x} took {chance.randrange(999)} ms"
