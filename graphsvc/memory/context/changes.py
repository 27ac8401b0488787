"""Brings a line up to date: labels what has changed, and says what is true now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from graphsvc.language.statements.statement import NEVER_A_LINE, Statement
from graphsvc.language.text.segments import Span, outside, overlaps
from graphsvc.language.text.terms import terms
from graphsvc.memory.context.block import Item, Reason
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.context.wordings import Entry
from graphsvc.memory.indexing import Source
from graphsvc.memory.retrieval.loaded import Change, Loaded
from graphsvc.memory.statement_table import rows_of, statements_in


@dataclass(frozen=True)
class Updater:
    """With `with_history`, even the words of a superseded fact are shown, with a label.

    If it `masks`, no line shows a secret.
    """

    loaded: Loaded
    masks: bool
    with_history: bool = False
    score: float = 0
    signals: Mapping[str, float] = field(default_factory=dict)

    def changes_to(self, statement: Statement) -> list[Change]:
        return [each for each in self.loaded.changes if overlaps(statement.unit, [each.span])]

    def replacement(self, change: Change, reason: Reason) -> Entry | None:
        """It takes the place, and so the score, of what it replaces. Its one signal says so."""
        if not change.successor:
            return None
        memory, span, outdated, rows = change.successor
        every = statements_in(rows_of(rows)) if rows else Source.of(memory).statements
        own = [each for each in every if not span or overlaps(each.span, [span])]
        # What follows often gives the rest of the news.
        following = [each for each in every if span and each.span[0] >= span[1]][:1]
        shown = [each for each in (*own, *following) if not each.cues & NEVER_A_LINE]
        if not (shown := shown if shown[:1] and shown[0] in own else own):
            return None
        avoided = [each for each in outdated if not overlaps(each, [shown[0].unit])]
        excerpter, signals = Excerpter.of(memory, self.masks), {"replacement": self.score}
        entry = Entry(memory, excerpter, shown, reason, self.score, signals)
        return replace(entry, changed=outdated, avoided=avoided)

    def entry(self, statements: Sequence[Statement], reason: Reason) -> Entry | None:
        """None if nothing is left of the first statement."""
        loaded, hidden = self.loaded, [] if self.with_history else self.loaded.hidden
        if not still_stands(loaded.memory.text, statements[0], (), hidden):
            return None
        own = self.changes_to(statements[0])
        return Entry(
            loaded.memory,
            Excerpter.of(loaded.memory, self.masks, hidden),
            statements,
            reason,
            self.score,
            self.signals,
            loaded.surroundings.masked() if self.masks else loaded.surroundings,
            changed=[each for each in loaded.outdated if each not in hidden],
            # Another statement that may have changed needs a line of its own, after its change.
            avoided=[each.span for each in loaded.changes if each not in own],
            origins=loaded.origins,
        )

    def standing_entries(self, statements: Sequence[Statement]) -> tuple[Entry | None, list[Entry]]:
        """What still stands of the statements, and what has changed that, or may have."""
        memory, hidden = self.loaded.memory, self.loaded.hidden
        retired = [each for each in self.loaded.outdated if each not in hidden]
        kept = [each for each in statements if still_stands(memory.text, each, retired, hidden)]
        changes = self.loaded.changes if memory.pinned else self.changes_to((kept or statements)[0])
        newer = (
            self.replacement(each, Reason.STANDING)
            for each in changes
            if not (each.certain and kept and not memory.pinned)
        )
        return self.entry(kept, Reason.STANDING) if kept else None, list(filter(None, newer))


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
