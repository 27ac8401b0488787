"""Finds the names that were typed in lower case, and capitalises them for the parser."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphsvc.language.extraction.dictionaries import (
    COUNTRY,
    NEVER_A_NAME,
    is_common,
    is_first_name,
    is_only_a_noun,
    population,
)
from graphsvc.language.text.lexicon import PETS, ROLES
from graphsvc.language.text.segments import Span

# A town of this size is taken for one even with no preposition before it.
CITY = 300_000
TOWN = 50_000

_WORD = r"[^\W\d_]{2,}(?:-[^\W\d_]+)?(?![\w@/(]|[.-]\w)"
_ROLE = "|".join(sorted(ROLES))
_CALLED = re.compile(
    rf"\b(?:name(?: is|['’]?s)|named|call me|goes by|(?:{_ROLE})(?: is|['’]?s)? called"
    rf"|(?P<title>dr|mr|mrs|ms|prof)\.?) (?P<name>{_WORD})",
    re.IGNORECASE,
)
_BY_ROLE = re.compile(
    rf"\b(?:my|our|his|her|their|new) (?:\w+ )??(?P<role>{_ROLE})(?P<is>,| is(?: now)?)? "
    rf"(?=(?P<name>{_WORD}))",
    re.IGNORECASE,
)
_IS_ROLE = re.compile(
    rf"(?<![\w'’])(?P<name>{_WORD}) is (?:now )?(?:my|our) (?:\w+ )?(?:{_ROLE})\b"
)
_COMPANION = re.compile(
    rf"(?<![\w'’])(?P<name>{_WORD})(?= and (?:i|me)\b)"
    rf"|\b(?:with|told|asked|texted|met|married|dating|seeing|i['’]?m) (?P<after>{_WORD})"
)
_EMPLOYER = re.compile(
    r"\b(?:work(?:s|ed|ing)? (?:at|for)|(?:job|role|notice|start(?:ed|ing)|interview|day|\w+(?:er"
    r"|ist"
    r"|yst|ant|urse)) at|(?:recruiter|offer|resigned) from|joined|hired by|bank with) "
    rf"(?P<name>{_WORD}(?: {_WORD}){{0,2}})"
)
_NO_EMPLOYER = frozenset(
    """
    home work school college university church lunch dinner breakfast noon midnight dawn sea war
    risk heart length pace scale rest least first last times hand half part full government
    hospital camp practice startup runtime build checkout login line port page level step gym
    """.split()
)
_FOR_A_PET = frozenset(
    "food bed walker sitter insurance hair park bowl lead leash collar toy training litter flap "
    "trainer groomer treat allergy care bill person breed photo problem tree door".split()
)
_PLACE = re.compile(
    r"(?:\b(?P<home>(?:liv(?:e|es|ing)|based) in|(?:mov(?:ed|ing)|relocated) to|back from)\s"
    r"|\b(?P<near>in|to|from|at|near|around|visit(?:ed|ing)?)\s|(?<![\w'’@/.-]))"
    rf"(?=(?P<name>{_WORD}(?: {_WORD}){{0,2}}))"
)
_IN_ADDRESS = re.compile(rf"\baddress is [^,\n]{{1,60}}, (?P<name>{_WORD})")
_ANY_WORD = re.compile(rf"(?<![\w'’@/.-]){_WORD}")
_NEXT_WORD = re.compile(rf" ({_WORD})")
_CAPITALISES = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_PRONOUN = re.compile(r"(?<![\w'’/.-])i(?=['’](?:m|ve|d|ll)\b|(?:m|ve)? [a-z])")


class Found(NamedTuple):
    span: Span
    type: str


def truecase(text: str) -> tuple[str, list[Found]]:
    """The text at the same length, and the names that this has capitalised."""
    found: list[Found] = []
    # Whoever capitalises other names would have capitalised these.
    guesses = [] if _CAPITALISES.search(text) else [_employers, _places, _first_names]
    taken: set[int] = set()
    for each in (each for finder in (_by_introduction, *guesses) for each in finder(text)):
        if text[slice(*each.span)].islower() and taken.isdisjoint(range(*each.span)):
            found.append(each)
            taken.update(range(*each.span))
    letters = list(_PRONOUN.sub("I", text))
    for (start, end), _ in found:
        if len(titled := text[start:end].title()) == end - start:
            letters[start:end] = titled
    return "".join(letters), found


def _by_introduction(text: str) -> Iterator[Found]:
    for match in _CALLED.finditer(text):
        word = match["name"]
        is_explicit = "name" in match[0] and not match[0].startswith("named")
        if _may_be_a_name(word) or (
            word not in NEVER_A_NAME
            and is_only_a_noun(word)
            and (is_explicit or not match["title"])
            and _ends_phrase(text, match.end())
        ):
            yield _person(text, match.span("name"))
    for match in _BY_ROLE.finditer(text):
        word = match["name"]
        is_pet = match["role"].lower() in PETS and not match["is"] and word not in _FOR_A_PET
        is_pet = is_pet and word not in NEVER_A_NAME and is_only_a_noun(word)
        if _may_be_a_name(word) or (is_pet and _ends_phrase(text, match.end("name"))):
            yield _person(text, match.span("name"))
    for match in _IS_ROLE.finditer(text):
        if _may_be_a_name(match["name"]):
            yield Found(match.span("name"), "PERSON")


def _may_be_a_name(word: str) -> bool:
    if word in NEVER_A_NAME or word in _FOR_A_PET:
        return False
    is_misspelt = word.endswith(("ing", "ed", "ly", "iac"))
    return is_first_name(word) or not (is_common(word) or is_misspelt)


def _ends_phrase(text: str, at: int) -> bool:
    following = _NEXT_WORD.match(text, at)
    return not following or not is_only_a_noun(following[1]) or following[1] in NEVER_A_NAME


def _person(text: str, span: Span) -> Found:
    """With the surname, if one follows."""
    following = _NEXT_WORD.match(text, span[1])
    has_surname = following and _may_be_a_name(following[1]) and not is_common(following[1])
    return Found((span[0], following.end() if following and has_surname else span[1]), "PERSON")


def _first_names(text: str) -> Iterator[Found]:
    for match in _ANY_WORD.finditer(text):
        if len(word := match[0]) > 2 and is_first_name(word) and not is_common(word):
            yield _person(text, match.span())
    for match in _COMPANION.finditer(text):
        group = "name" if match["name"] else "after"
        is_name = is_first_name(match[group]) and _may_be_a_name(match[group])
        if is_name and _ends_phrase(text, match.end(group)):
            yield Found(match.span(group), "PERSON")


def _employers(text: str) -> Iterator[Found]:
    for match in _EMPLOYER.finditer(text):
        start = end = match.start("name")
        for word in match["name"].split(" "):
            is_ordinary = is_common(word) and not is_only_a_noun(word)
            if word in NEVER_A_NAME or word in _NO_EMPLOYER or is_ordinary:
                break
            end += len(word) + (end > start)
        if end > start:
            yield Found((start, end), "ORG")


def _places(text: str) -> Iterator[Found]:
    for match in _IN_ADDRESS.finditer(text):
        if not is_common(match["name"]):
            yield Found(match.span("name"), "GPE")
    for match in _PLACE.finditer(text):
        said, start = match["name"].split(" "), match.start("name")
        for name in (" ".join(said[:count]) for count in range(len(said), 0, -1)):
            size, is_word = population(name), " " not in name and is_common(name)
            if name in NEVER_A_NAME or name in _NO_EMPLOYER:
                continue
            if match["home"]:
                is_place = size or not (is_word or " " in name)
            elif match["near"]:
                is_person = is_first_name(name) and size < CITY
                is_place = size == COUNTRY or (size and not (is_word or is_person))
            else:
                is_place = size >= CITY and not (is_word or is_first_name(name) or len(name) < 4)
            if is_place:
                # A team can also move to a new tool, and some tools share a small town's name.
                is_team = text.endswith(("we ", "we've "), 0, match.start())
                has_moved = (match["home"] or "").startswith("mov")
                is_sure = not has_moved or size >= (TOWN if is_team else 1)
                yield Found((start, start + len(name)), "GPE" if is_sure else "NAME")
                break
