"""The parts of a message that need no model: its terms, and the people and dates that it names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from graphsvc.language.text.dates import Period, absolute_dates, relative_dates
from graphsvc.language.text.lexicon import ROLES, STOP_WORDS
from graphsvc.language.text.names import plain_role
from graphsvc.language.text.terms import fold, index_terms, words

# Lucene refuses more than 1,024 clauses, and a longer question gains nothing from more terms.
MAX_TERMS = 64
MAX_PERIODS = 10
# A long message's question is at one of its ends.
MAX_CHARS = 4_000

# A ticket, an error code or an order number: digits that are joined to letters, or many of them.
_IDENTIFIER = re.compile(r"\b[A-Za-z]+[-_]?\d{3,}\w*|#\d{3,}|\b\d{5,}\b")
# Which day a date means can depend on the tense.
_PAST = re.compile(r"\b(?:did|was|were|had|said|told|\w{3,}ed)\b", re.IGNORECASE)
_LOOKS_AHEAD = re.compile(r"\b(?:coming up|upcoming|this coming)\b", re.IGNORECASE)


class Person(NamedTuple):
    """Someone whom a question may name. `tied` are the names of their sister, boss and so on."""

    name: str
    speaks: bool
    tied: list[str]
    aliases: Sequence[str] = ()


@dataclass(frozen=True)
class Question:
    text: str
    # People say "I" of themselves, so a speaker's name is embedded as "I".
    embedded: str
    terms: list[str]
    # Other names of the people asked about, and the terms of a follow-up's last turns.
    borrowed: list[str]
    identifiers: list[str]
    speakers: list[str]
    periods: list[Period]
    last_turns: Sequence[str]
    # Whether the graph had a name for a role that it gives, which is then embedded with it.
    resolves_role: bool = False


def ends_of(text: str) -> str:
    half = MAX_CHARS // 2
    return text if len(text) <= MAX_CHARS else f"{text[:half]} {text[-half:]}"


def lookup(text: str, keys: Sequence[str]) -> dict[str, Any]:
    """The parameters of search.named. No term has a quote or backslash to escape."""
    asked = {plain_role(word) for word in words(text) if word in ROLES}
    roles = [f"has {role}" for role in sorted(ROLES) if plain_role(role) in asked]
    terms = _both_ends(list(dict.fromkeys([*index_terms(text), *["user"] * bool(roles)])))
    either = " ".join(f'"{term}"' for term in terms)
    query = f"+scopeKey:({' '.join(keys)}) +(terms:({either}) firstWord:({either}))"
    return {"entityQueries": [query] * bool(terms), "roles": roles, "folded": fold(text)}


def people_in(text: str, people: Iterable[Person]) -> list[Person]:
    """Those who make a difference to how the text is read."""
    named = (each._replace(aliases=()) if each.speaks else each for each in people)
    return sorted(e for e in named if e.tied or _other_names(text, e) or _speaks_in(text, e))


def _speaks_in(text: str, person: Person) -> bool:
    return person.speaks and bool(_name_pattern(person.name).search(text))


def _other_names(text: str, person: Person) -> list[str]:
    """Those of someone whom the text calls by one of their names."""
    names = [each for each in (person.name, *person.aliases) if ROLES.isdisjoint(words(each)[1:])]
    said = set(words(text))
    used = [each for each in names if said.issuperset(words(each))]
    return [each for each in names if not said.issuperset(words(each)[:1])] if used else []


def parse_question(
    text: str, people: Sequence[Person], today: date, last_turns: Sequence[str] = ()
) -> Question:
    asked = index_terms(text)
    embedded, speakers = in_first_person(text, people)
    names = {term for speaker in speakers for term in index_terms(speaker)}

    # One hop: "my sister" is asked about under her name.
    tied = [term for person in people for name in person.tied for term in index_terms(name)]
    roles = index_terms(" ".join(ROLES.intersection(words(text)))) if tied else []
    replaced = roles if len(roles) == 1 else []
    terms = [term for term in asked if term not in names and term not in replaced] + tied

    related = [*replaced]
    related += [
        t for each in people for name in _other_names(text, each) for t in index_terms(name)
    ]
    related += [term for turn in last_turns for term in index_terms(turn)]
    borrowed = [term for term in related if term not in terms]
    identifiers = index_terms(" ".join(_IDENTIFIER.findall(text)))
    return Question(
        text=text,
        embedded=" ".join([embedded, *(name for each in people for name in each.tied)]),
        terms=_both_ends(list(dict.fromkeys(terms))),
        borrowed=_both_ends(list(dict.fromkeys(borrowed))),
        identifiers=[term for term in identifiers if any(map(str.isdigit, term))],
        speakers=speakers[:8],
        periods=_periods(text, today),
        last_turns=last_turns,
        resolves_role=bool(tied),
    )


def in_first_person(text: str, people: Sequence[Person]) -> tuple[str, list[str]]:
    """The text with each speaker's name as "I", and those speakers in the order named."""
    rewritten = text
    places: dict[str, int] = {}
    for person in people:
        if person.speaks and (match := (name := _name_pattern(person.name)).search(text)):
            places[person.name] = match.start()
            rewritten = name.sub(lambda found: "my" if found[1] else "I", rewritten)
    return rewritten, sorted(places, key=places.__getitem__)


@lru_cache(maxsize=1024)
def _name_pattern(name: str) -> "regex.Pattern[str]":
    """The name or its first word, with any "'s". "Will" counts only with its capital."""
    forms = dict.fromkeys([name, name.split()[0]])
    either = "|".join(
        regex.escape(form) if form.lower() in STOP_WORDS else f"(?i:{regex.escape(form)})"
        for form in forms
    )
    return regex.compile(rf"(?<!\w)(?:{either})(['’]s)?(?!\w)")


def _periods(text: str, today: date) -> list[Period]:
    """ "What shall I cook today?" is not about what was said today; "What did I cook" is."""
    relative = [
        mention.period
        for mention in relative_dates(text, today)
        if mention.period.last < today or (mention.period.first <= today and _PAST.search(text))
    ]
    # "What is coming up in March?" is not about what was said last March.
    looks_ahead = _LOOKS_AHEAD.search(text) and not _PAST.search(text)
    return [*relative, *(() if looks_ahead else absolute_dates(text, today))][:MAX_PERIODS]


def _both_ends(terms: list[str]) -> list[str]:
    half = MAX_TERMS // 2
    return terms if len(terms) <= MAX_TERMS else terms[:half] + terms[-half:]
