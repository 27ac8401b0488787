"""One system's figures, and their table and plot."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.locomo import CATEGORIES, Answer, Question, answer_words_in_block, evidence_in_block

Measure = Callable[[Question, Answer], float | None]
MEASURES: dict[str, Measure] = {
    "Evidence in block": evidence_in_block,
    "Answer words in block": answer_words_in_block,
}


@dataclass(frozen=True)
class Result:
    name: str
    turns_a_second: float
    answers: Sequence[tuple[Question, Answer]]

    def mean(self, measure: Measure, category: str | None = None) -> float:
        values = (measure(q, a) for q, a in self.answers if category in (None, q.category))
        return float(np.mean([value for value in values if value is not None]))

    def milliseconds(self, percentile: int) -> float:
        return milliseconds((answer for _, answer in self.answers), percentile)


def milliseconds(answers: Iterable[Answer], percentile: int = 50) -> float:
    return float(np.percentile([1000 * answer.seconds for answer in answers], percentile))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def comparison(ours: Result, mem0: Result, bm25: Result) -> str:
    systems = ours, mem0, bm25
    rows = []
    for title, measure in MEASURES.items():
        rows.append([f"**{title}**", *(f"{each.mean(measure):.1%}" for each in systems), ""])
        for category in CATEGORIES.values():
            count = sum(question.category == category for question, _ in ours.answers)
            shares = (f"{each.mean(measure, category):.1%}" for each in systems)
            rows.append([f"{category} ({count})", *shares, ""])
    speeds = {
        "p50, ms": [each.milliseconds(50) for each in systems],
        "p95, ms": [each.milliseconds(95) for each in systems],
        "Turns stored a second": [each.turns_a_second for each in systems],
    }
    for title, values in speeds.items():
        rows.append(
            [f"**{title}**", *(f"{v:,.1f}" for v in values), f"{values[0] / values[1]:.2f}"]
        )
    return table(["", *(each.name for each in systems), "graphsvc over mem0"], rows)


def plot(results: Sequence[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    panels = {
        "Evidence in block, %": [100 * each.mean(evidence_in_block) for each in results],
        "Answer words in block, %": [100 * each.mean(answer_words_in_block) for each in results],
        "Median latency, ms (less is better)": [each.milliseconds(50) for each in results],
    }
    figure = Figure(figsize=(10, 2.2), layout="constrained")
    for axes, (title, values) in zip(
        figure.subplots(1, 3, sharey=True), panels.items(), strict=True
    ):
        names = [each.name for each in results]
        bars = axes.barh(names[::-1], values[::-1], color=["#b8bec6", "#7d8794", "#1769aa"])
        axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.set(title=title, xticks=[], xlim=(0, max(values) * 1.2))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=120)
