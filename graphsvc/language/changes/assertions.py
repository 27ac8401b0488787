"""Reads what each clause of a speaker's own prose asserts.

It goes by wording and not by a parse, which fails on lower case and on fragments.
"""

import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from more_itertools import windowed

from graphsvc.language.changes import cues
from graphsvc.language.changes.amounts import Amount, amount_of, held_and_former
from graphsvc.language.changes.attributes import ended_attributes, endings_in
from graphsvc.language.changes.clauses import (
    MAX_CLAUSE_CHARS,
    Clause,
    Referent,
    clauses_in,
    owner_of,
    subject_of,
)
from graphsvc.language.changes.cues import Mood
from graphsvc.language.changes.settings import EMPLOYER, Setting, settings_in
from graphsvc.language.changes.values import Value, values_in
from graphsvc.language.changes.vocabulary import SHORT_TOPIC, Terms, canonical, members_in, topic_of
from graphsvc.language.text.segments import Span

MAX_CLAUSES = 200
SALARY = topic_of("salary")

_LOWER = str.maketrans(string.ascii_uppercase + "’`*", string.ascii_lowercase + "'  ")
_CONDITION = re.compile(r"^if\b|\b(?:what if|suppose|imagine)\b")
_ASKS = re.compile(r"(?:wh(?:at|ere|o|en|y)'?s?|how|can|could|do|does|did|is|are|am|any\w*|have)\b")
_INQUIRES = re.compile(r"\b(?:wh(?:at|ere|o|en|y|ich)|how|any\w*|can|should|ok|okay|right)\b")
_EARNS = re.compile(r"i(?:'?m| am)? (?:now )?(?:on|make|making) ")
_AGE = re.compile(r"i(?:'?m| am| just turned| turned)(?: now)? \d\d\b")
_NO_TOPIC = cues.CHANGE_VERB, cues.NOW, cues.ADDS, cues.DISLIKES, re.compile(r"\bruns? (?:on|at)\b")
_DETERMINERS = "the", "my", "our"
_EMPTY_MODIFIERS = "new current latest usual next total line user's".split()
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]\w*")
_PIECE = re.compile(r"[^\W_][\w'+#-]*|[|,:]")


class Ended(NamedTuple):
    terms: Terms
    is_plain: bool


@dataclass(frozen=True)
class Assertion:
    """`owner` is whom it is about, if not the speaker, and `subject` their name or role.

    `phrases` are its runs of content terms, `former` the values that it says no longer hold, and
    `members` its words of each class.
    """

    span: Span
    text: str
    owner: str | None
    subject: Terms
    mood: Mood
    verb: str
    phrases: Sequence[Terms]
    topic: Terms
    amounts: Sequence[Amount]
    former: Sequence[Value]
    settings: Sequence[Setting]
    ended: Sequence[Ended]
    members: Mapping[str, Mapping[str, str]]

    @property
    def is_open(self) -> bool:
        """Whether it is a short statement about the present, which something could end."""
        is_short = 0 < len(self.topic) <= SHORT_TOPIC
        is_present = not self.mood & (Mood.TENTATIVE | Mood.PAST)
        return is_short and is_present and bool(self.mood & (Mood.STATE | Mood.PLAIN))

    @property
    def is_state(self) -> bool:
        return self.is_open and Mood.STATE in self.mood

    @property
    def first_term(self) -> str | None:
        return next((each for each in canonical(self.text) if each in self.topic), None)

    def qualifiers(self, shared: Terms) -> Terms:
        """The terms that stand beside the shared ones: "staging" in "the staging port"."""
        beside = (each for each in self.phrases if not shared.isdisjoint(each))
        return frozenset[str]().union(*beside) - shared

    @property
    def may_point_back(self) -> bool:
        """Whether it could change the turn before without naming its subject."""
        return Mood.CORRECTS in self.mood or any(each.is_new for each in self.amounts)

    @property
    def is_news(self) -> bool:
        """Whether it says that something has changed, with no number that has."""
        has_ended = any(each.is_plain or len(self.topic) <= 2 for each in self.ended)
        is_plain = len(self.topic) <= SHORT_TOPIC and not self.mood & (Mood.TENTATIVE | Mood.ADDS)
        return (Mood.SWITCHES in self.mood or has_ended) and is_plain


def read_assertions(
    prose: str, referents: Mapping[str, Referent], *, is_note: bool
) -> list[Assertion]:
    """`referents` are by their words in lower case. All of a short note is taken to be a state."""
    referents = _with_capitalised(prose, referents)
    text, found = prose.translate(_LOWER), list[Assertion]()
    owner, before, is_short_note = None, None, is_note and len(text) <= MAX_CLAUSE_CHARS
    for clause in islice(clauses_in(text), MAX_CLAUSES):
        (start, end), sentence = clause.span, clause.sentence
        owner = owner_of(text[start:end], referents, owner, opens=clause.opening == sentence[0])
        if _CONDITION.search(text[sentence[0] : start]) or cues.NOT_SO.search(text[start:end]):
            before = None
            continue
        each = _read(text, clause, owner, referents)
        each = replace(each, mood=each.mood | Mood.STATE) if is_short_note else each
        each = _with_subject(each, before, found)
        before = each if each.topic else before
        # A correction may be about whatever the turn opens with.
        opens = not found and clause.opening == 0
        is_statement = each.topic and (opens or each.mood & (Mood.STATE | Mood.PLAIN))
        has_parts = each.amounts or each.settings or each.ended
        if is_statement or has_parts or each.is_news or Mood.CORRECTS in each.mood:
            found.append(each)
    return found


def _with_subject(
    each: Assertion, before: Assertion | None, earlier: Sequence[Assertion]
) -> Assertion:
    """ "The limit was 100, and it is now 300" says what it is about only once."""
    if each.topic or not each.amounts:
        return each
    if _is_pay(each, earlier):
        is_new = Mood.FIRST_PERSON not in each.mood
        each = replace(each, phrases=[SALARY], topic=SALARY)
    elif before and not _is_asked(before.text):
        is_new = Mood.CHANGED in before.mood and not before.amounts
        mood = each.mood | before.mood & (Mood.CHANGED | Mood.FIRST_PERSON)
        span = before.span[0], each.span[1]
        each = replace(each, span=span, phrases=before.phrases, topic=before.topic, mood=mood)
    else:
        return each
    return replace(each, amounts=[e._replace(is_new=e.is_new or is_new) for e in each.amounts])


def _with_capitalised(prose: str, referents: Mapping[str, Referent]) -> dict[str, Referent]:
    """A word with a capital is a name here, even if it is too doubtful to be an entity."""
    known = {word for name in referents for word in name.split()}
    found = {each.lower() for each in _CAPITALISED.findall(prose)} - known
    names = (each for each in found if topic_of(each) and not any(values_in(each)))
    return {each: Referent(each, "NAME") for each in names} | dict(referents)


def _is_pay(assertion: Assertion, earlier: Sequence[Assertion]) -> bool:
    """ "I'm on 50k", or a bare sum just after the news of a job."""
    if [each.value.kind for each in assertion.amounts] != ["money"]:
        return False
    news = (each for each in earlier[-2:] if Mood.CHANGED in each.mood)
    has_new_job = any(setting.name == EMPLOYER for each in news for setting in each.settings)
    return has_new_job or bool(_EARNS.match(assertion.text))


def _is_asked(clause: str) -> bool:
    return bool(_ASKS.match(clause)) and not clause.startswith(("is now", "are now", "have "))


def _read(
    text: str, clause: Clause, owner: str | None, referents: Mapping[str, Referent]
) -> Assertion:
    (start, end), sentence = clause.span, clause.sentence
    said, subject = text[start:end], subject_of(text[start:end], referents)
    values, former = held_and_former(said)
    settings = list(settings_in(said, start, referents, values, len(subject)))
    mood, verb = cues.mood_of(
        "@" + said[len(subject) :] if subject and owner else said,
        text[max(sentence[0], start - 24) : start],
        has_values=bool(values),
        has_setting=bool(settings),
    )
    if former:
        mood = mood & ~(Mood.NEGATED | Mood.PAST) | Mood.CHANGED
    if Mood.CORRECTS in mood:
        mood |= Mood.CHANGED
    # "I live in Paris?" asks, where "I moved to Paris any tips?" also tells.
    is_echo = clause.opening == sentence[0] and said.endswith("?") and not _INQUIRES.search(said)
    if _is_asked(said) or is_echo:
        mood |= Mood.TENTATIVE

    blanked = said
    for first, last in (each.span for each in (*values, *former)):
        blanked = blanked[:first] + "|" * (last - first) + blanked[last:]
    ended = [Ended(topic_of(blanked[slice(*e.span)]), e.is_plain) for e in endings_in(said)]
    ended = [each for each in ended if each.terms]
    # "Ravi and Mei broke up" ends nothing of the speaker's.
    if owner or Mood.FIRST_PERSON in mood or not any(name in said for name in referents):
        ended += [Ended(name, True) for name in ended_attributes(said)]
    if any(each.is_plain for each in ended) and Mood.SWITCHES not in mood and not values:
        mood = mood & ~Mood.PAST | Mood.NEGATED | Mood.STATE

    settings = [] if Mood.NEGATED in mood else settings
    amounts = [amount_of(each, said, blanked, mood, bool(former)) for each in values]
    for cue in _NO_TOPIC:
        blanked = cue.sub("|", blanked)
    phrases = _phrases(blanked.removeprefix(subject).removeprefix("'s") if owner else blanked)
    if not phrases and Mood.FIRST_PERSON in mood and any(v.kind == "weight" for v in values):
        phrases = [topic_of("weight")]
    elif (
        not phrases and [each.kind for each in values] == ["number"] and (owner or _AGE.match(said))
    ):
        phrases = [topic_of("age")]
    topic = frozenset[str]().union(*phrases)
    parts = amounts, former, settings, ended, members_in(said)
    return Assertion(
        clause.span, said, owner, topic_of(subject), mood, verb, phrases, topic, *parts
    )


def _phrases(text: str) -> list[Terms]:
    """ "The deadline for the grant" is one phrase, so that its parts qualify each other."""
    phrases: list[set[str]] = [set()]
    is_linked = False
    for before, word, after in windowed(["", *_PIECE.findall(text), ""], 3, ""):
        # A weak word still tells "the start date" from "the end date".
        qualifies = before in _DETERMINERS and word not in _EMPTY_MODIFIERS and topic_of(after)
        if content := frozenset(canonical(word)) if qualifies else topic_of(word):
            phrases[-1] |= content
            is_linked = False
        elif word in ("for", "of", "with") or (is_linked and word in (*_DETERMINERS, "a")):
            is_linked = True
        elif phrases[-1]:
            phrases.append(set())
    return [frozenset(each) for each in phrases if each]
