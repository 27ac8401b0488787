"""Brings a line up to date: labels what has changed, and says what is true now."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.language.statements.statement import NEVER_A_LINE, Statement
from graphsvc.language.text.segments import Span, outside, overlaps
from graphsvc.language.text.terms import terms
from graphsvc.memory.context.block import Item, Reason
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.context.packing import Entry
from graphsvc.memory.indexing import Source
from graphsvc.memory.retrieval.loaded import Change, Loaded, Successor
from graphsvc.memory.retrieval.ranking import Ranked
from graphsvc.memory.statement_table import rows_of, statement_of


@dataclass(frozen=True)
class Updater:
    """With `with_history`, even the words of a superseded fact are shown, with a label."""

    ranked: Ranked
    loaded: Loaded
    with_history: bool
    masks: bool

    def changes_to(self, statement: Statement) -> list[Change]:
        return [each for each in self.loaded.changes if overlaps(statement.unit, [each.span])]

    def replacement(self, successor: Successor) -> Entry:
        """It takes the place, and so the score, of what it replaces. Its one signal says so."""
        memory, span, outdated, rows = successor
        every = list(map(statement_of, rows_of(rows))) if rows else Source.of(memory).statements
        own = [each for each in every if not span or overlaps(each.span, [span])]
        # What follows often gives the rest of the news.
        following = [each for each in every if span and each.span[0] >= span[1]][:1]
        shown = [each for each in (*own, *following) if not each.cues & NEVER_A_LINE]
        shown = shown if shown[:1] and shown[0] in own else own
        shown = [each for each in shown if each in own or not overlaps(each.span, outdated)]
        excerpter, score = Excerpter(memory, self.masks), self.ranked.score
        return Entry(excerpter, shown, score, {"replacement": score}, Reason.REPLACEMENT, outdated)

    def entry(self, statements: Sequence[Statement], reason: Reason) -> Entry | None:
        """None if nothing is left of the first statement."""
        loaded, hidden = self.loaded, [] if self.with_history else self.loaded.hidden
        if not still_stands(loaded.memory.text, statements[0], (), hidden):
            return None
        # A statement that may have changed gets a line of its own, after what may have changed it.
        changed = [each.span for each in loaded.changes]
        statements = [statements[0], *(s for s in statements[1:] if not overlaps(s.unit, changed))]
        labelled = [each for each in loaded.outdated if each not in hidden]
        excerpter = Excerpter(loaded.memory, self.masks, hidden, loaded.surroundings)
        score, signals = self.ranked.score, self.ranked.signals
        return Entry(excerpter, statements, score, signals, reason, labelled, loaded.origins)

    def standing_entry(self, statements: Sequence[Statement]) -> Entry | None:
        text, hidden = self.loaded.memory.text, self.loaded.hidden
        retired = [each for each in self.loaded.outdated if each not in hidden]
        kept = [each for each in statements if still_stands(text, each, retired, hidden)]
        return self.entry(kept, Reason.STANDING) if kept else None


def still_stands(
    text: str, statement: Statement, retired: Sequence[Span], hidden: Sequence[Span]
) -> bool:
    """ "I live in Cork, and I am allergic to nuts" stands when the fact of Cork is superseded."""
    if not overlaps(statement.span, hidden):
        return not overlaps(statement.span, retired)
    rest = " ".join(text[slice(*span)] for span in outside(statement.span, hidden))
    return len(terms(rest)) >= 2


def newer_first(items: Sequence[Item], successors: dict[str, set[str]]) -> list[Item]:
    """Moves each line to just before the first that it has changed, if it comes after that."""
    lines: list[list[Item]] = []
    line: list[Item] = []
    for item in items:
        if item.continued:
            line.append(item)
        else:
            older = (
                at
                for at, e in enumerate(lines)
                if item.memory.id in successors.get(e[0].memory.id, ())
            )
            lines.insert(next(older, len(lines)), line := [item])
    return [item for line in lines for item in line]
