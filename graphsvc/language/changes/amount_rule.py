"""The rule for one thing that has been given two prices, days or numbers."""

import re
from dataclasses import dataclass, replace

from propcache import cached_property

from graphsvc.language.changes.amounts import Amount
from graphsvc.language.changes.assertions import Assertion
from graphsvc.language.changes.cues import Mood
from graphsvc.language.changes.verdict import Kind, Verdict, doubt
from graphsvc.language.changes.vocabulary import MAX_OTHER_TERMS, Terms, topic_of

# Two clauses of no more terms than this need to share only half of them.
BRIEF_TOPIC = 4

_BOUND = re.compile(r"\b(?:under|at least|at most|goal|aim\w*|target)\b")
_CONTACT_WORDS = topic_of("phone number email mail address reach contact call text")


def by_amount(old: Assertion, new: Assertion) -> Verdict | None:
    changed = [each for each in new.amounts if replaced_by(old, each)]
    if not changed or (old.mood ^ new.mood) & Mood.NEGATED:
        return None
    return _Pair(old, new, changed).verdict()


def by_amount_of_someone(old: Assertion, new: Assertion) -> Verdict | None:
    """ "Leo's lesson is on Monday", and "I moved Leo's lesson to Friday"."""
    if old.subject and not new.owner and old.subject <= new.topic:
        return by_amount(replace(old, topic=old.topic | old.subject), new)
    if new.subject and not old.owner and new.subject <= old.topic:
        return by_amount(old, replace(new, topic=new.topic | new.subject))
    return None


def replaced_by(old: Assertion, new: Amount) -> list[Amount]:
    """The old amounts whose place it could take. There are none if one of them is the same."""
    alike = [each for each in old.amounts if _are_alike(each, new)]
    return [] if any(each.value.equals(new.value) for each in alike) else alike


def _are_alike(one: Amount, other: Amount) -> bool:
    """ "8 chairs" is like neither "9 tables" nor "$50"."""
    if one.unit and other.unit:
        return bool(one.unit & other.unit)
    is_other_kind = one.value.kind != other.value.kind and (one.unit or other.unit)
    return one.value.is_like(other.value) and not is_other_kind


@dataclass(frozen=True)
class _Pair:
    """`changed` are the new amounts that could each take the place of an old one."""

    old: Assertion
    new: Assertion
    changed: list[Amount]

    def verdict(self) -> Verdict | None:
        if not (self._shared or self._is_own_contact):
            return None
        if not any(each.is_new for each in self.changed):
            return doubt(self.old.span) if self._is_restated else None
        if not (self._names_former or self._is_related):
            return None
        only_old, only_new = self._qualifiers
        if only_old and only_new and not self._names_former and len(self._shared) < 2:
            # "The tender closes" and "the tender deadline" open alike, unlike two kinds of port.
            opens_both = all(each.first_term in self._shared for each in (self.old, self.new))
            return doubt(self.old.span) if opens_both else None
        certain = self._is_same_thing or (self._names_former and not (only_old and only_new))
        certain = certain and not self._may_differ_in_sense
        is_vague = bool(only_old) and not self._names_former
        return Verdict(Kind.REPLACES, certain, self.old.span, self._is_partial, is_vague)

    @cached_property
    def _ignored(self) -> Terms:
        """A phone number or an email address says by its form what it is."""
        return _CONTACT_WORDS if self.changed[0].value.kind in ("phone", "email") else frozenset()

    @cached_property
    def _topics(self) -> tuple[Terms, Terms]:
        return self.old.topic - self._ignored, self.new.topic - self._ignored

    @cached_property
    def _shared(self) -> Terms:
        return self._topics[0] & self._topics[1]

    @cached_property
    def _sizes(self) -> tuple[int, int, int]:
        """Of what is shared, of the shorter topic and of the longer."""
        least, most = sorted(map(len, self._topics))
        return len(self._shared), least, most

    @cached_property
    def _qualifiers(self) -> tuple[Terms, Terms]:
        """Those that only the old has, and those that only the new has."""
        old, new = (each.qualifiers(self._shared) - self._ignored for each in (self.old, self.new))
        return old - self.new.topic, new - self.old.topic

    @cached_property
    def _names_former(self) -> bool:
        return any(a.equals(b.value) for a in self.new.former for b in self.old.amounts)

    @cached_property
    def _is_same_kind(self) -> bool:
        return any(a.value.kind == b.value.kind for a in self.changed for b in self.old.amounts)

    @property
    def _is_own_contact(self) -> bool:
        before, after = self._topics
        may_say_more = self.changed[0].is_new and Mood.FIRST_PERSON in self.new.mood
        return bool(self._ignored) and not before and len(after) <= may_say_more

    @property
    def _is_restated(self) -> bool:
        """It says the same with another value, and not that there has been a change."""
        shared, least, most = self._sizes
        is_alike = shared == most or (
            shared == least >= max(2, most - 2) and not all(self._qualifiers)
        )
        is_present = not (self.old.mood | self.new.mood) & (Mood.PAST | Mood.TENTATIVE)
        is_list = max(len(self.old.amounts), len(self.new.amounts)) > 2
        return is_alike and self._is_same_kind and is_present and not is_list

    @property
    def _is_related(self) -> bool:
        shared, least, most = self._sizes
        is_within = shared == least and (least > 1 or self.changed[0].value.kind != "number")
        is_brief = 2 * shared >= least and most <= BRIEF_TOPIC
        return is_within or is_brief or (shared >= 2 and self._is_same_kind)

    @property
    def _is_same_thing(self) -> bool:
        (shared, least, most), (only_old, only_new) = self._sizes, self._qualifiers
        is_covered = shared == least or (2 * shared >= least and not only_old)
        is_all = most - shared <= (MAX_OTHER_TERMS if self._is_same_kind else 1)
        # "The abstract is due" and "the paper is due" share all but what they are about.
        before, after = self._topics
        has_subject = self.old.first_term in after | self._ignored or after <= before
        return (
            is_covered
            and is_all
            and has_subject
            and not only_new
            and Mood.PAST not in self.old.mood
        )

    @property
    def _may_differ_in_sense(self) -> bool:
        """A goal is not its progress, and a clause that opens with "which" lacks its subject."""
        is_bound = [bool(_BOUND.search(each.text)) for each in (self.old, self.new)]
        is_relative = any(each.text.startswith("which ") for each in (self.old, self.new))
        return is_bound == [True, False] or (is_relative and len(self._shared) < 2)

    @property
    def _is_partial(self) -> bool:
        (before, after), values = self._topics, [each.value for each in self.new.amounts]
        replaced = {each for amount in self.changed for each in replaced_by(self.old, amount)}
        others = (each.value for each in self.old.amounts if each not in replaced)
        has_more = len(replaced) > len(self.changed) or any(
            not any(map(each.equals, values)) for each in others
        )
        return has_more or len(before - after) > 1 or bool(self._qualifiers[0])
