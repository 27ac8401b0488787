"""Facts that the parser misses in fragments and lower case, and the reader of changes finds."""

from collections.abc import Iterator, Sequence

from graphsvc.language.changes.assertions import Assertion, read_assertions
from graphsvc.language.changes.clauses import Referent
from graphsvc.language.changes.cues import Mood
from graphsvc.language.changes.settings import EMPLOYER, HOME
from graphsvc.language.changes.vocabulary import canonical
from graphsvc.language.extraction.results import Claim, Name

READ_CHARS = 2_000

_PREDICATES = {HOME: ("lives in", ("GPE", "LOC")), EMPLOYER: ("works at", ("ORG", "NAME"))}
_NOT_SO = Mood.TENTATIVE | Mood.PAST | Mood.NEGATED | Mood.ADDS


def asserted_claims(
    prose: str, names: Sequence[Name], parsed: Sequence[Claim], speaker: str
) -> Iterator[Claim]:
    """The speaker's home, employer and diet, unless a `parsed` claim is about the same thing."""
    referents = {each.text.lower(): Referent(each.text, each.type) for each in names}
    known, me = {each.object.text.lower() for each in parsed}, Name(speaker, "PERSON")
    for each in read_assertions(prose[:READ_CHARS], referents, is_note=False):
        if not (each.owner or each.mood & _NOT_SO):
            found = (pair for pair in _stated(each, names) if pair[1].text.lower() not in known)
            yield from (Claim(me, predicate, thing, *each.span) for predicate, thing in found)


def _stated(assertion: Assertion, names: Sequence[Name]) -> Iterator[tuple[str, Name]]:
    for setting in assertion.settings:
        predicate, types = _PREDICATES.get(setting.name, ("", ()))
        values = [n for n in names if n.type in types and setting.value >= set(canonical(n.text))]
        if values and not setting.is_doubtful:
            yield predicate, values[-1]
    diets = list(assertion.members.get("diet", ()))
    if len(diets) == len(assertion.topic) == 1 and assertion.is_state and not assertion.verb:
        yield "is", Name(diets[0], "THING")
