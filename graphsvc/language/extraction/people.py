"""Reads what the people in a text are to its speaker, and their other names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphsvc.language.extraction.results import Claim, Name
from graphsvc.language.text.lexicon import PARENTS, ROLES

_ROLE = rf"(?P<role>(?i:{'|'.join(sorted(ROLES, key=len, reverse=True))}))(?![\w-])"
_MODIFIER = (
    r"(?:(?P<former>ex|former|old|late|previous)|(?P<new>new)|best|close|good|older|younger|little"
    r"|big|baby|twin|eldest|oldest|youngest|line|family|dear|lovely|childhood|\d+-year-old)[ -]"
)
_OWN = rf"\b(?i:my|our) (?:{_MODIFIER}){{0,2}}"
_MINE = _OWN + _ROLE
_ANY_ROLE = re.compile(rf"(?:{_OWN}|(?<![\w'’] )\b(?=(?i:{PARENTS})\b)){_ROLE}")
_BEFORE_NAME = [
    re.compile(pattern)
    for pattern in (
        rf"{_MINE}(?:,|:| is(?: now| called| named)?|['’]?s name is| named| called)? \(?$",
        rf"\b(?:I|[Ww]e)(?: have| adopted| got|['’]ve got) an? (?:{_MODIFIER})?(?:\w+ )?{_ROLE}"
        r",? (?:named|called) $",
    )
]
_AFTER_NAME = re.compile(rf"(?:,| is(?: now)?|, who is| \() ?{_MINE}(?!['’]s| is\b| [A-Z])")
_NEW_PARTNER = re.compile(r"\b(?:dating|going out with|seeing someone,? (?:\w+ name is|called)) $")
_PARTED = re.compile(r" and I (?:have |just |got )*(?:broke up|split up|divorced|separated)")
_PARTED_FROM = re.compile(r"\b(?:broke up with|split up with|divorced) $")
_ALSO_CALLED = re.compile(
    r",? (?:\((?:aka |or )?(?=\w+\))|aka |a\.k\.a\. |(?:also |better )?known as |(?:who |but )?"
    r"(?:s?he )?goes by |or (?=\w+ (?:for short|to ))|is short for |(?:\W{0,2}(?:but|and) )?"
    r"(?:I|we|everyone|everybody) (?:all |just )?calls? (?:her|him) )[\"“']?$"
)
_HE_OR_SHE = re.compile(r"\b(?:(?i:s?he) goes by|calls? (?:her|him)|nickname is) [\"“']?$")
_LISTED = re.compile(r",? (?:and|&) ")


def with_roles(text: str, names: Sequence[Name], speaker: str) -> tuple[list[Name], list[Claim]]:
    """The names with their roles and aliases, then those known by a role alone; and the ties."""
    me, people = Name(speaker, "PERSON"), {each.text: each for each in names}
    claims, last, last_end = [], None, 0
    for name, start, end in _occurrences(text, names):
        before = text[max(0, start - 80) : start]
        is_alias = _ALSO_CALLED.match(text[last_end:start]) or _HE_OR_SHE.search(before)
        if last and last != name and is_alias and name in people and people[last].type == "PERSON":
            del people[name]
            people[last] = replace(people[last], aliases=(*people[last].aliases, name))
        if name not in people:
            continue
        last, last_end = name, end
        tie = next(filter(None, (each.search(before) for each in _BEFORE_NAME)), None)
        # In "my wife, Ada and I" the name may be a third person.
        tie = None if tie and tie[0].endswith(", ") and _LISTED.match(text, end) else tie
        if match := tie or _AFTER_NAME.match(text, end):
            role = _role(match)
            span = (start - len(match[0]), end) if tie else (start, match.end())
            people[name] = replace(
                people[name], type="PERSON", role=role, is_new=bool(match["new"])
            )
            if not match["former"]:
                claims.append(Claim(me, f"has {match['role'].lower()}", people[name], *span))
        elif people[name].type == "PERSON" and (
            _PARTED.match(text, end) or _PARTED_FROM.search(before)
        ):
            people[name] = replace(people[name], role="ex")
        elif dating := _NEW_PARTNER.search(before):
            people[name] = replace(people[name], type="PERSON", role="partner", is_new=True)
            claims.append(Claim(me, "has partner", people[name], start - len(dating[0]), end))
    given = {each.role for each in people.values()}
    roles = {_role(m): m for m in _ANY_ROLE.finditer(text) if _role(m) not in given}
    unnamed = [
        Name(f"{speaker}'s {role}", "PERSON", role, is_unnamed=True, is_new=bool(match["new"]))
        for role, match in roles.items()
    ]
    return [*people.values(), *unnamed], claims


def _role(match: re.Match[str]) -> str:
    role, former = match["role"].lower(), match["former"]
    is_partner = role in ("boyfriend", "girlfriend", "husband", "wife", "partner")
    if former and is_partner:
        return "ex"
    return f"former {role}" if former and role != "friend" and former != "late" else role


def _occurrences(text: str, names: Sequence[Name]) -> Iterator[tuple[str, int, int]]:
    if names:
        longest = sorted((each.text for each in names), key=len, reverse=True)
        for match in re.finditer(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest))})(?!\w)", text):
            yield match[0], match.start(), match.end()
