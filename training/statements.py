"""A training store's statements, as the service splits them, each with the marks that it holds."""

from typing import NamedTuple

from graphsvc.language.reader.labels import LASTING, Kind, Relation
from graphsvc.language.statements.markdown import split_statements
from graphsvc.language.statements.statement import sentences_of
from training.corpus import Mark, MarkedStore

# Of several marks in one statement, the first of these gives its kind.
_PRECEDENCE = "safety others style rule limit taste fact event once pretend pasted".split()


class Marked(NamedTuple):
    """`marks` are those that it holds most of, and `touched` those that it holds any of."""

    text: str
    turn: int
    is_reply: bool
    marks: list[Mark]
    touched: list[Mark]

    @property
    def kind(self) -> Kind | None:
        kinds = {each.kind for each in self.marks}
        return next((Kind[each.upper()] for each in _PRECEDENCE if each in kinds), None)

    @property
    def is_change(self) -> bool:
        return any(each.outdates for each in self.marks)

    def has(self, *numbers: int) -> bool:
        return any(each.number in numbers for each in self.marks)


def statements_of(store: MarkedStore) -> list[Marked]:
    """An assistant's are whole sentences, as the reader is given them."""
    found = []
    for at, turn in enumerate(store.turns):
        is_reply = turn.role != "user"
        split = split_statements(turn.text, is_note=False)
        spans = list(sentences_of(split)) if is_reply else [each.span for each in split]
        shares = {
            mark: [min(end, mark.span[1]) - max(start, mark.span[0]) for start, end in spans]
            for mark in store.marks.values()
            if mark.turn == at
        }
        for place, span in enumerate(spans):
            marks = [mark for mark, some in shares.items() if some[place] == max(some)]
            touched = [mark for mark, some in shares.items() if some[place] > 0]
            found.append(Marked(turn.text[slice(*span)], at, is_reply, marks, touched))
    return found


def relation_of(store: MarkedStore, earlier: Marked, later: Marked) -> Relation | None:
    """None where the marks do not tell."""
    outdated = {number for each in later.marks for number in each.outdates}
    if earlier.has(*outdated):
        lasting = {each.name.lower() for each in LASTING}
        rest = [e for e in earlier.marks if e.number not in outdated and e.kind in lasting]
        return Relation.PARTLY if rest else Relation.REPLACES
    reached = {number for each in later.touched for number in store.outdated_by(each.number)}
    return None if any(each.number in reached for each in earlier.touched) else Relation.KEEPS
