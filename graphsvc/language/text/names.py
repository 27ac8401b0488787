"""Whether two names can be one person's or one organisation's, and which roles are one."""

from functools import cache

from nicknames import NickNamer

from graphsvc.language.text.lexicon import PETS, TITLES
from graphsvc.language.text.terms import words

_COMPANY_WORDS = frozenset(
    """
    inc corp corporation ltd limited llc plc gmbh co company group holdings labs systems software
    technologies tech insurance health bank partners consulting studios industries
    """.split()
)
_SAME_ROLES = """
    boss manager supervisor, mum mom mother, dad father, roommate flatmate, colleague coworker,
    grandchild grandson granddaughter, dog pup puppy,
    partner boyfriend girlfriend husband wife spouse fiance fiancee
"""
_ONE_ROLE = {role: group[0] for group in map(str.split, _SAME_ROLES.split(",")) for role in group}
# One person may be called by any role of a group.
_COMPATIBLE = dict.fromkeys(PETS, "pet") | dict.fromkeys("kid child son daughter".split(), "child")
_COMPATIBLE |= {"ex": "partner"}


def plain_role(role: str) -> str:
    """ "Boss" is "manager", and "mom" is "mum"."""
    return _ONE_ROLE.get(role, role)


def may_share_roles(one: str, other: str) -> bool:
    first, second = (plain_role(each.removeprefix("former ")) for each in (one, other))
    return _COMPATIBLE.get(first, first) == _COMPATIBLE.get(second, second)


def other_forms(first_name: str) -> set[str]:
    """The nicknames of a first name, and the names that it is short for."""
    return _nicknames().nicknames_of(first_name) | _nicknames().canonicals_of(first_name)


def personal(name: str) -> list[str]:
    return [word for word in words(name) if word not in TITLES]


def may_be_one_person(one: str, other: str) -> bool:
    """ "Liz" may be "Elizabeth Moore", and so may "Dr Moore". "Liz Chen" is not."""
    (short, short_name), (long, _) = sorted(
        ((personal(each), each) for each in (one, other)), key=lambda pair: len(pair[0])
    )
    if not short or (len(short) > 1 and short[-1] != long[-1]):
        return False
    if len(short) == 1 < len(long) and short != words(short_name):
        return short[0] in (long[0], long[-1])
    clipped, whole = sorted((short[0], long[0]), key=len)
    is_nickname = len(clipped) < len(whole) and clipped in _nicknames().nicknames_of(whole)
    return clipped == whole or is_nickname


def may_be_one_company(one: str, other: str) -> bool:
    """ "Acme" is "Acme Corp", but "Acme Health" is not "Acme Bank"."""
    short, long = sorted(map(words, (one, other)), key=len)
    return bool(short) and long[: len(short)] == short and set(long[len(short) :]) <= _COMPANY_WORDS


@cache
def _nicknames() -> NickNamer:
    return NickNamer()
