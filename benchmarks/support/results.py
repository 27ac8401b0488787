"""One system's figures, and their tables and plot."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.support.chats import Answer, Question, answer_words_in_block, evidence_in_block

Measure = Callable[[Question, Answer], float | None]
MEASURES: dict[str, Measure] = {
    "Evidence in block": evidence_in_block,
    "Answer words in block": answer_words_in_block,
}


@dataclass(frozen=True)
class Result:
    name: str
    answers: Sequence[tuple[Question, Answer]]

    def mean(self, measure: Measure, category: str | None = None) -> float:
        values = (measure(q, a) for q, a in self.answers if category in (None, q.category))
        return float(np.mean([value for value in values if value is not None]))

    def figures(self, category: str | None = None) -> str:
        return " / ".join(f"{100 * self.mean(each, category):.1f}" for each in MEASURES.values())


def milliseconds(answers: Iterable[Answer], percentile: int = 50) -> float:
    return float(np.percentile([1000 * answer.seconds for answer in answers], percentile))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def comparison(by_set: Mapping[str, Sequence[Result]]) -> str:
    rows = []
    for name, results in by_set.items():
        kinds = [question.category for question, _ in results[0].answers]
        rows.append([f"**{name}** ({len(kinds):,})", *(f"**{r.figures()}**" for r in results)])
        for kind in sorted(set(kinds)) if len(set(kinds)) > 1 else ():
            rows.append([f"{kind} ({kinds.count(kind)})", *(r.figures(kind) for r in results)])
    systems = [each.name for each in next(iter(by_set.values()))]
    return table(["Evidence / answer words, %", *systems], rows)


def plot(by_set: Mapping[str, Sequence[Result]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.2), layout="constrained")
    panels = figure.subplots(1, len(by_set), sharey=True)
    for axes, (name, results) in zip(panels, by_set.items(), strict=True):
        values = [100 * each.mean(evidence_in_block) for each in results]
        names = [each.name for each in results]
        bars = axes.barh(names[::-1], values[::-1], color=["#b8bec6", "#7d8794", "#1769aa"])
        axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.set(title=f"{name}: evidence in block, %", xticks=[], xlim=(0, 100))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=120)
