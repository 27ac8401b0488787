"""Reads which of a clause's values hold, and which it says that something was changed to."""

import re
from typing import NamedTuple

from graphsvc.language.changes import cues
from graphsvc.language.changes.cues import Mood
from graphsvc.language.changes.values import CALENDAR, Value, values_in
from graphsvc.language.changes.vocabulary import SHORT_TOPIC, Terms, topic_of

_FORMER = re.compile(r"\b(?:from|was|not|instead of|rather than)(?: the| on| at)? $")
_ASIDE = re.compile(r"\b(?:last|since|as of|starting|effective)(?: the| on| in)? $")
_BEFORE_NEW_VALUE = re.compile(r"\b(?:to|till|until|for|now|reached|turned)(?: [\w']+){0,3} $")


class Amount(NamedTuple):
    """A value, the noun that it counts, and whether the clause says it was changed to this."""

    value: Value
    unit: Terms
    is_new: bool


def held_and_former(clause: str) -> tuple[list[Value], list[Value]]:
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


def amount_of(value: Value, clause: str, blanked: str, mood: Mood, has_former: bool) -> Amount:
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
