"""The ranker's marked stores as cases, among one-off requests, with searches by day and keyword."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from benchmarks.quality.cases import Case, Said, Sitting, Store
from graphsvc.language.text.terms import terms, words
from training.corpus import MarkedStore, read_stores
from training.statements import statements_of

# An English store gets one of these numbers of one-off requests.
REQUEST_COUNTS = 0, 120, 240
KEYWORD_SEARCHES = 2
_ABOUT_A_DAY = (
    "What did we talk about on {:%d %B %Y}?",
    "what did I tell you on {:%B %d, %Y}",
    "Recap our chat of {:%Y-%m-%d}",
    "What happened on {:%d %B %Y}?",
    "what did we discuss on {:%d %b %Y}",
)


def marked_stores(requests: Sequence[str]) -> Iterator[Store]:
    for store in read_stores("ranker"):
        chance, shown = random.Random(store.name), _shown(store)
        sittings = [
            Sitting(
                date=at, turns=[Said(role=e.role, text=e.text, speaker=e.speaker) for e in turns]
            )
            for at, turns in groupby(store.turns, lambda each: each.at)
        ]
        cases = [
            Case(
                kind=each.kind,
                text=each.text,
                must=[shown[number] for number in each.marks],
                must_not=[shown[old] for number in each.marks for old in store.outdated_by(number)],
                empty=not each.marks,
            )
            for each in store.messages
        ]
        cases += _keyword_searches(store, shown, chance)
        others = []
        if store.language == "en" and not store.turns[0].speaker:
            cases += [_about_a_day(store, shown, chance) for _ in range(2)]
            others = chance.sample(requests, chance.choice(REQUEST_COUNTS))
        yield Store(name=store.name, sessions=sittings, queries=cases).among(others)


def _shown(store: MarkedStore) -> dict[int, str]:
    """For each mark, those of its words that are in one statement."""
    found = {}
    for statement in statements_of(store):
        offset = store.turns[statement.turn].text.index(statement.text)
        for mark in statement.marks:
            marked = statement.text[max(mark.span[0] - offset, 0) : mark.span[1] - offset]
            # A line may drop the punctuation at a cut, and only some words of a long mark matter.
            found[mark.number] = _middle(max(marked.split("**"), key=len).strip(" .,;!。，"))
    return found


def _middle(text: str, size: int = 30) -> str:
    start = max(len(text) - size, 0) // 2
    return text[start : start + size]


def _keyword_searches(
    store: MarkedStore, shown: dict[int, str], chance: random.Random
) -> list[Case]:
    """Each is one word of a mark, which no other turn has."""
    uses = Counter(term for turn in store.turns for term in set(terms(turn.text)))
    found = [
        Case(kind="keyword", text=word, must=[shown[number]])
        for number, mark in store.marks.items()
        for word in words(store.words(number))
        if mark.kind != "found" and 4 < len(word) < 14 and {uses[e] for e in terms(word)} == {1}
    ]
    return chance.sample(found, min(KEYWORD_SEARCHES, len(found)))


def _about_a_day(store: MarkedStore, shown: dict[int, str], chance: random.Random) -> Case:
    day = store.turns[chance.choice(list(store.marks.values())).turn].at
    said = [shown[n] for n, each in store.marks.items() if store.turns[each.turn].at == day]
    return Case(kind="day", text=chance.choice(_ABOUT_A_DAY).format(day), must=[said])
