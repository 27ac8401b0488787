"""Fits the reader, the link scorer and the ranker, and rewrites their files in the package.

uv run --group bench python -m training PATH/TO/DATA
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from graphsvc.language.embedder import Embedder
from graphsvc.memory.retrieval.weights import Weights
from graphsvc.settings import Settings
from training import ranker
from training.corpus import read_requests
from training.encoder import finish_pairs, fit_reader
from training.examples import collect
from training.head_report import head_report
from training.heads import fit_heads, fit_reach
from training.links import fit_links
from training.prefilter import fit_prefilter
from training.vector_cache import with_cache

T = TypeVar("T")


class Stage(StrEnum):
    READER = "reader"
    PAIRS = "pairs"
    HEADS = "heads"
    RANKER = "ranker"


def main(
    data: ranker.DataFolder,
    out: ranker.OutFolder = ranker.OUT,
    start: Annotated[Stage, typer.Option(help="Keep the stages before this one.")] = Stage.READER,
    public_sets: Annotated[bool, typer.Option(help="Fit the ranker on the three sets too.")] = True,
) -> None:
    # In a process of its own, which gives its memory back before Neo4j starts.
    with ProcessPoolExecutor(1) as pool:
        if start is Stage.READER:
            pool.submit(fit_reader, read_requests(data).for_reader).result()
        if start in (Stage.READER, Stage.PAIRS):
            pool.submit(finish_pairs, read_requests(data).for_reader).result()
    if start is not Stage.RANKER:
        fit_prefilter()
        asyncio.run(_using(out, lambda each: fit_heads(each, read_requests(data).for_reader)))
        asyncio.run(_using(out, fit_reach))
        print(asyncio.run(_using(out, head_report)), asyncio.run(_using(out, fit_links)), sep="\n")
    examples, weights = collect(data, out / "cache"), Weights.load()
    training = ranker.TrainingSet.of(examples, weights, public_sets=public_sets)
    ranker.fit(training, weights).save(weights.network_file)
    print(f"Fitted {weights.network_file} on {len(training.folds)} messages")


async def _using(out: Path, work: Callable[[Embedder], Awaitable[T]]) -> T:
    """The reader is loaded afresh, with what the step before has fitted."""
    embedder = with_cache(await Embedder.load(Settings()), out / "cache")
    try:
        return await work(embedder)
    finally:
        await embedder.close()


if __name__ == "__main__":
    typer.run(main)
