"""Checks a fact that the chat model gave against the turns that it cites."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.language.extraction.results import Claim, Extraction, Name
from graphsvc.language.reader.labels import LASTING, Kind, Reading
from graphsvc.language.reader.reader import Reader
from graphsvc.language.statements.standing import IN_EVERY_BLOCK, NARROWER, Labels, Standing
from graphsvc.language.text.segments import SENTENCE_BREAK, Span, negations, overlaps, split
from graphsvc.language.text.terms import fold, terms
from graphsvc.memory.consolidation.prompt import GivenFact, QueuedTurn
from graphsvc.shared.errors import InvalidInputError
from graphsvc.shared.limits import check_text

# A fact may put things in other words, but no more than this share of its terms.
MAX_OWN_WORDS = 0.4
MAX_NAME_CHARS = 80
STEM_CHARS = 4
# The least probability, by the reader, of what the chat model says of a clause.
MIN_SUPPORT = 0.1

_CLASSES = {
    "instruction": Standing.GENERAL_INSTRUCTION,
    "rule": Standing.TOPIC_INSTRUCTION,
    "danger": Standing.HARD_LIMIT,
    "limit": Standing.LIMIT,
    "preference": Standing.PREFERENCE,
    "attribute": Standing.ATTRIBUTE,
}
_TYPES = {"person": "PERSON", "place": "GPE", "organisation": "ORG", "organization": "ORG"}
_NAME_OR_NUMBER = re.compile(r"(?<=\S )[A-Z]\w+|\w*\d\w*")
# A chat model often writes "dislikes" for "does not like".
_NEGATIVE_VERB = re.compile(r"\b(?:hate|dislike|detest|loathe|avoid)s?\b")
_CLAUSE_START = re.compile(r"[^\n,;.!?。，]*$")


@dataclass(frozen=True)
class SupportedFact:
    """`sources` are the cited turns, with the quoted one first, and the quotation's span there."""

    text: str
    sources: Sequence[tuple[QueuedTurn, Span]]
    standing: Standing
    extraction: Extraction
    replaces: Sequence[str]


async def supported(
    fact: GivenFact, turns: Sequence[QueuedTurn], reader: Reader
) -> SupportedFact | None:
    text = " ".join(fact.text.split())
    if not (all(1 <= number <= len(turns) for number in fact.turns) and _is_storable(fact)):
        return None
    cited = [turns[number - 1] for number in dict.fromkeys(fact.turns)]
    quoted = ((turn, span) for turn in reversed(cited) if (span := _place(fact, turn.prose)))
    if not (found := next(quoted, None)):
        return None
    turn, span = found
    said = " ".join(f"{each.speaker} {each.asked} {each.prose}" for each in cited)
    if overlaps(span, turn.outdated) or not _follows(text, said, turn.prose, span):
        return None
    (clause,) = await reader.read([_clause(turn.prose, span)])
    if clause.chance(*LASTING, Kind.EVENT) < MIN_SUPPORT and not turn.asked:
        return None
    stands = _standing(fact, clause) if turn.memory.standing != Standing.NONE.name else None
    # What stands in its turn would be in the profile twice, unless the reader missed its danger.
    is_missed = stands is Standing.HARD_LIMIT and Labels.of(clause).standing is not stands
    if overlaps(span, turn.standing) and not is_missed:
        stands = None
    sources = [found, *((each, (0, 0)) for each in cited if each is not turn)]
    extraction = _extraction(fact, text, said, turn.speaker)
    return SupportedFact(text, sources, stands or Standing.NONE, extraction, fact.replaces or ())


def _is_storable(fact: GivenFact) -> bool:
    try:
        check_text(" ".join([fact.text, *(fact.relation or ())]), "fact")
    except InvalidInputError:
        return False
    return True


def _place(fact: GivenFact, prose: str) -> Span | None:
    """That of its quotation. A small model often gives none, so then the nearest sentence's."""
    if not fact.quote:
        sentences, stated = split(prose, (0, len(prose)), SENTENCE_BREAK), _stems(fact.text)
        return max(sentences, key=lambda s: len(stated & _stems(prose[slice(*s)])), default=None)
    pattern = r"\s+".join(map(re.escape, fact.quote.strip(" .…").replace("’", "'").split()))
    match = re.search(pattern, prose.replace("’", "'"), re.IGNORECASE)
    return match.span() if match and terms(fact.quote) else None


def _standing(fact: GivenFact, clause: Reading) -> Standing | None:
    """A place in every block also needs some support from the reader."""
    given = _CLASSES.get(fact.kind or "")
    if given is None or given not in IN_EVERY_BLOCK:
        return given
    return given if Labels.of(clause).chances[given] >= MIN_SUPPORT else NARROWER[given]


def _clause(prose: str, span: Span) -> str:
    """A quotation can leave out the "not" or the "if" before it, or the question mark after."""
    lead = _CLAUSE_START.search(prose[: span[0]])
    return prose[lead.start() if lead else 0 : span[1] + 1].strip()


def _follows(text: str, said: str, prose: str, span: Span) -> bool:
    """It has no name or number of its own, few other words, and says yes where the turn does."""
    stated, known = _stems(text) - {"user"}, _stems(said)
    is_reworded = len(stated - known) > MAX_OWN_WORDS * len(stated)
    exact = set(terms(" ".join(_NAME_OR_NUMBER.findall(text)))) - {"user"}
    if is_reworded or stated.isdisjoint(_stems(prose[slice(*span)])) or exact - set(terms(said)):
        return False
    return _denies(fold(_clause(prose, span))) == _denies(fold(text))


def _stems(text: str) -> set[str]:
    """The stemmer is for English, and most languages inflect a word at its end."""
    return {term[:STEM_CHARS] for term in terms(text)}


def _denies(text: str) -> bool:
    return bool(negations(text, (0, len(text))) or _NEGATIVE_VERB.search(text))


def _extraction(fact: GivenFact, text: str, said: str, speaker: str) -> Extraction:
    def is_stated(name: str) -> bool:
        return len(name) <= MAX_NAME_CHARS and fold(name) in fold(text) and fold(name) in fold(said)

    names = {
        fold(each.name): Name(each.name, _TYPES.get(each.type.lower(), "THING"))
        for each in fact.entities or ()
        if is_stated(each.name) and fold(each.name) not in ("user", fold(speaker))
    }
    claims = []
    if fact.relation and len(fact.relation) == 3:
        subject, predicate, target = fact.relation
        people = names | {"user": (me := Name(speaker, "PERSON")), fold(speaker): me}
        ends = [
            people.get(fold(e)) or (Name(e, "THING") if is_stated(e) else None)
            for e in (subject, target)
        ]
        is_worded = set(terms(predicate)) <= set(terms(text)) and len(predicate) <= MAX_NAME_CHARS
        if ends[0] and ends[1] and is_worded and _denies(fold(predicate)) == _denies(fold(text)):
            claims.append(Claim(ends[0], predicate, ends[1], 0, len(text)))
    return Extraction(list(names.values()), claims)
