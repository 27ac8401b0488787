"""Brings a line up to date: leaves out or labels what has changed, and says what is true now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphsvc.language.statements.standing import StandingClassifier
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
    """`with_history` shows outdated statements with a label, where they are otherwise left out."""

    ranked: Ranked
    loaded: Loaded
    with_history: bool
    masks: bool

    def changes_to(self, statement: Statement) -> list[Change]:
        """Less the certain ones to a part of it that the message is not about."""
        found = [each for each in self.loaded.changes if overlaps(statement.unit, [each.span])]
        if self.with_history or not self._has_asked_term(statement.unit):
            return found
        is_about_rest = any(
            map(self._has_asked_term, outside(statement.unit, self.loaded.outdated))
        )
        return [
            e for e in found if not (e.certain and is_about_rest) or self._has_asked_term(e.span)
        ]

    def replacement(self, successor: Successor) -> Entry:
        """It takes the place, and so the score, of what it replaces. Its one signal says so."""
        memory, span, outdated, rows = successor
        every = list(map(statement_of, rows_of(rows))) if rows else Source.of(memory).statements
        own = [each for each in every if not span or overlaps(each.span, [span])]
        # What follows often gives the rest of the news.
        following = [each for each in every if span and each.span[0] >= span[1]][:1]
        shown = [each for each in (*own, *following) if not each.cues & NEVER_A_LINE]
        shown = shown if shown[:1] and shown[0] in own else own
        hidden = [each for each in outdated if not (span and overlaps(span, [each]))]
        excerpter, score = Excerpter(memory, self.masks, hidden), self.ranked.score
        return Entry(excerpter, shown, score, {"replacement": score}, Reason.REPLACEMENT)

    def entry(self, statements: Sequence[Statement], reason: Reason) -> Entry | None:
        """None if all that the message asks of the first statement is outdated."""
        loaded, changes = self.loaded, self.changes_to(statements[0])
        labelled = [each.span for each in changes if each.certain and each.partial]
        labelled = loaded.outdated if self.with_history else labelled
        hidden = [each for each in loaded.outdated if each not in labelled]
        is_hidden = any(each.certain for each in changes) and not labelled
        if is_hidden and reason is Reason.MATCH and not self._rest_bears_on_message(statements[0]):
            return None
        # A statement that may have changed gets a line of its own, after what may have changed it.
        doubted = [each.span for each in loaded.changes if not each.certain]
        statements = [statements[0], *(s for s in statements[1:] if not overlaps(s.unit, doubted))]
        excerpter = Excerpter(loaded.memory, self.masks, hidden, loaded.surroundings)
        score, signals = self.ranked.score, self.ranked.signals
        return Entry(excerpter, statements, score, signals, reason, labelled, loaded.origins)

    def standing_entry(self, statements: Sequence[Statement]) -> Entry | None:
        """What is left of a statement that has changed in part may still stand."""
        text, outdated = self.loaded.memory.text, self.loaded.outdated
        is_pinned = self.loaded.memory.pinned
        kept = [each for each in statements if still_stands(text, each, outdated, is_pinned)]
        entry = self.entry(kept, Reason.STANDING) if kept else None
        excerpter = Excerpter(self.loaded.memory, self.masks, outdated, self.loaded.surroundings)
        return entry and replace(entry, excerpter=excerpter, changed=())

    def _has_asked_term(self, span: Span) -> bool:
        question = self.ranked.ranking.pool.question
        said = set(terms(self.loaded.memory.text[slice(*span)]))
        return not said.isdisjoint([*question.terms, *question.borrowed])

    def _rest_bears_on_message(self, statement: Statement) -> bool:
        if self.loaded.memory.superseded_at:
            return False
        rest = list(outside(statement.unit, self.loaded.outdated))
        if self._has_asked_term(statement.unit):
            return any(map(self._has_asked_term, rest))
        # With no word in common, it was found for its meaning, and that may lie in the rest.
        return len({t for span in rest for t in terms(self.loaded.memory.text[slice(*span)])}) >= 3


def still_stands(
    text: str, statement: Statement, outdated: Sequence[Span], is_pinned: bool
) -> bool:
    """ "I live in Cork, and I am allergic to nuts" stands after a move."""
    if not overlaps(statement.span, outdated):
        return True
    rest = " ".join(text[slice(*span)] for span in outside(statement.span, outdated))
    is_statement = len(terms(rest)) >= 2
    return is_statement and (
        is_pinned or bool(StandingClassifier.load().read(rest, None, None).standing)
    )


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
