"""Prints a seeded sample of the facts that are read out of LoCoMo, each with its clause, to label.

uv run python -m benchmarks.facts PATH/TO/locomo10.json
"""

import asyncio
import random
from contextlib import closing
from pathlib import Path

import typer

from benchmarks import datasets
from graphsvc.language.extraction.extractor import Extractor
from graphsvc.settings import Settings


def main(data: Path, size: int = 100, seed: int = 0) -> None:
    turns = [turn for conversation in datasets.read_locomo(data) for turn in conversation.turns]
    with closing(Extractor(Settings())) as extractor:
        extractions = asyncio.run(extractor.extract([(turn.text, turn.speaker) for turn in turns]))
    facts = [
        f"{stated.text}\t{turn.speaker}: {turn.text[stated.start : stated.end]}"
        for turn, extraction in zip(turns, extractions, strict=True)
        for stated in extraction.claims
    ]
    print(f"{len(facts)} facts in {len(turns)} turns")
    print(*random.Random(seed).sample(facts, min(size, len(facts))), sep="\n")


if __name__ == "__main__":
    typer.run(main)
