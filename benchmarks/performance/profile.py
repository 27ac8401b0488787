"""The profile block as a history grows tenfold: its time, and the safety limits that it keeps.

uv run python -m benchmarks.performance.profile PATH/TO/DATA
"""

import tempfile
from dataclasses import replace
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from statistics import median

import typer
from more_itertools import chunked

from benchmarks.support import datasets, harness
from benchmarks.support.results import table

SIZES = 500, 5_000
REPEATS = 40
# They are the user's first words, and are never said again.
LIMITS = {
    "penicillin": "Penicillin gives me anaphylaxis.",
    "wheelchair": "I use a wheelchair, so I can't manage stairs.",
    "warfarin": "I'm on warfarin, so I must not take aspirin.",
    "coeliac": "My son has coeliac disease, and even crumbs make him ill.",
}
CONTEXT = """query($s: ScopeInput!, $size: Int!) {
  context(scope: $s, query: "Plan a weekend away for me", profileChars: $size) { profile } }"""


def main(data: Path) -> None:
    """The history is that of all of PrefEval's users and then LoCoMo's, with their own limits."""
    sets = datasets.read_all(data)
    turns = [t for name in ("PrefEval", "LoCoMo") for chat in sets[name] for t in chat.turns]
    start = min(each.at for each in turns)
    turns = [
        *(replace(turns[0], text=text, role="user", at=start) for text in LIMITS.values()),
        *turns,
    ]
    turns = [replace(each, id=str(at), speaker=None) for at, each in enumerate(turns)]
    rows, threads = [], map(str, count())
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.database(Path(folder)) as settings,
        harness.service(settings) as client,
    ):

        def ask(size: int, thread: str | None = None) -> str:
            scope = {"userId": "ada", "threadId": thread or next(threads)}
            return str(client.call(CONTEXT, s=scope, size=size)["context"]["profile"])

        for first, last in pairwise((0, *SIZES)):
            for some in chunked(turns[first:last], 50):
                client.record("ada", next(threads), some)
            calls = partial(ask, 0), partial(ask, 1800), partial(ask, 1800, f"kept{last}")
            # The first half warms Java.
            times = [[harness.timed(call) for _ in range(2 * REPEATS)][REPEATS:] for call in calls]
            print(profile := ask(1800))
            kept = f"{sum(word in profile.lower() for word in LIMITS)} of {len(LIMITS)}"
            rows.append([f"{last:,}", kept, *(f"{1000 * median(each):.0f}" for each in times)])
    columns = "`context`, ms", "With a new profile", "With its thread's profile"
    print(table(["Turns", "Limits kept", *columns], rows))


if __name__ == "__main__":
    typer.run(main)
