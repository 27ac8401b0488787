"""Splits lower-case prose into clauses, and says whom each is about."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from graphsvc.language.changes.cues import FIRST_PERSON, LIMIT
from graphsvc.language.changes.vocabulary import canonical
from graphsvc.language.text.lexicon import PARENTS, ROLES, STOP_WORDS
from graphsvc.language.text.segments import Span
from graphsvc.language.text.terms import words

MAX_CLAUSE_CHARS = 300
# The owner of a clause about "he" or "she", where the text has named no one.
UNKNOWN = "?"

_SENTENCE = re.compile(r"\S(?:[^\n.!?]|(?<=\b(?:dr|mr|ms|st))\.|[.!?]+(?=[^\s.!?]))*[.!?]*")
_SUBJECT = r"(?:i|im|ive|we|my|our|he|hes|she|shes|they|it|its|the|there|can|could|now)\b"
_BREAK = re.compile(
    r"[,;]\s+(?!20\d\d\b)|\s[-–—]+\s|—|\s(?=(?:but|because|although|though|which|whereas"
    r"|btw \w)\s?\b|(?:and|so|since|as(?! my| our| the)|plus|considering|given)"
    rf"(?: that)? {_SUBJECT}|so no more|by the way \w|and (?:now |then |just )?(?:\w+ed|got|took"
    r"|bought|sold|quit|am|have|work|live|love|hate)\b)"
)
_LEAD = re.compile(
    r"(?:(?:and|but|so|because|since|as(?! of)|though|oh|ok|okay|well|btw|fyi|also|plus|anyway|hey"
    r"|hi|um|yeah|actually|honestly|sadly|unfortunately|finally|sorry|oops|wait|correction"
    r"|(?:big |good |quick )?(?:news|update(?=\W\s))|heads up|note(?: that|(?=:))"
    r"|remember(?: that)?|just so you know|guess what|turns out|by the way|given(?: that)?"
    r"|considering(?= i| we| my))\b\W*)*"
)
# A fragment that only adds detail to the clause before it.
_DETAIL = re.compile(
    r"(?:like|mostly|mainly|usually|about|around|roughly|especially|every|twice|once|for|near|at|on"
    r"|in|up from|down from|not|an?|dr|mrs?|ms|\d\S*)\b(?!.*\b(?:i|im|my|is|are)\b)"
)
_OPEN_ENDED = re.compile(r"\b(?:address|live in|moved to|new \w+$|someone(?: new)?$)")
_SOMEONE = re.compile(
    rf"(?:my|our|the) (?:\w+ )??(?:{'|'.join(sorted(ROLES))})s?\b|(?:{PARENTS})\b"
    r"|(?:my|our|the) \w+(?='s )"
)
_PRONOUN = re.compile(r"(?:he|hes|his|she|shes|her|their|you|your)\b")
_ACTS_ON_ME = re.compile(r"\b(?:me|my|our|us)\b")
_NAMES = re.compile(r"(?: is|'s name is|:)(?: now| called)? (\w+)")


class Referent(NamedTuple):
    """An entity that the text mentions. `key` is the same under each of its names."""

    key: str
    type: str


class Clause(NamedTuple):
    """`span` leaves out words such as "so" and "by the way", which begin at `opening`."""

    span: Span
    opening: int
    sentence: Span


def clauses_in(text: str) -> Iterator[Clause]:
    for sentence in _SENTENCE.finditer(text):
        spans: list[Span] = []
        breaks = [each.span() for each in _BREAK.finditer(text, *sentence.span())]
        edges = [sentence.start(), *(at for each in breaks for at in each), sentence.end()]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if spans and _carries_on(text, spans[-1], (start, end)):
                start = spans.pop()[0]
            spans.append((start, end))
        for start, end in spans:
            lead = _LEAD.match(text, start, end)
            if lead and lead.end() < end <= start + MAX_CLAUSE_CHARS:
                yield Clause((lead.end(), end), start, sentence.span())


def subject_of(clause: str, referents: Mapping[str, Referent]) -> str:
    """The name or role that the clause opens with, if any."""
    people = (name for name, each in referents.items() if each.type in ("PERSON", "NAME"))
    names = [n for n in people if clause.startswith(n) and not clause[len(n) :][:1].isalnum()]
    role = _SOMEONE.match(clause)
    return max([*names, role[0] if role else ""], key=len)


def owner_of(
    clause: str, referents: Mapping[str, Referent], earlier: str | None, *, opens: bool
) -> str | None:
    """None is the speaker, or no one. "My doctor raised my dose" is about the speaker."""
    subject = subject_of(clause, referents)
    known = referents.get(subject) or referents.get(f"my {subject}")
    rest = clause[len(subject) :]
    if subject and (not known or known.type == "PERSON"):
        naming = _NAMES.match(rest) if _SOMEONE.match(clause) else None
        is_naming = naming and any(naming[1] in name.split() for name in referents)
        # In "Kwame is my manager", the name is the value.
        if is_naming or _ACTS_ON_ME.search(rest) or "'s " in rest[1:] or rest.startswith(" and i"):
            return None
        return known.key if known else " ".join(canonical(subject))
    if _PRONOUN.match(clause) and not _ACTS_ON_ME.search(clause):
        return earlier or UNKNOWN
    return None if opens or FIRST_PERSON.search(clause) else earlier


def _carries_on(text: str, earlier: Span, span: Span) -> bool:
    """As a detail does, or the rest of an address or a name: "Portland, Oregon"."""
    following = text[slice(*span)]
    if _LEAD.fullmatch(text, *earlier) or LIMIT.search(following):
        return False
    if re.match(r"and (?:i|me) (?:have |just )?(?:broke|split|separated|divorced|got)", following):
        return True
    said = words(following.removeprefix("his name is").removeprefix("her name is"))
    is_name = text[earlier[1]] == "," and len(said) <= 3 and STOP_WORDS.isdisjoint(said)
    return bool(_DETAIL.match(following) or (is_name and _OPEN_ENDED.search(text[slice(*earlier)])))
