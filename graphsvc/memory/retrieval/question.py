"""Query understanding with no model: a question's terms, people, dates and type of answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from graphsvc.language.extraction.traits import Trait
from graphsvc.language.text.dates import Period, absolute_dates, relative_dates
from graphsvc.language.text.lexicon import ROLES, STOP_WORDS
from graphsvc.language.text.terms import fold, index_terms, words

# Lucene refuses more than 1,024 clauses, and a longer question gains nothing from more terms.
MAX_TERMS = 64
MAX_PERIODS = 10
# A long message's question is at one of its ends.
MAX_CHARS = 4_000

_WANTS_TIME = re.compile(
    r"^\W*(?:when|since when|how long"
    r"|(?:in |on |at )?(?:what|which) (?:year|month|week|day|date|time))\b",
    re.IGNORECASE,
)
_WANTS_NAME = re.compile(
    r"\b(?:where|who|whom|which|names?|named|called|titles?|cit(?:y|ies)|countr(?:y|ies)|places?)\b",
    re.IGNORECASE,
)
_PAST = re.compile(r"\b(?:did|was|were|had|said|told|\w{3,}ed)\b", re.IGNORECASE)
_HISTORY = re.compile(
    r"\b(?:before|previous(?:ly)?|former(?:ly)?|used? to|earlier|originally|first|old|ever|past"
    r"|history|ha(?:s|ve) \w+ (?:lived|worked)|when (?:did|was))\b",
    re.IGNORECASE,
)
_ASKS_ASSISTANT = re.compile(
    r"\b(?:did you|you (?:said|told|recommended|suggested|mentioned|gave|wrote))\b", re.IGNORECASE
)
_PERSONAL = re.compile(r"\b(?:i|me|my|mine|we|us|our|user|he|his|she|her)\b", re.IGNORECASE)
_OVERVIEW = re.compile(
    r"\b(?:summar\w+|recap|overview|so far|catch me up"
    r"|we (?:discuss|talk|cover|le(?:ave|ft))\w*)\b",
    re.IGNORECASE,
)
# People say where they live by mentioning a move, which the embedder finds barely related.
_ASKS_HOME = re.compile(r"\bwhere\b.{0,60}\b(?:lives?|living|based)\b", re.IGNORECASE)
_ASKS_SELF = re.compile(r"\b(?:i|my)\b", re.IGNORECASE)


class Person(NamedTuple):
    """Someone whom a question may name. `tied` are the names of their sister, boss and so on."""

    name: str
    speaks: bool
    tied: list[str]


@dataclass(frozen=True)
class Question:
    text: str
    # People say "I" of themselves, so a speaker's name is embedded as "I".
    embedded: str
    terms: list[str]
    speakers: list[str]
    role: str | None
    periods: list[Period]
    wants: Trait
    about_the_past: bool
    personal: bool
    wants_overview: bool


def ends_of(text: str) -> str:
    half = MAX_CHARS // 2
    return text if len(text) <= MAX_CHARS else f"{text[:half]} {text[-half:]}"


def lookup(text: str) -> dict[str, Any]:
    """The parameters of search.named."""
    spelled = words(text)
    roles = [f"has {word}" for word in dict.fromkeys(spelled) if word in ROLES]
    first_words = dict.fromkeys([*index_terms(text), *["user"] * bool(roles)])
    return {"words": _both_ends(list(first_words)), "roles": roles, "folded": fold(text)}


def parse_question(text: str, people: Sequence[Person], today: date) -> Question:
    asked = index_terms(text)
    embedded, speakers = _in_first_person(text, people)
    names = {term for speaker in speakers for term in index_terms(speaker)}

    # One hop: "my sister" is also asked about under her name.
    tied = [term for person in people for name in person.tied for term in index_terms(name)]
    terms = [term for term in asked if term not in names] + tied

    terms += index_terms("moved") if _ASKS_HOME.search(text) else []
    periods = _periods(text, today)
    wants = (
        Trait.SAYS_WHEN
        if _WANTS_TIME.search(text)
        else Trait.SAYS_NAME
        if _WANTS_NAME.search(text)
        else Trait(0)
    )
    role = (
        "assistant" if _ASKS_ASSISTANT.search(text) else "user" if _ASKS_SELF.search(text) else None
    )
    return Question(
        text=text,
        embedded=embedded,
        terms=_both_ends(list(dict.fromkeys(terms))),
        speakers=speakers[:8],
        role=role,
        periods=periods,
        wants=wants,
        personal=bool(speakers or _PERSONAL.search(text)),
        wants_overview=bool(_OVERVIEW.search(text)),
        about_the_past=bool(periods or _HISTORY.search(text)),
    )


def _in_first_person(text: str, people: Sequence[Person]) -> tuple[str, list[str]]:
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
    return [*relative, *absolute_dates(text, today)][:MAX_PERIODS]


def _both_ends(terms: list[str]) -> list[str]:
    half = MAX_TERMS // 2
    return terms if len(terms) <= MAX_TERMS else terms[:half] + terms[-half:]
