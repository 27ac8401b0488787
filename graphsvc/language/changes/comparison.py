"""Decides what a later assertion does to an earlier one.

To retire something true is the worse mistake. So a verdict is certain only where the later one
says that there has been a change, and both are plainly about the same thing.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from graphsvc.language.changes import cues
from graphsvc.language.changes.amount_rule import by_amount, by_amount_of_someone, replaced_by
from graphsvc.language.changes.assertions import Assertion, Ended
from graphsvc.language.changes.clauses import UNKNOWN
from graphsvc.language.changes.cues import Mood
from graphsvc.language.changes.settings import HOME, Setting
from graphsvc.language.changes.verdict import Kind, Verdict, doubt
from graphsvc.language.changes.vocabulary import (
    MAX_OTHER_TERMS,
    NEEDS_TOPIC,
    canonical,
    topic_of,
)
from graphsvc.language.text.segments import Span

_PLACE_PREFIXES = frozenset(canonical("new north south east west san los port fort little"))
_VERBS_OF_SETTINGS = topic_of("work job live drive study see date report")
_LIMIT_WORDS = topic_of("severely mildly badly seriously slightly deathly allergic allergy")
_PERIODS = re.compile(r"\b(morning|afternoon|evening|night|weekday|weekend|summer|winter)s?\b")
_LISTS = re.compile(r"\w (?:and|or|&) \w")
_CONDITIONAL = re.compile(
    r"\b(?:after(?! all)|before|when|during|except|at night|on week\w+|(?<!traded )in the)\b"
)


def compare(old: Assertion, new: Assertion) -> Verdict | None:
    is_same_owner = old.owner == new.owner != UNKNOWN
    # "The spare key" is the same one in both.
    if Mood.ADDS in new.mood & ~old.mood and not new.ended:
        return _addition(old, new) if is_same_owner else None
    rules = _RULES if is_same_owner else [by_amount_of_someone]
    verdicts = [each for rule in rules if (each := rule(old, new))]
    if not (verdict := max(verdicts, key=lambda each: each.certain, default=None)):
        return None
    periods = [set(_PERIODS.findall(each.text)) for each in (old, new)]
    is_other_period = old.amounts and all(periods) and periods[0].isdisjoint(periods[1])
    is_kept = is_other_period or (Mood.LIMIT in old.mood and not _lifts_limit(old, new))
    if is_kept or Mood.TENTATIVE in new.mood | old.mood:
        verdict = replace(verdict, certain=False)
    return replace(verdict, kind=Kind.CORRECTS) if Mood.CORRECTS in new.mood else verdict


def compare_with_previous(old: Assertion, new: Assertion) -> Verdict | None:
    """For the speaker's turn just before, which "sorry, I meant Tuesday" need not name."""
    if Mood.TENTATIVE in new.mood:
        return None
    if new.amounts:
        is_changed = any(each.is_new and replaced_by(old, each) for each in new.amounts)
        if not is_changed or not new.topic <= old.topic:
            return None
    elif Mood.CORRECTS not in new.mood or len(new.topic) > MAX_OTHER_TERMS:
        return None
    elif not re.search(
        r"\bi meant (?!to\b)|make that|^(?:it'?s|it is) (?:in|at|on|called) ", new.text
    ):
        denied = re.search(r"\bnot (.+)", new.text)
        if not denied or old.topic.isdisjoint(topic_of(denied[1])):
            return None
    kind = Kind.CORRECTS if Mood.CORRECTS in new.mood else Kind.REPLACES
    return Verdict(kind, Mood.LIMIT not in old.mood, old.span, partial=True)


def may_be_changed_by(old: Assertion, new: Assertion) -> bool:
    """Whether, if the two are near in meaning, the later should be shown with the earlier."""
    is_other = old.topic - new.topic and not (old.amounts and new.amounts)
    is_same_owner = old.owner == new.owner != UNKNOWN
    return bool(is_same_owner and old.is_open and new.is_news and is_other)


def _addition(old: Assertion, new: Assertion) -> Verdict | None:
    shares_setting = any(a.name == b.name for a in old.settings for b in new.settings)
    shared = old.topic & new.topic
    is_alike = 3 * len(shared) >= max(len(old.topic), len(new.topic), 1)
    is_same_habit = old.verb == new.verb and old.verb in ("take", "speak", "play", "own")
    is_state = old.is_state and (new.is_state or new.amounts) and (is_alike or is_same_habit)
    adds = (new.topic - old.topic or new.amounts) and (shares_setting or is_state)
    return Verdict(Kind.ADDS, True, old.span) if adds else None


def _by_setting(old: Assertion, new: Assertion) -> Verdict | None:
    """One attribute has two values: "I live in Cork", and "I moved to Madrid"."""
    pairs = ((a, b) for a in old.settings for b in new.settings if a.name == b.name and a.value)
    for before, after in pairs:
        if _is_same(before, after) or (Mood.PAST in old.mood and not before.in_passing):
            continue
        is_changed, is_new = Mood.CHANGED in new.mood, bool(cues.NEW.search(new.text))
        are_named = before.is_named and after.is_named
        is_doubtful = before.is_doubtful or after.is_doubtful
        is_single = (after.is_single or (are_named and not is_new)) and not is_doubtful
        if not (is_changed or (is_single and are_named and not after.in_passing)):
            continue
        is_alike = after.is_named or not before.is_named or is_new
        if before.name == HOME:
            is_alike = before.is_named and not _is_street_in(before, after)
        certain = is_single and is_changed and is_alike and bool(after.value)
        return Verdict(Kind.REPLACES, certain, _own_span(old, before), before.in_passing)
    return None


def _is_same(before: Setting, after: Setting) -> bool:
    """ "Acme" is "Acme Corp", and "Leith" is in "Mill Road, Leith". "York" is not "New York"."""
    longer, shorter = sorted((before.value, after.value), key=len, reverse=True)
    is_elsewhere = before.name == HOME and not _PLACE_PREFIXES.isdisjoint(longer - shorter)
    return bool(shorter) and shorter <= longer and not (is_elsewhere and len(longer - shorter) == 1)


def _is_street_in(before: Setting, after: Setting) -> bool:
    """A new street address with no town may be in the same one."""
    has_number = [any(term[0].isdigit() for term in each.value) for each in (before, after)]
    return has_number == [False, True] and len(after.value) <= 3


def _own_span(old: Assertion, setting: Setting) -> Span:
    """ "I live in Cork with my dog" has more to say than where."""
    if setting.in_passing:
        return setting.span
    has_more = re.match(r" (?:with|and)\b", old.text[setting.span[1] - old.span[0] :])
    return (old.span[0], setting.span[1]) if has_more else old.span


def _by_ending(old: Assertion, new: Assertion) -> Verdict | None:
    """The later says that something is over: "I quit coffee"."""
    if Mood.NEGATED in old.mood:
        return None
    found = (_ends_setting(old, new, each) or _ends_state(old, new, each) for each in new.ended)
    return max(filter(None, found), key=lambda each: each.certain, default=None)


def _ends_setting(old: Assertion, new: Assertion, ended: Ended) -> Verdict | None:
    for each in old.settings:
        named = ended.terms - each.name - _VERBS_OF_SETTINGS
        is_value = bool(named and each.value) and (named <= each.value or each.value <= named)
        is_whole = ended.terms == each.name and len(new.ended) == 1
        if each.is_single and (is_value or is_whole):
            certain = ended.is_plain or (is_value and each.is_named and named <= each.value)
            return Verdict(Kind.REPLACES, certain, _own_span(old, each), each.in_passing)
    return None


def _ends_state(old: Assertion, new: Assertion, ended: Ended) -> Verdict | None:
    is_scheduled = any(each.value.kind in ("date", "weekday", "time") for each in old.amounts)
    if not (old.is_open or (is_scheduled and Mood.PAST not in old.mood)):
        return None
    ended = ended._replace(terms=ended.terms - _VERBS_OF_SETTINGS or ended.terms)
    classes = {term for name in old.members for term in canonical(name)}
    shared, is_sure = ended.terms & old.topic, ended.is_plain and not _CONDITIONAL.search(new.text)
    if ended.terms <= old.topic or ended.terms <= classes:
        others, most = old.topic - ended.terms, MAX_OTHER_TERMS if old.is_state else 1
        certain = is_sure and len(others) <= most and not (others and _LISTS.search(old.text))
        return Verdict(Kind.REPLACES, certain, old.span, is_vague=bool(old.qualifiers(ended.terms)))
    if not (ended.is_plain and shared) or (old.qualifiers(shared) and ended.terms - shared):
        return None
    # "I stopped drinking the coffee" ends "I love coffee", and "I quit iced coffee" may not.
    is_whole = shared == old.topic and len(ended.terms - shared) == 1
    return Verdict(Kind.REPLACES, is_sure and is_whole and not new.qualifiers(shared), old.span)


def _by_polarity(old: Assertion, new: Assertion) -> Verdict | None:
    """One says yes and the other no: "I don't eat fish", and "I eat fish now"."""
    if not ((old.mood ^ new.mood) & Mood.NEGATED and old.is_state and new.is_state):
        return None
    before, after = old.ended[0].terms if old.ended else old.topic, new.topic
    is_changed = Mood.CHANGED in new.mood or Mood.TASTE in old.mood & new.mood
    is_changed = is_changed or bool(cues.AGAIN.search(new.text))
    is_near = (before <= after or after <= before) and len(before ^ after) <= 2
    if before != after and not (is_changed and is_near):
        return None
    certain = before == after and is_changed and not _CONDITIONAL.search(new.text)
    return Verdict(Kind.REPLACES, certain, old.span)


def _by_class(old: Assertion, new: Assertion) -> Verdict | None:
    """They name two of a kind: "I use Vim", and "I switched to Emacs"."""
    if not (old.is_open and (new.is_state or new.is_news)) or (old.mood | new.mood) & Mood.NEGATED:
        return None
    for name in old.members.keys() & new.members.keys():
        before, after = old.members[name], new.members[name]
        if not {*before.values()}.isdisjoint(after.values()):
            continue
        own = topic_of(" ".join([name, *before, *after]))
        rest = old.topic - own, new.topic - own
        if not old.topic & new.topic and (name in NEEDS_TOPIC or all(rest)):
            continue
        is_changed = Mood.CHANGED in new.mood
        if is_changed or (rest[0] == rest[1] and name != "language"):
            is_plain = (rest[0] <= rest[1] or rest[1] <= rest[0]) and len(rest[0] ^ rest[1]) <= 2
            certain = is_changed and is_plain and len({*before.values()}) == 1
            return Verdict(Kind.REPLACES, certain, old.span, len(rest[0] - rest[1]) > 1)
    return None


def _by_topic(old: Assertion, new: Assertion) -> Verdict | None:
    """The later tells of a change in the same words, and it is not clear to what."""
    shared = old.topic & new.topic
    if not (shared and may_be_changed_by(old, new)):
        return None
    if (
        old.qualifiers(shared)
        and new.qualifiers(shared)
        and len(shared) < 2
        and old.verb != new.verb
    ):
        return None
    is_alike = 3 * len(shared) >= min(len(old.topic), len(new.topic))
    return doubt(old.span) if is_alike else None


_RULES: list[Callable[[Assertion, Assertion], Verdict | None]] = [
    _by_setting,
    by_amount,
    _by_ending,
    _by_polarity,
    _by_class,
    _by_topic,
]


def _lifts_limit(old: Assertion, new: Assertion) -> bool:
    """Only by naming the limit and all that it covers: "I am no longer allergic to eggs"."""
    return bool(cues.LIMIT.search(new.text) and old.topic - _LIMIT_WORDS <= new.topic)
