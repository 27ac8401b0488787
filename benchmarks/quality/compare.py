"""graphsvc, mem0 and BM25 on BEAM, PrefEval and LoCoMo. Prints tables, and draws a plot.

uv run --group bench python -m benchmarks.quality.compare PATH/TO/DATA
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.performance.speed import measure_speed
from benchmarks.quality.cases import Case
from benchmarks.support import datasets
from benchmarks.support.chats import Answer, Conversation, Question
from benchmarks.support.peers import Bm25, mem0_answers
from benchmarks.support.results import Result, comparison, plot, table
from graphsvc.memory.context.block import Block, Reason
from training import ranker
from training.examples import Example, collect

Scored = Sequence[tuple[Example, Block]]


def main(
    data: ranker.DataFolder,
    out: ranker.OutFolder = ranker.OUT,
    cases: Annotated[list[Path] | None, typer.Option(help="A JSON file of further stores.")] = None,
    peers: Annotated[bool, typer.Option(help="Also score mem0 and BM25.")] = True,
    speed: Annotated[bool, typer.Option(help="Also time graphsvc and mem0.")] = True,
    public_sets: Annotated[bool, typer.Option(help="Fit the ranker on the three sets too.")] = True,
) -> None:
    sets, examples = datasets.read_all(data), collect(data, out / "cache", cases or ())
    (report := out / "report.md").write_text("")

    def show(title: str, text: str) -> None:
        print(f"## {title}\n\n{text}", flush=True)
        report.write_text(f"{report.read_text()}## {title}\n\n{text}\n")

    weights = ranker.held_out(examples, out, public_sets=public_sets)
    scored = [(each, each.block(weights[each.fold])) for each in examples]
    blocks = (f"{each.source}: {each.label.text}\n{block.text}\n\n" for each, block in scored)
    (out / "blocks.txt").write_text("".join(blocks), "utf-8")
    results = {
        name: [result_of(name, scored), *(_peers(chats, out / "cache") if peers else ())]
        for name, chats in sets.items()
    }
    show("Against the peers", comparison(results))
    show("Small stores", cases_table(scored))
    show("Blocks with no match", floor_table(scored))
    if peers:
        plot(results, out / "comparison.png")
    if speed:
        show("Speed", measure_speed(sets))


def result_of(source: str, scored: Scored) -> Result:
    answers = [
        (each.label, Answer(block.text, [item.memory.external_id for item in block.items], 0))
        for each, block in scored
        if each.source == source and isinstance(each.label, Question)
    ]
    return Result("graphsvc", answers)


def cases_table(scored: Scored) -> str:
    asked: dict[str, Counter[str]] = defaultdict(Counter)
    good: dict[str, Counter[str]] = defaultdict(Counter)
    for each, block in scored:
        if isinstance(each.label, Case) and each.label.kind != "off-topic":
            asked[each.source][each.label.kind] += 1
            good[each.source][each.label.kind] += each.label.is_met_by(block)
    rows = (
        [
            source,
            f"{good[source].total()} of {kinds.total()}",
            ", ".join(f"{kind} {good[source][kind]}/{n}" for kind, n in kinds.most_common()),
        ]
        for source, kinds in asked.items()
    )
    return table(["", "Good blocks", "By kind"], rows)


def floor_table(scored: Scored) -> str:
    matches: dict[str, dict[bool, list[int]]] = defaultdict(lambda: {True: [], False: []})
    for each, block in scored:
        has_answer = not (isinstance(each.label, Case) and each.label.empty)
        if has_answer or (isinstance(each.label, Case) and each.label.kind == "off-topic"):
            count = sum(item.reason is not Reason.STANDING for item in block.items)
            matches[each.source][has_answer].append(count)

    def share(counts: list[int], value: bool) -> str:
        return (
            f"{np.mean([bool(n) == value for n in counts]):.1%} of {len(counts):,}"
            if counts
            else ""
        )

    rows = (
        [source, share(by[True], False), share(by[False], True), f"{np.mean(by[True]):.1f}"]
        for source, by in matches.items()
    )
    return table(["", "Has an answer, no match", "Off topic, a match", "Matched items"], rows)


def _peers(chats: Sequence[Conversation], cache: Path) -> list[Result]:
    questions = [question for each in chats for question in each.questions]
    theirs = [answer for each in chats for answer in mem0_answers(each, cache)]
    bm25 = Bm25()
    bm25.load(chats)
    return [
        Result("mem0 2.2.1", list(zip(questions, theirs, strict=True))),
        Result("BM25", [(each, bm25.ask(each.user, each.text)) for each in questions]),
    ]


if __name__ == "__main__":
    typer.run(main)
