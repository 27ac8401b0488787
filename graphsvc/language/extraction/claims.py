"""Facts from a parse. The rules are narrow on purpose: a missed fact is still found in its turn."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from spacy.tokens import Doc, Span, Token

from graphsvc.language.extraction.clauses import (
    Clause,
    asserted_sentences,
    child,
    clauses_in,
    is_mine,
    object_of,
    thing_at,
    whole_name_at,
)
from graphsvc.language.extraction.results import Claim, Name
from graphsvc.language.text.lexicon import NEGATIONS, ROLES

_ENDED = {"anymore", "longer"}
_LIKING = {"love": True, "like": True, "enjoy": True, "adore": True, "prefer": True}
_LIKING |= {"hate": False, "dislike": False, "detest": False, "loathe": False}
_CONDITIONS = "about after at before during for from in on through to with without".split()
# In the past these tell of one occasion, in the present of the person.
_HABITS = {"drive", "play", "speak", "use"}
# Verbs whose object is worth keeping even when it is no name, each with its prepositions.
_LASTING = {
    "adopt": (), "attend": (), "buy": (), "collect": (), "drive": (), "found": (), "marry": (),
    "own": (), "play": (), "speak": (), "study": (), "visit": (), "win": (),
    "join": (), "breed": (), "graduate": ("from",), "major": ("in",), "volunteer": ("at", "for"),
    "build": (), "launch": (), "open": (), "publish": (), "restore": (), "host": (),
    "organize": (), "complete": (), "sell": (), "practice": (), "paint": (), "write": (),
    "create": (), "design": (), "finish": (), "plant": (), "receive": (),
    "enroll": ("in", "at"), "specialize": ("in",),
}  # fmt: skip
_BETWEEN_NAMES = {
    "acquire": (), "lead": (), "manage": (), "meet": (), "use": (),
    "watch": (), "go": ("to",), "travel": ("to",), "fly": ("to",), "report": ("to",),
    "study": ("at",), "teach": ("at",), "work": ("with", "on"), "live": ("with",),
}  # fmt: skip
# With no name in it and no "is a", a sentence states nothing unless it has one of these words.
CUES = [
    *_LIKING, *_LASTING, *ROLES, "stand", "live", "reside", "based", "move", "relocate",
    "work", "job", "position", "role", "quit", "left", "resign", "allergic", "engaged",
    "favorite", "favourite", "bred", "built",
]  # fmt: skip


def claims_in(doc: Doc, speaker: str) -> list[Claim]:
    if doc.lang_ != "en" or not doc.has_annotation("DEP"):
        return []
    me = Name(speaker, "PERSON")
    found: list[Claim] = []
    for sentence in asserted_sentences(doc):
        found += _favourites(sentence, me)
        for clause in clauses_in(sentence, me):
            found += next(filter(None, (list(rule(clause)) for rule in _RULES)), [])
    return [each for each in found if each.subject.text != each.object.text]


def _state(clause: Clause, predicate: str, thing: Name) -> Claim:
    return Claim(clause.subject, predicate, thing, clause.span.start_char, clause.span.end_char)


def _home(clause: Clause) -> Iterator[Claim]:
    lemma = clause.verb.lemma_
    if lemma in ("live", "reside", "base"):
        if place := whole_name_at(object_of(clause.verb, "in")):
            yield from _standing(clause, "lives in", "lived in", place)
    elif lemma in ("move", "relocate") and _is_past(clause.verb) and not clause.negated:
        moved = [each for each in clause.verb.rights if each.dep_ == "dobj"]
        via = [clause.verb, *clause.verb.subtree]
        targets = (object_of(token, "to") for token in via if not moved)
        place = whole_name_at(next(filter(None, targets), None))
        if place:
            yield _state(clause, "moved to", place)


def _work(clause: Clause) -> Iterator[Claim]:
    verb, lemma = clause.verb, clause.verb.lemma_
    target = clause.child("dobj", "xcomp")
    if lemma == "work":
        trade = object_of(verb, "as")
        employer = object_of(verb, "at", "for") or (trade and object_of(trade, "at", "for"))
        if name := whole_name_at(employer):
            yield from _standing(clause, "works at", "worked at", name)
        if name := thing_at(trade):
            yield from _standing(clause, "works as", "worked as", name)
    elif clause.negated or not (_is_past(verb) or lemma == "quit"):
        return
    elif lemma in ("quit", "leave", "resign", "stop"):
        is_job = target is not None and target.lemma_ in ("job", "work")
        place = object_of(target, "at", "for") if target and is_job else None
        place = place or object_of(verb, "from", *(["at"] if is_job else []))
        name = whole_name_at(place) or (whole_name_at(target) if lemma != "stop" else None)
        if name:
            # "Left" may be said of anything, and so ends only a job at that very name.
            predicate = "left" if lemma == "leave" and not is_job else "no longer works at"
            yield _state(clause, predicate, name)
    elif lemma in ("start", "begin", "get", "land", "take", "accept", "switch", "change", "join"):
        is_job = target is not None and target.lemma_ in ("job", "work", "position", "role")
        trade = object_of(verb, "as") or (target and object_of(target, "as"))
        if lemma == "join":
            employer = target if trade else None
        elif is_job or (lemma == "start" and target is None):
            hosts = filter(None, (target, verb, trade))
            employer = next(
                filter(None, (object_of(host, "at", "with", "for") for host in hosts)), None
            )
        else:
            return
        if name := whole_name_at(employer):
            yield _state(clause, "works at", name)
        if (name or is_job) and (name := thing_at(trade)):
            yield _state(clause, "works as", name)


def _standing(clause: Clause, present: str, past: str, thing: Name) -> Iterator[Claim]:
    """A state that holds, that held once, or that is said to have ended."""
    if not clause.negated:
        is_over = _is_past(clause.verb) and clause.verb.lemma_ != "base"
        yield _state(clause, past if is_over else present, thing)
    elif clause.words & _ENDED:
        yield _state(clause, f"no longer {present}", thing)


def _liking(clause: Clause) -> Iterator[Claim]:
    lemma = clause.verb.lemma_
    idiom = lemma == "stand" and clause.negated
    if not (lemma in _LIKING or idiom) or _is_past(clause.verb):
        return
    # "I don't hate it" is no liking, and "I don't just like it" no dislike.
    if clause.negated and (
        _LIKING.get(lemma) is False or clause.words & {"just", "only", "always"}
    ):
        return
    if clause.negated:
        predicate = "cannot stand" if idiom else f"does not {lemma}"
    else:
        predicate = _third_person(lemma)
    # A liking with a condition ("in the rain") says nothing of the thing as a whole.
    inner = [each for each in clause.verb.children if each.pos_ in ("VERB", "AUX")]
    if object_of(clause.verb, *_CONDITIONS) or any(
        each.dep_ == "advcl" or (each.dep_ == "ccomp" and each.i > clause.verb.i) for each in inner
    ):
        return
    target = clause.child("dobj", "xcomp")
    if (
        target is not None
        and target.tag_ == "VB"
        and [each.lower_ for each in target.children] == ["to"]
    ):
        yield _state(clause, predicate, Name(f"to {target.lower_}", "THING"))
    for thing in _things(target, _unqualified):
        yield _state(clause, predicate, thing)


def _being(clause: Clause) -> Iterator[Claim]:
    # "Im" is split into "I" and "m", which has no lemma.
    if clause.verb.lemma_ not in ("be", "m") or clause.negated or _is_past(clause.verb):
        return
    if origin := whole_name_at(object_of(clause.verb, "from")):
        yield _state(clause, "is from", origin)
    quality = clause.child("acomp")
    if quality is not None and quality.lower_ in ("allergic", "married", "engaged"):
        for thing in _things(object_of(quality, "to"), _unqualified):
            yield _state(clause, f"is {quality.lower_} to", thing)
    trade = clause.child("attr")
    if trade is None or not (article := child(trade, "det")) or article.lower_ not in ("a", "an"):
        return
    if thing_at(trade) and (employer := whole_name_at(object_of(trade, "at"))):
        yield from _standing(clause, "works at", "worked at", employer)
    elif clause.subject.type == "PERSON" and (sort := _unqualified(trade)):
        yield _state(clause, f"is {article.lower_}", sort)


def _having(clause: Clause) -> Iterator[Claim]:
    if clause.verb.lemma_ == "have" and not (clause.negated or _is_past(clause.verb)):
        kept = clause.child("dobj")
        if kept is not None and kept.lemma_ in ROLES and (thing := _unqualified(kept)):
            yield _state(clause, "has", thing)


def _doing(clause: Clause) -> Iterator[Claim]:
    verb, lemma = clause.verb, clause.verb.lemma_
    # The progressive is as often a plan as a report, and the passive swaps the roles.
    planned = verb.tag_ == "VBG" and lemma not in ("study", "work")
    if clause.negated or planned or clause.child("auxpass", "prt", "dative", "ccomp"):
        return
    if lemma in _HABITS and _is_past(verb):
        return
    said = verb.lower_ if _is_past(verb) else _third_person(lemma)
    if verb.tag_ == "VBN" and not said.endswith("ed"):
        said = f"has {said}"
    common = partial(thing_at, definite=lemma == "play")
    for verbs, read in ((_LASTING, common), (_BETWEEN_NAMES, whole_name_at)):
        if lemma in verbs:
            targets = [(f"{said} {word}", object_of(verb, word)) for word in verbs[lemma]]
            for predicate, first in targets or [(said, clause.child("dobj"))]:
                for thing in _things(first, read):
                    yield _state(clause, predicate, thing)


def _favourites(sentence: Span, speaker: Name) -> Iterator[Claim]:
    if any(token.norm_ in NEGATIONS for token in sentence):
        return
    for noun in sentence:
        is_present = noun.head.lemma_ == "be" and noun.head.tag_ in ("VBZ", "VBP")
        other = {"nsubj": "attr", "attr": "nsubj"}.get(noun.dep_)
        equal = child(noun.head, other) if is_present and other else None
        favourite = any(each.lower_ in ("favorite", "favourite") for each in noun.lefts)
        if favourite and is_mine(noun) and (kind := thing_at(noun)) and (thing := thing_at(equal)):
            span = sentence.start_char, sentence.end_char
            yield Claim(speaker, f"has {kind.text.lower()}", thing, *span)


_RULES: list[Callable[[Clause], Iterator[Claim]]] = [
    _home,
    _work,
    _liking,
    _being,
    _having,
    _doing,
]


def _things(first: Token | None, read: Callable[[Token], Name | None]) -> list[Name]:
    """An object and those that "and" joins to it: all of them, or none where one is unclear."""
    if first is None:
        return []
    tokens = [first, *(each for each in first.conjuncts if each.i > first.i)]
    things = [thing for token in tokens if (thing := read(token))]
    # In "action and horror films" the first word is no object by itself.
    shared = len(tokens) > 1 and first.tag_ == "NN" and tokens[-1].n_lefts > first.n_lefts
    return things if len(things) == len(tokens) and not shared else []


def _unqualified(token: Token) -> Name | None:
    return None if object_of(token, *_CONDITIONS) or child(token, "advcl") else thing_at(token)


def _is_past(verb: Token) -> bool:
    auxiliaries = [each.tag_ for each in verb.children if each.dep_ in ("aux", "auxpass")]
    return verb.tag_ in ("VBD", "VBN") or "VBD" in auxiliaries


def _third_person(lemma: str) -> str:
    if re.search(r"[^aeiou]y$", lemma):
        return f"{lemma[:-1]}ies"
    return lemma + ("es" if lemma.endswith(("ch", "sh", "s", "o")) else "s")
