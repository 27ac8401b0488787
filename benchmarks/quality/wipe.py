"""What wiping every thread of LoCoMo costs the block. Prints a few of the summaries too.

uv run python -m benchmarks.quality.wipe PATH/TO/locomo10.json
"""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.support import datasets, harness
from benchmarks.support.results import MEASURES, Result, table

_WIPE = """mutation($s: ScopeInput!) {
  safeWipe(scope: $s, contextWindow: 1024, keepLast: 0, force: true) { summary { text } }
}"""


def main(data: Annotated[Path, typer.Argument(exists=True)]) -> None:
    conversations = datasets.read_locomo(data)
    questions = [question for each in conversations for question in each.questions]
    with (
        tempfile.TemporaryDirectory() as name,
        harness.database(Path(name)) as settings,
        harness.service(settings) as client,
    ):

        def asked(name: str) -> Result:
            return Result(name, [(each, client.ask(each.user, each.text)) for each in questions])

        client.load(conversations)
        before = asked("Before")
        summaries = [
            client.call(_WIPE, s={"userId": each.user, "threadId": name})["safeWipe"]["summary"]
            for each in conversations
            for name in each.threads
        ]
        after = asked(f"After wiping all {len(summaries)} threads")
    for summary in summaries[::100]:
        print(summary["text"], end="\n\n")
    rows = (
        [each.name, *(f"{each.mean(measure):.1%}" for measure in MEASURES.values())]
        for each in (before, after)
    )
    print(table(["", *MEASURES], rows))


if __name__ == "__main__":
    typer.run(main)
