"""graphsvc, mem0 and BM25 on LoCoMo in one run. Prints tables, and draws a plot.

uv run --group bench python -m benchmarks.compare PATH/TO/locomo10.json
"""

import asyncio
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks import fit, harness, locomo, stores
from benchmarks.examples import Example, collect, fold_of
from benchmarks.locomo import Answer, Conversation, Question
from benchmarks.peers import Bm25, Mem0
from benchmarks.results import MEASURES, Result, comparison, plot, table
from benchmarks.scale import measure_scale
from graphsvc.memory.retrieval.ranking import Weights
from graphsvc.settings import Settings

RERANK_EVERY = 5

Answers = list[tuple[Question, Answer]]


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="LoCoMo's locomo10.json.")],
    out: Annotated[Path, typer.Option(help="For the report, plot and weights.")] = Path(
        "benchmarks/out"
    ),
    scale: Annotated[bool, typer.Option(help="Also measure at 60,000 turns.")] = True,
) -> None:
    conversations = locomo.read(data)
    out.mkdir(parents=True, exist_ok=True)
    report = out / "report.md"
    report.write_text("")

    def show(title: str, text: str) -> None:
        print(f"## {title}\n\n{text}", flush=True)
        report.write_text(f"{report.read_text()}## {title}\n\n{text}\n")

    with tempfile.TemporaryDirectory() as name, harness.database(Path(name, "data")) as settings:
        with harness.service(settings) as client:
            rate = client.load(conversations)
        examples = asyncio.run(collect(settings, conversations))
        (out / "weights.json").write_text(fit.fit(examples).model_dump_json(indent=2) + "\n")
        weights = fit.held_out(examples)
        mem0 = Mem0(Path(name, "mem0"), [each.user for each in conversations])
        mem0_rate = mem0.load(conversations)
        answers, theirs, reranked, off_topic = _ask(settings, mem0, conversations, weights)

        ours = Result("graphsvc", rate, answers)
        peers = Result("mem0 2.2.1", mem0_rate, theirs), _bm25(conversations)
        show("Against the peers", comparison(ours, *peers))
        plot([ours, *peers], out / "comparison.png")
        show("Reranking", _reranking(answers, reranked))
        show("What each signal adds", _signals(examples, weights))
        show("Empty blocks", _floor(examples, weights, answers, off_topic))
        if scale:
            show("Scale", measure_scale(settings, conversations))
    print(f"The plot is {out / 'comparison.png'}.")


def _ask(
    settings: Settings, mem0: Mem0, conversations: Sequence[Conversation], weights: list[Weights]
) -> tuple[Answers, Answers, Answers, list[Answer]]:
    """Each conversation is asked about through a service whose weights were fitted without it.

    graphsvc and mem0 take turns by conversation, so that a change in the machine's speed falls
    on both.
    """
    answers: Answers = []
    theirs: Answers = []
    reranked: Answers = []
    off_topic = []
    path = settings.data_dir / "weights.json"
    for fold, fitted in enumerate(weights):
        path.write_text(fitted.model_dump_json())
        own = [each for index, each in enumerate(conversations) if fold_of(index) == fold]
        unrelated = stores.read().off_topic[fold :: len(weights)]
        with harness.service(settings, ranking_weights=path) as client:
            for each in own:
                answers += [(q, client.ask(q.user, q.text)) for q in each.questions]
                theirs += [(q, mem0.ask(q.user, q.text)) for q in each.questions]
            for each in own:
                off_topic += [client.ask(each.user, text) for text in unrelated]
                sample = each.questions[::RERANK_EVERY]
                reranked += [(q, client.ask(q.user, q.text, rerank=True)) for q in sample]
    return answers, theirs, reranked, off_topic


def _bm25(conversations: Sequence[Conversation]) -> Result:
    peer = Bm25()
    rate = peer.load(conversations)
    questions = [question for each in conversations for question in each.questions]
    return Result("BM25", rate, [(each, peer.ask(each.user, each.text)) for each in questions])


def _reranking(answers: Answers, reranked: Answers) -> str:
    plain = dict(answers)
    results = (
        Result("Default", 0, [(question, plain[question]) for question, _ in reranked]),
        Result("`rerank: true`", 0, reranked),
    )
    rows = (
        [
            each.name,
            *(f"{each.mean(m):.1%}" for m in MEASURES.values()),
            f"{each.milliseconds(50):.0f}",
        ]
        for each in results
    )
    return table([f"On {len(reranked)} questions", *MEASURES, "p50, ms"], rows)


def _signals(examples: Sequence[Example], weights: list[Weights]) -> str:
    def evidence(fitted: list[Weights], setting: str, top: int = fit.TOP) -> float:
        asked = [each for each in examples if each.setting == setting and each.on_topic]
        return float(np.mean([fit.evidence_in_top(e, fitted[e.fold], top) for e in asked]))

    settings = "chat", "store", "mixed"
    rows = [
        ["Among the candidates", *(f"{evidence(weights, each, 10_000):.1%}" for each in settings)],
        ["In the top six", *(f"{evidence(weights, each):.1%}" for each in settings)],
    ]
    for name in weights[0].fitted:
        without = fit.held_out(examples, without=name)
        gains = (100 * (evidence(weights, each) - evidence(without, each)) for each in settings)
        rows.append([f"`{name}`", *(f"{gain:+.1f}" for gain in gains)])
    return table(["Evidence", "LoCoMo", "Short memories", "Both together"], rows)


def _floor(
    examples: Sequence[Example], weights: list[Weights], answers: Answers, off_topic: list[Answer]
) -> str:
    def shown(setting: str, on_topic: bool) -> list[bool]:
        group = [each for each in examples if (each.setting, each.on_topic) == (setting, on_topic)]
        return [fit.gets_block(each, weights[each.fold]) for each in group]

    def share(flags: list[bool], value: bool) -> str:
        return f"{flags.count(value) / len(flags):.1%} of {len(flags):,}" if flags else ""

    blocks = {
        "LoCoMo": ([bool(a.block) for _, a in answers], [bool(a.block) for a in off_topic]),
        "Short memories": (shown("store", True), shown("store", False)),
        "Both together": (shown("mixed", True), []),
    }
    rows = ([name, share(good, False), share(bad, True)] for name, (good, bad) in blocks.items())
    return table(["Store", "Good question, no block", "Off-topic question, a block"], rows)


if __name__ == "__main__":
    typer.run(main)
