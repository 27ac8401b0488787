"""Reads what each clause of a speaker's own prose asserts.

It goes by wording and not by a parse, which fails on lower case and on fragments.
"""

import re
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from more_itertools import windowed

from graphsvc.language.changes import cues
from graphsvc.language.changes.attributes import attributes_in, ended_attributes, endings_in
from graphsvc.language.changes.clauses import (
    MAX_CLAUSE_CHARS,
    Clause,
    Referent,
    clauses_in,
    owner_of,
    subject_of,
)
from graphsvc.language.changes.cues import Mood
from graphsvc.language.changes.values import CALENDAR, Value, values_in
from graphsvc.language.changes.vocabulary import WEAK, Terms, canonical, members_in, topic_of
from graphsvc.language.text.segments import Span, overlaps

MAX_CLAUSES = 200
# A clause with more content terms than this is about several things.
SHORT_TOPIC = 6
HOME, MOVE, STAY, EMPLOYER = (frozenset(canonical(w)) for w in "home move stay employer".split())
SALARY = topic_of("salary")

_LOWER = str.maketrans(string.ascii_uppercase + "’`*", string.ascii_lowercase + "'  ")
_CONDITION = re.compile(r"^if\b|\b(?:what if|suppose|imagine)\b")
_ASKS = re.compile(r"(?:wh(?:at|ere|o|en|y)'?s?|how|can|could|do|does|did|is|are|am|any\w*|have)\b")
_FORMER = re.compile(r"\b(?:from|was|not|instead of|rather than)(?: the| on| at)? $")
_ASIDE = re.compile(r"\b(?:last|since|as of|starting|effective)(?: the| on| in)? $")
_BEFORE_NEW_VALUE = re.compile(r"\b(?:to|till|until|for|now|reached|turned)(?: [\w']+){0,3} $")
_DESCRIBES = re.compile(r"(?:now )?(?:so|very|really|too|quite|much|more|on|off|in|\w+ing|\w+ed)\b")
_EARNS = re.compile(r"i(?:'?m| am)? (?:now )?(?:on|make|making) ")
_AGE = re.compile(r"i(?:'?m| am| just turned| turned)(?: now)? \d\d\b")
_DWELLING = re.compile(r"\b(?:flat|apartment|house|\d+ \w+)")
_NO_TOPIC = cues.CHANGE_VERB, cues.NOW, cues.ADDS, cues.DISLIKES, re.compile(r"\bruns? (?:on|at)\b")
_DETERMINERS = "the", "my", "our"
_EMPTY_MODIFIERS = "new current latest usual next total line user's".split()
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]\w*")
_PIECE = re.compile(r"[^\W_][\w'+#-]*|[|,:]")


class Setting(NamedTuple):
    """An attribute with its value, which `is_named` if it has an entity or a number in it.

    One that `is_doubtful` may be no value of the attribute at all.
    """

    name: Terms
    value: Terms
    span: Span
    is_single: bool
    is_named: bool
    in_passing: bool
    is_doubtful: bool


class Ended(NamedTuple):
    terms: Terms
    is_plain: bool


class Amount(NamedTuple):
    """A value, the noun that it counts, and whether the clause says it was changed to this."""

    value: Value
    unit: Terms
    is_new: bool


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
        if _is_pay(each, found):
            is_new = Mood.FIRST_PERSON not in each.mood
            amounts = [e._replace(is_new=e.is_new or is_new) for e in each.amounts]
            each = replace(each, phrases=[SALARY], topic=SALARY, amounts=amounts)
        elif before and each.amounts and not each.topic and not _is_asked(before.text):
            # "The limit was 100, and it is now 300" says what it is about only once.
            mood = each.mood | before.mood & (Mood.CHANGED | Mood.FIRST_PERSON)
            span, phrases = (before.span[0], end), before.phrases
            is_new = Mood.CHANGED in before.mood and not before.amounts
            amounts = [e._replace(is_new=e.is_new or is_new) for e in each.amounts]
            each = replace(
                each, span=span, phrases=phrases, topic=before.topic, mood=mood, amounts=amounts
            )
        before = each if each.topic else before
        is_state = each.mood & (Mood.STATE | Mood.PLAIN) and each.topic
        if (
            is_state
            or each.is_news
            or each.amounts
            or each.settings
            or each.ended
            or Mood.CORRECTS in each.mood
            or (not found and clause.opening == 0 and each.topic)
        ):
            found.append(each)
    return found


def _with_capitalised(prose: str, referents: Mapping[str, Referent]) -> dict[str, Referent]:
    """A word with a capital is a name here, even if it is too doubtful to be an entity."""
    known = {word for name in referents for word in name.split()}
    found = {each.lower() for each in _CAPITALISED.findall(prose)} - known
    names = (each for each in found if topic_of(each) and not any(values_in(each)))
    return {each: Referent(each, "NAME") for each in names} | dict(referents)


def _is_pay(assertion: Assertion, earlier: Sequence[Assertion]) -> bool:
    """ "I'm on 50k", or a bare sum just after the news of a job."""
    if assertion.topic or [each.value.kind for each in assertion.amounts] != ["money"]:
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
    values, former = _values(said)
    settings = list(_settings(said, start, referents, values, len(subject)))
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
    if _is_asked(said):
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
    amounts = [_amount(each, said, blanked, mood, bool(former)) for each in values]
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


def _values(clause: str) -> tuple[list[Value], list[Value]]:
    """Those that hold, and those that no longer do. A number that names something is neither."""
    values, former = [], []
    found = list(values_in(clause))
    for each in found:
        before, after = clause[: each.span[0]], clause[each.span[1] :]
        last = "".join(before.split()[-1:])
        follows_noun = last.isalpha() and topic_of(last) and not cues.CHANGE_VERB.match(last)
        opens = re.match(r" (?:is|has|was)\b", after) or (len(each.key) > 2 and each != found[-1])
        if each.kind == "number" and follows_noun and opens and last not in ("now", "port"):
            continue
        is_range = before.endswith("from ") and not cues.CHANGE_VERB.search(before)
        if _FORMER.search(before) and not is_range:
            former.append(each)
        elif not (each.kind in CALENDAR and _ASIDE.search(before)):
            values.append(each)
    return (values, former) if values else (former, [])


def _amount(value: Value, clause: str, blanked: str, mood: Mood, has_former: bool) -> Amount:
    """In "I changed it on Monday" and "it rose by 5%", the value is not the new one."""
    before, following = clause[: value.span[0]], blanked[value.span[1] :].split()[:1]
    unit = topic_of("".join(following)) if value.kind == "number" else frozenset()
    is_short, verb = len(topic_of(blanked)) <= SHORT_TOPIC, cues.CHANGE_VERB.search(clause)
    is_changed = has_former or (verb and verb.start() < len(before))
    is_target = _BEFORE_NEW_VALUE.search(before) and not re.search(r"\b(?:by|on) \w* ?$", before)
    is_defined = re.search(r"(?:\b(?:is|of|are)|:)(?: on| at| the)? $", before)
    is_new = (
        (is_target and is_changed)
        or (cues.NOW.search(clause) and (is_short or is_target) and not before.endswith(" by "))
        or (cues.NEW.search(before) and (is_defined or len(before.split()) <= 3))
        or (value.kind in ("phone", "email") and "new " in before)
        or (is_short and (has_former or Mood.CORRECTS in mood))
    )
    return Amount(value, unit, bool(is_new))


def _settings(
    clause: str, offset: int, referents: Mapping[str, Referent], values: Sequence[Value], skip: int
) -> Iterator[Setting]:
    for each in attributes_in(clause, skip):
        (start, end), (first, last) = each.span, each.value_span
        said = clause[first:last]
        named = [
            name
            for name, referent in referents.items()
            if referent.type != "THING"
            and name in said
            and re.search(rf"\b{re.escape(name)}\b", said)
        ]
        if each.in_passing:
            said = max((name for name in named if said.startswith(name)), key=len, default="")
            end = first + len(said)
        is_place = any(referents[n].type in ("GPE", "LOC") for n in named) or _DWELLING.search(said)
        is_typed = overlaps((first, last), (v.span for v in values)) and not named
        if each.name in (MOVE, STAY) and not (is_place or named):
            continue
        if (each.in_passing and not said) or (each.name == EMPLOYER and not named):
            continue
        # A typed value is compared as such.
        if is_typed and each.name not in (HOME, MOVE):
            continue
        value = frozenset(canonical(cues.NOW.sub("", said))) - each.name
        # "We moved to Vite" may be no move of house, and "my laptop is so slow" names no laptop.
        is_doubtful = (
            each.name == STAY
            or (each.name == MOVE and not is_place)
            or (_DESCRIBES.match(said) and not named)
        )
        yield Setting(
            HOME if each.name in (MOVE, STAY) else each.name,
            value if named else value - WEAK,
            (offset + start, offset + end),
            each.is_single,
            bool(named) or any(map(str.isdigit, said)),
            each.in_passing,
            bool(is_doubtful),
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
