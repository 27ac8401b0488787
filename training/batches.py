"""The encoder's batches: texts with their labels, the matches among them, and pairs."""

import random
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from more_itertools import chunked, divide

from graphsvc.language.reader.labels import LASTING, MESSAGE_FLAGS, Flag, Kind, Relation
from graphsvc.memory.retrieval.question import Person, in_first_person
from training.corpus import MarkedStore, is_held_out, read_lines, read_stores
from training.statements import Marked, relation_of, statements_of

T = TypeVar("T")

STEPS = 560
PLAIN_EPOCHS = 3
# How often a statement is said in passing, beside a request, and how often with another statement.
IN_PASSING = 0.2
COMPOUND = 0.25
# How often a text loses its capitals and punctuation.
CARELESS = 0.15
# The shares of the rows' near misses, and of the replies with no mark, that a batch takes as texts.
NEAR_MISSES = 0.25
UNMARKED_REPLIES = 0.15
# Those that the files of labelled messages give.
LISTED_FLAGS: list[Flag] = [each for each in MESSAGE_FLAGS if each is not Flag.ROLE]

_EMPTY = Kind.NONE, Kind.CHAT
_UNCHANGED = Relation.KEEPS, Relation.ADDS
_RELATIONS = {Relation.KEEPS: _UNCHANGED}
_NO_QUESTION = Flag.CHAT, Flag.PROFILE, Flag.GENERAL, Flag.RECALL
_PLAIN_STATEMENT = dict.fromkeys((*_NO_QUESTION, Flag.CORRECTS, Flag.ACCEPTS), 0)
_RARE = Flag.CHAT, Flag.PROFILE, Flag.OVERVIEW, Flag.SAID, Flag.PAST
_ASKING = dict.fromkeys((*_RARE, Flag.CHANGE, Flag.CORRECTS, Flag.ACCEPTS), 0)
_FOR_ONE_THING = _ASKING | {Flag.LIST: 0, Flag.ROLE: 0}
# What is known of a store's message from its kind.
_MESSAGES = {
    "need": _FOR_ONE_THING,
    "now": _FOR_ONE_THING | {Flag.GENERAL: 0},
    "still": _FOR_ONE_THING | {Flag.GENERAL: 0},
    "hop": _FOR_ONE_THING | {Flag.GENERAL: 0, Flag.ROLE: 1},
    "list": {Flag.CHAT: 0, Flag.GENERAL: 0, Flag.PROFILE: 0, Flag.LIST: 1, Flag.ROLE: 0},
    "quiz": _FOR_ONE_THING | {Flag.GENERAL: 0, Flag.RECALL: 1},
    "past": _FOR_ONE_THING | {Flag.GENERAL: 0, Flag.PAST: 1},
    "said": {Flag.CHAT: 0, Flag.PROFILE: 0, Flag.ROLE: 0},
    "none": {Flag.PROFILE: 0, Flag.RECALL: 0, Flag.LIST: 0, Flag.ROLE: 0},
}
# A change to a statement of each class is one of these. The end of an allergy is no limit.
_CHANGE_KINDS = {
    Kind.STYLE: (Kind.STYLE,),
    Kind.RULE: (Kind.RULE, Kind.FACT),
    Kind.SAFETY: (Kind.SAFETY, Kind.FACT, Kind.RULE),
    Kind.OTHERS: (Kind.OTHERS, Kind.FACT),
    Kind.LIMIT: (Kind.LIMIT, Kind.FACT),
    Kind.TASTE: (Kind.TASTE, Kind.FACT),
    Kind.FACT: (Kind.FACT, Kind.RULE, Kind.LIMIT),
}
_OPENERS = {"pasted": Kind.OPENS_PASTE, "pretend": Kind.OPENS_PRETENCE}
_PUNCTUATION = re.compile(r"[.,!?¿¡;'’](?!\w)|['’¿¡]")


class Text(NamedTuple):
    """It is of one of the `kinds`, if any are given. One that is `anchored` should not move far."""

    text: str
    kinds: Sequence[Kind]
    flags: dict[Flag, int]
    anchored: bool


class Match(NamedTuple):
    """The query should be nearer to each that it `finds` than to the batch's other passages."""

    query: int
    finds: Collection[int]
    ignores: Collection[int] = ()


class Pair(NamedTuple):
    earlier: str
    later: str
    relations: Sequence[Relation]


class Unrelated(NamedTuple):
    """The statement changes none of those texts. The `nearest` make hard negative pairs."""

    later: int
    earlier: Sequence[int]
    nearest: int = 1


@dataclass
class Batch:
    """Numbers are places in `texts`."""

    chance: random.Random
    texts: list[Text] = field(default_factory=list)
    passages: list[int] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    unrelated: list[Unrelated] = field(default_factory=list)

    def add(
        self,
        text: str,
        language: str | None,
        kinds: Sequence[Kind] = (),
        flags: dict[Flag, int] | None = None,
        *,
        anchored: bool = False,
    ) -> int:
        known = {Flag.ENGLISH: int(language == "en")} if language else {}
        self.texts.append(Text(self._varied(text), kinds, known | (flags or {}), anchored))
        return len(self.texts) - 1

    def passage(self, place: int) -> int:
        self.passages.append(place)
        return place

    def pair(self, earlier: str, later: str, *relations: Relation) -> None:
        self.pairs.append(Pair(self._varied(earlier), self._varied(later), relations))

    def _varied(self, text: str) -> str:
        return _PUNCTUATION.sub("", text.lower()) if self.chance.random() < CARELESS else text


def batches(requests: Sequence[str]) -> Iterator[Batch]:
    """`requests` are one-off requests in English, which say nothing that lasts."""
    chance = random.Random(0)

    def spread(items: Sequence[T], epochs: int) -> list[list[T]]:
        shuffled = [each for _ in range(epochs) for each in chance.sample(items, len(items))]
        return chance.sample([list(part) for part in divide(STEPS, shuffled)], STEPS)

    lines = read_lines("rows/*", 3, 8)
    chatter = [each for each in lines if len(each) == 3]
    sources: list[tuple[Callable[[Batch, Any], None], Sequence[Any], int]] = [
        (_add_rows, [each for each in lines if len(each) == 8], 1),
        (_add_changes, _fitted("pairs/changes-*", 7), 2),
        (_add_relations, _fitted("pairs/relations-[0-9]", 4), 2),
        (_add_events, read_lines("pairs/events-*", 4), 2),
        (_add_findings, read_lines("pairs/findings-*", 6), 2),
        (_add_repeats, _fitted("pairs/repeats-[0-9]", 7), 3),
        (_add_statements, _fitted("labels/statements-*", 3), 3),
        (_add_messages, _fitted("labels/messages-*", 3), 3),
        (_add_roles, _fitted("labels/roles-*", 3), 1),
        (_add_chatter, [*chatter, *(["en", "none", each] for each in requests)], 1),
        (_add_stores, read_stores("encoder"), 2),
    ]
    shares = [(add, spread(items, epochs)) for add, items, epochs in sources]
    for step in range(STEPS):
        batch = Batch(chance)
        for add, by_step in shares:
            add(batch, by_step[step])
        yield batch


def labelled_texts(requests: Sequence[str]) -> list[Text]:
    """Every labelled sentence, message and reply, and a sample of the batches' other texts."""
    batch = Batch(random.Random(0))
    for _ in range(2):
        _add_statements(batch, _fitted("labels/statements-*", 3))
        _add_messages(batch, _fitted("labels/messages-*", 3))
    _add_roles(batch, _fitted("labels/roles-*", 3))
    for store in read_stores("encoder"):
        _add_store_messages(batch, store)
        for each in statements_of(store):
            if each.is_reply:
                _add_statement(batch, store, each)
    sampled = islice(batches(requests), 0, None, 3)
    return [*batch.texts, *(text for each in sampled for text in each.texts)]


def plain_pairs() -> list[Pair]:
    """The short pairs alone, with no mined negatives, since a few of those are changes."""
    batch = Batch(random.Random(0))
    for _ in range(PLAIN_EPOCHS):
        changes = _fitted("pairs/changes-*", 7)
        for some in chunked(batch.chance.sample(changes, len(changes)), 8):
            _add_changes(batch, some)
        _add_relations(batch, _fitted("pairs/relations-*", 4))
    return batch.pairs


def _fitted(pattern: str, width: int) -> list[list[str]]:
    return [each for each in read_lines(pattern, width) if not is_held_out(each)]


def _add_rows(batch: Batch, rows: Sequence[list[str]]) -> None:
    chance, places = batch.chance, []
    for language, name, statement, *requests, change, near_miss in rows:
        kind = Kind[name.upper()]
        asides = [each[3] for each in rows if each[0] == language and each[2] != statement]
        said, changed = (_in_passing(chance, each, asides) for each in (statement, change))
        flags = _PLAIN_STATEMENT | {Flag.CHANGE: 0}
        old = batch.passage(batch.add(said, language, [kind], flags))
        new = batch.add(changed, language, _CHANGE_KINDS[kind], flags | {Flag.CHANGE: 1})
        batch.passage(new)
        if chance.random() < NEAR_MISSES:
            batch.add(near_miss, language, (), flags)
        for each in requests:
            # Some of the rows ask in another language than they tell.
            query = batch.add(each, None, [Kind.NONE], dict.fromkeys(_RARE[:3], 0))
            batch.matches.append(Match(query, [old, new]))
        batch.matches.append(Match(new, [old]))
        batch.pair(said, changed, Relation.REPLACES)
        batch.pair(said, near_miss, *_UNCHANGED)
        places.append((old, new))
    for old, new in places[::2]:
        batch.unrelated.append(Unrelated(new, [each for each, _ in places if each != old]))


def _in_passing(chance: random.Random, statement: str, asides: Sequence[str]) -> str:
    if not asides or chance.random() > IN_PASSING:
        return statement
    first, second = chance.sample([statement, chance.choice(asides)], 2)
    return first.rstrip(".?!。？") + chance.choice([" ", ", "]) + second


def _add_changes(batch: Batch, rows: Sequence[list[str]]) -> None:
    chance, places = batch.chance, []
    for language, name, statement, change, *near_misses, question in rows:
        kind = Kind[name.upper()]
        old = batch.passage(batch.add(statement, language, [kind], {Flag.CHANGE: 0, Flag.CHAT: 0}))
        kinds = LASTING if kind in LASTING else ()
        new = batch.passage(batch.add(change, language, kinds, {Flag.CHANGE: 1, Flag.CHAT: 0}))
        query = batch.add(question, language, [Kind.NONE], dict.fromkeys(_RARE[:3], 0))
        batch.matches += [Match(query, [old, new]), Match(new, [old])]
        batch.pair(statement, change, Relation.REPLACES)
        for each in near_misses:
            batch.pair(statement, each, *_UNCHANGED)
        others = [each[2] for each in rows if each[0] == language and each[2] != statement]
        if others and chance.random() < COMPOUND:
            first, second = chance.sample([statement, chance.choice(others)], 2)
            joint = chance.choice([" and ", ", and ", ", "]) if language == "en" else ", "
            batch.pair(first.rstrip(".。") + joint + second, change, Relation.PARTLY)
        places.append((old, new))
    for old, new in places[::2]:
        batch.unrelated.append(Unrelated(new, [each for each, _ in places if each != old]))


def _add_relations(batch: Batch, rows: Sequence[list[str]]) -> None:
    for language, name, earlier, later in rows:
        relation = Relation[name.upper()]
        batch.pair(earlier, later, relation)
        flags = {Flag.CORRECTS: int(relation is Relation.CORRECTS), Flag.CHAT: 0}
        if relation is not Relation.KEEPS:
            flags[Flag.CHANGE] = int(relation is not Relation.ADDS)
        batch.add(later, language, (), flags)


def _add_events(batch: Batch, rows: Sequence[list[str]]) -> None:
    told = *LASTING, Kind.EVENT
    for language, turn, question, other in rows:
        found, _ = (
            batch.passage(batch.add(each, language, told, _PLAIN_STATEMENT, anchored=True))
            for each in (turn, other)
        )
        flags = {Flag.CHAT: 0, Flag.PROFILE: 0}
        query = batch.add(question, language, [Kind.NONE], flags, anchored=True)
        batch.matches.append(Match(query, [found]))


def _add_findings(batch: Batch, rows: Sequence[list[str]]) -> None:
    for language, finding, request, question, *others in rows:
        found = batch.passage(batch.add(finding, language, (), {Flag.FOUND: 1}))
        batch.passage(batch.add(batch.chance.choice(others), language, (), {Flag.FOUND: 0}))
        for each in (request, question):
            query = batch.add(each, language, (), {Flag.CHAT: 0, Flag.GENERAL: 0, Flag.PROFILE: 0})
            batch.matches.append(Match(query, [found]))


def _add_repeats(batch: Batch, rows: Sequence[list[str]]) -> None:
    for language, name, statement, *others in rows:
        first = batch.passage(batch.add(statement, language, [Kind[name.upper()]]))
        for each in others[2:]:
            batch.passage(batch.add(each, language))
        repeat = batch.add(batch.chance.choice(others[:2]), language)
        batch.matches.append(Match(repeat, [first]))


def _add_chatter(batch: Batch, rows: Sequence[list[str]]) -> None:
    kinds = *_EMPTY, Kind.ONCE, Kind.EVENT
    for language, _, text in rows:
        batch.passage(batch.add(text, language, kinds, {Flag.CHANGE: 0}))


def _add_statements(batch: Batch, rows: Sequence[list[str]]) -> None:
    for language, name, text in rows:
        kinds = _EMPTY if name == "accepts" else [Kind[name.upper()]]
        tells = kinds[0] in (*LASTING, Kind.EVENT)
        flags = dict.fromkeys(_NO_QUESTION if tells else [Flag.CORRECTS], 0)
        batch.add(text, language, kinds, flags | {Flag.ACCEPTS: int(name == "accepts")})


def _add_messages(batch: Batch, rows: Sequence[list[str]]) -> None:
    for language, labels, text in rows:
        flags = {each: int(each.name.lower() in labels.split()) for each in LISTED_FLAGS}
        if not (flags[Flag.CHAT] or flags[Flag.FOLLOWS]):
            flags[Flag.ACCEPTS] = 0
        kinds = [Kind.CHAT] if flags[Flag.CHAT] else [] if flags[Flag.FOLLOWS] else [Kind.NONE]
        is_quiz = flags[Flag.RECALL] or flags[Flag.OVERVIEW] or flags[Flag.SAID]
        batch.add(text, language, kinds, flags, anchored=bool(is_quiz))


def _add_roles(batch: Batch, rows: Sequence[list[str]]) -> None:
    for language, label, text in rows:
        batch.add(text, language, (), {Flag.ROLE: int(label == "role")})


def _add_store_messages(batch: Batch, store: MarkedStore) -> list[int]:
    speakers = sorted({each.speaker for each in store.turns if each.speaker})
    people = [Person(name, True, []) for name in speakers]
    return [
        batch.add(in_first_person(e.text, people)[0], store.language, _EMPTY, _MESSAGES[e.kind])
        for e in store.messages
    ]


def _add_stores(batch: Batch, stores: Sequence[MarkedStore]) -> None:
    for store in stores:
        _add_store(batch, store)


def _add_store(batch: Batch, store: MarkedStore) -> None:
    statements = [
        each
        for each in statements_of(store)
        if each.marks or not each.is_reply or batch.chance.random() < UNMARKED_REPLIES
    ]
    places = [batch.passage(_add_statement(batch, store, each)) for each in statements]
    placed = list(zip(places, statements, strict=True))

    def holding(numbers: Collection[int]) -> list[int]:
        return [at for at, each in placed if each.has(*numbers)]

    def touching(numbers: Collection[int]) -> list[int]:
        return [at for at, each in placed if any(m.number in numbers for m in each.touched)]

    for message, query in zip(store.messages, _add_store_messages(batch, store), strict=True):
        outdated = {older for each in message.marks for older in store.outdated_by(each)}
        later = {n for n in store.marks if not store.outdated_by(n).isdisjoint(message.marks)}
        if wanted := holding({*message.marks, *outdated}):
            ignored = touching({*message.marks, *outdated, *later})
            batch.matches.append(Match(query, wanted, ignored))

    told = [(at, each) for at, each in placed if each.marks and not each.is_reply]
    for at, later_one in told:
        before = [
            (p, e, relation_of(store, e, later_one)) for p, e in told if e.turn < later_one.turn
        ]
        nears = {number for each in later_one.marks for number in each.nears}
        for _, each, relation in before:
            if relation is not None and (relation is not Relation.KEEPS or each.has(*nears)):
                batch.pair(each.text, later_one.text, *_RELATIONS.get(relation, [relation]))
        kept = [place for place, _, relation in before if relation is Relation.KEEPS]
        if changed := [place for place, _, relation in before if relation]:
            batch.matches.append(Match(at, changed, set(places) - set(kept)))
        if later_one.is_change or batch.chance.random() < 0.3:
            batch.unrelated.append(Unrelated(at, kept, 1 + later_one.is_change))


def _add_statement(batch: Batch, store: MarkedStore, statement: Marked) -> int:
    if statement.is_reply:
        return batch.add(statement.text, store.language, (), {Flag.FOUND: bool(statement.touched)})
    if statement.touched and not statement.marks:
        return batch.add(statement.text, store.language)
    nearby = {each.kind for each in store.marks.values() if 0 <= each.turn - statement.turn <= 2}
    unmarked = [*_EMPTY, Kind.EVENT, Kind.ONCE, *(_OPENERS[e] for e in _OPENERS if e in nearby)]
    kinds = unmarked if statement.kind is None else [statement.kind]
    if any(each.nears for each in statement.marks):
        kinds = [*kinds, Kind.EVENT, Kind.NONE]
    return batch.add(statement.text, store.language, kinds, {Flag.CHANGE: int(statement.is_change)})
