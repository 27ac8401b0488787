"""Query understanding with no model: a question's terms, people, dates and type of answer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntFlag, auto
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from graphsvc.language.statements.cues import REQUEST, is_small_talk
from graphsvc.language.text.dates import Period, absolute_dates, relative_dates
from graphsvc.language.text.lexicon import ROLES, STOP_WORDS, SYNONYMS
from graphsvc.language.text.names import plain_role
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
    r"\b(?:did (?:you|u)|(?:you|u) (?:said|told|recommended|suggested|mentioned|gave|wrote|showed"
    r"|listed|proposed|found|sent|drafted|came up)|your (?:suggestion|recommendation|list|draft)s?"
    r"|(?:that|the) .{0,40}\bagain|how did we|what was the (?:fix|solution|workaround))\b",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:i|me|my|mine|we|us|our|user|he|his|she|her)\b", re.IGNORECASE)
_OVERVIEW = re.compile(
    r"\b(?:summar\w+|recap|overview|so far|catch me up"
    r"|we (?:discuss|talk|cover|le(?:ave|ft))\w*)\b",
    re.IGNORECASE,
)
# People say where they live by mentioning a move, which the embedder finds barely related.
_ASKS_HOME = re.compile(r"\bwhere\b.{0,60}\b(?:lives?|living|based)\b", re.IGNORECASE)
_NEEDS_HOME = re.compile(r"\b(?:weather|forecast|rain|near me|nearby|around here)\b", re.IGNORECASE)
_ABOUT_OWN = re.compile(r"\b(?:my|our|(?:did|have|am|was|do) (?:i|we))\b", re.IGNORECASE)
_WANTS_CODE = re.compile(r"\b(?:command|cmd|snippet|one-liner|sql|regex)s?\b", re.IGNORECASE)
_WANTS_ALL = re.compile(
    r"\b(?:wh(?:at|ich|ere|o)(?: \w+){0,3} ha(?:ve|s)|(?:what|which) \w{2,}[^\Wsui]s (?:did|do|are)"
    r"|(?:what|who) are|how many|list|all (?:my|our|the)|everything|this year)\b",
    re.IGNORECASE,
)
_ASKS_AMOUNT = re.compile(r"\bhow (?:many|much|often)\b|\b(?:total|number of)\b", re.IGNORECASE)
_ASKS_SEQUENCE = re.compile(r"\bin (?:what |which )?order\b(?! to)|\bchronolog", re.IGNORECASE)
_ASKS_ADVICE = re.compile(
    r"\b(?:recommend|suggest|should|advi[cs]e|tips|ideas|options|best|good|help|how (?:can|do) i)",
    re.IGNORECASE,
)
_ASKS_EXPLANATION = re.compile(
    r"^\W*(?:explain|define|why|how (?:does|do|is|are) (?!i\b|we\b|my\b)|what(?:['’]?s| is| are) "
    r"(?:an?|the difference)\b|who (?:was|wrote|invented)|tell me (?:about|a))",
    re.IGNORECASE,
)
_THANKS = re.compile(r"\b(?:thanks?|thx|ta|cheers|bye|lol|hi|hello|hey|morning|night)\b", re.I)
# A ticket, an error code or an order number: digits that are joined to letters, or many of them.
_IDENTIFIER = re.compile(r"\b[A-Za-z]+[-_]?\d{3,}\w*|#\d{3,}|\b\d{5,}\b")
_LOOKS_AHEAD = re.compile(r"\b(?:coming up|upcoming|this coming)\b", re.IGNORECASE)
# In a message about the conversation itself, these say what is wanted and not what it is about.
_FRAMING = re.compile(
    r"\b(?:(?:can|could|would) you|(?:give|tell|remind|(?:walk|take|talk)) me(?: through)?|please"
    r"|summar\w+|recap|overview|list|brief|quick|clear|detailed|comprehensive|full|mention\w*"
    r"|br(?:ought|ing) up|(?:discuss|talk)(?:ed)?|conversations?|chats?|sessions?|messages|so far"
    r"|over time|throughout|across|(?:in|the) order|chronolog\w+|different|various|aspects?"
    r"|(?:develop|evolv|progress)ed|only|(?:\w+ )?(?:items|points|bullets))\b",
    re.IGNORECASE,
)
_ABOUT_CONVERSATION = re.compile(r"\bi mention|\b(?:our|my) (?:conversations|chats)\b", re.I)
_SYNONYMS = [frozenset(index_terms(" ".join(group))) for group in SYNONYMS]


class Intent(IntFlag):
    """What kind of message it is. Ranking weighs its signals by these."""

    WANTS_TIME = auto()
    WANTS_NAME = auto()
    WANTS_CODE = auto()
    WANTS_ALL = auto()
    WANTS_AMOUNT = auto()
    WANTS_HISTORY = auto()
    WANTS_OVERVIEW = auto()
    WANTS_SEQUENCE = auto()
    WANTS_ADVICE = auto()
    WANTS_EXPLANATION = auto()
    ASKS_ASSISTANT = auto()
    REQUESTS = auto()
    PAST_TENSE = auto()
    PERSONAL = auto()
    ABOUT_OWN = auto()
    SMALL_TALK = auto()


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
    # Synonyms, and the terms that a follow-up takes from the thread's last turns.
    borrowed: list[str]
    identifiers: list[str]
    speakers: list[str]
    periods: list[Period]
    intent: Intent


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
    subject = _subject(text)
    asked = index_terms(_LOOKS_AHEAD.sub("", subject)) or index_terms(subject)
    embedded, speakers = _in_first_person(subject, people)
    names = {term for speaker in speakers for term in index_terms(speaker)}

    # One hop: "my sister" is asked about under her name.
    tied = [term for person in people for name in person.tied for term in index_terms(name)]
    roles = index_terms(" ".join(ROLES.intersection(words(text)))) if tied else []
    replaced = roles if len(roles) == 1 else []
    terms = [term for term in asked if term not in names and term not in replaced] + tied

    terms += index_terms("moved") if _ASKS_HOME.search(text) else []
    related = [term for group in _SYNONYMS if not group.isdisjoint(asked) for term in sorted(group)]
    related += index_terms("date") if _WANTS_TIME.search(text) and not speakers else []
    related += index_terms("live address moved") if _NEEDS_HOME.search(text) else []
    related += replaced
    related += [
        t for each in people for name in _other_names(text, each) for t in index_terms(name)
    ]
    related += [term for turn in last_turns for term in index_terms(turn)]
    borrowed = [term for term in related if term not in terms]
    identifiers = index_terms(" ".join(_IDENTIFIER.findall(text)))
    periods = _periods(text, today)
    # A lone stop word is a search for a name, such as a band's.
    is_chat = is_small_talk(text) and text.strip().lower() not in STOP_WORDS - {"no"}
    found = {
        Intent.WANTS_TIME: _WANTS_TIME.search(text),
        Intent.WANTS_NAME: _WANTS_NAME.search(text) and not _WANTS_TIME.search(text),
        Intent.WANTS_CODE: _WANTS_CODE.search(text),
        Intent.WANTS_ALL: _WANTS_ALL.search(text),
        Intent.WANTS_AMOUNT: _ASKS_AMOUNT.search(text),
        Intent.WANTS_HISTORY: periods or _HISTORY.search(text),
        Intent.WANTS_OVERVIEW: _OVERVIEW.search(text),
        Intent.WANTS_SEQUENCE: _ASKS_SEQUENCE.search(text),
        Intent.WANTS_ADVICE: _ASKS_ADVICE.search(text),
        Intent.WANTS_EXPLANATION: _ASKS_EXPLANATION.search(text),
        Intent.ASKS_ASSISTANT: _ASKS_ASSISTANT.search(text),
        Intent.REQUESTS: REQUEST.match(text) or last_turns,
        Intent.PAST_TENSE: _PAST.search(text),
        Intent.PERSONAL: speakers or last_turns or _PERSONAL.search(text),
        Intent.ABOUT_OWN: _ABOUT_OWN.search(text),
        # "Yes please" asks for something where the thread says what, and "thanks" never does.
        Intent.SMALL_TALK: is_chat and (not last_turns or _THANKS.search(text)),
    }
    return Question(
        text=text,
        embedded=" ".join([embedded, *(name for each in people for name in each.tied)]),
        terms=_both_ends(list(dict.fromkeys(terms))),
        borrowed=_both_ends(list(dict.fromkeys(borrowed))),
        identifiers=[term for term in identifiers if any(map(str.isdigit, term))],
        speakers=speakers[:8],
        periods=periods,
        intent=Intent(sum(each.value for each, present in found.items() if present)),
    )


def _subject(text: str) -> str:
    """ "Can you recap our chats about the loft?" is about the loft."""
    if not any(each.search(text) for each in (_OVERVIEW, _ASKS_SEQUENCE, _ABOUT_CONVERSATION)):
        return text
    rest = _FRAMING.sub("", text)
    if not index_terms(rest):
        return text
    if not (_OVERVIEW.search(text) or _ASKS_SEQUENCE.search(text)):
        return " ".join(rest.split())
    return " ".join(word for word in rest.split() if index_terms(word) or word == "my")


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
    # "What is coming up in March?" is not about what was said last March.
    looks_ahead = _LOOKS_AHEAD.search(text) and not _PAST.search(text)
    return [*relative, *(() if looks_ahead else absolute_dates(text, today))][:MAX_PERIODS]


def _both_ends(terms: list[str]) -> list[str]:
    half = MAX_TERMS // 2
    return terms if len(terms) <= MAX_TERMS else terms[:half] + terms[-half:]
