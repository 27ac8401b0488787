"""Measures each statement against the question. docs/ranking.md explains every signal."""

from dataclasses import dataclass

import numpy as np

from graphsvc.language.extraction.traits import Trait
from graphsvc.language.reader.labels import LASTING, MESSAGE_FLAGS, Flag, log_odds
from graphsvc.language.statements.standing import Standing
from graphsvc.language.statements.statement import NOT_OWN_WORD, Cue
from graphsvc.language.text.terms import fold, terms
from graphsvc.memory.retrieval.hop_signals import hop_signals
from graphsvc.memory.retrieval.link_signals import link_signals
from graphsvc.memory.retrieval.matching import (
    Indexes,
    Match,
    MemoryMatch,
    StatementMatch,
    Values,
    match,
)
from graphsvc.memory.retrieval.network import Matrix, weighted_sum
from graphsvc.memory.retrieval.pool import CandidatePool

LAYER_PRIORITY = {
    "WORKING": 1.15, "PATTERNS": 1.12, "GRAPH": 1.08, "VECTORS": 1.02,
    "SCENE": 0.96, "ARCHIVES": 0.88,
}  # fmt: skip
LEVEL_PRIORITY = {"USER": 0.0, "GROUP": -0.25, "AGENT": -0.5, "RUN": -1.0}
HALF_LIFE_DAYS = 30
# How far behind the best match, in closeness, a turn can be and still boost its neighbours.
LENDING_RANGE = 1.4
# In pseudo-relevance feedback, how fast a match's weight falls with its distance from the best.
FEEDBACK_SHARPNESS = 2.5
# A statement with this many content words has something to say.
FULL_TERMS = 10
EXACT_REPLY_TERMS = 50
# A message of so few words is a search for them.
KEYWORD_WORDS = 2

# These terms do not distinguish one memory from another.
EMPTY_TERMS = terms(
    "yes say tell mention yeah well like really actually whats whos hows wheres whens im pls please"
)

# The network does not see these, so that they always count the same way.
_NOT_INPUTS = "newer", "quoted", "layer", "level", "confidence", "recency", "accessCount"
_WITH_ODDS = Flag.GENERAL, Flag.CHAT, Flag.ROLE
_CUES = np.array([cue.value for cue in Cue], np.uint32)


@dataclass(frozen=True)
class Measures:
    """Each signal has a value for each statement, and `inputs` a row. `message` is one row."""

    match: Match
    signals: dict[str, Values]
    inputs: Matrix
    input_names: list[str]
    message: Matrix


def measure(pool: CandidatePool) -> Measures:
    matched = match(pool)
    memories, statements = matched.memories, matched.statements
    rows, owner = statements.rows, statements.owner
    of_memory, around = _memory_signals(pool, memories)

    def has(cue: Cue) -> Values:
        return np.asarray((rows["cues"] & cue.value) > 0, np.float32)

    chances = rows["chances"] / np.float32(255)
    stands = 1 - chances[:, Standing.NONE]
    links, exact = link_signals(pool, matched), _has_every_term(pool, matched)
    hops = hop_signals(pool, matched, links["statementStrength"])
    is_reply = pool.is_reply[owner]
    is_turn = 1 - of_memory["standalone"][owner]
    signals = {name: values[owner] for name, values in of_memory.items()} | {
        "statement": statements.closeness,
        "statementKeywords": statements.keywords,
        "section": statements.section_keywords + statements.section_closeness,
        "standing": stands,
        "topic": stands * np.maximum(statements.closeness, 0),
        "corrects": has(Cue.CORRECTS) * np.maximum(around["before"], around["twoBefore"])[owner],
        "saysWhen": has(Cue.SAYS_WHEN) * pool.chance(Flag.WHEN),
        "saysName": has(Cue.SAYS_NAME) * pool.chance(Flag.NAME),
        "saysCode": has(Cue.CODE | Cue.COMMAND) * pool.chance(Flag.CODE),
        "exact": exact,
        "changes": links.pop("changesAMatch"),
        "hop": hops.pop("hop"),
        "finding": is_reply * rows["event"] / 255,
        "substance": np.log((1 + np.minimum(rows["terms"], FULL_TERMS)) / (1 + FULL_TERMS)),
        "novelty": np.log(np.clip(rows["novelty"] / 128, 0.1, 1)),
        "quoted": -has(NOT_OWN_WORD) * ~is_reply,
        "asks": -is_turn * has(Cue.ASKS),
    }
    columns = {name: values for name, values in signals.items() if name not in _NOT_INPUTS}
    columns |= {name: values[owner] for name, values in around.items()}
    # A word that few memories have names one of them, and one that many have does not.
    rare_exact = exact / max(len(set(owner[exact > 0].tolist())), 1)
    columns |= (
        links
        | hops
        | _apart_from_the_usual(pool, matched)
        | _of_reports(pool, statements, signals["finding"], around["before"])
        | {
            "rareExact": rare_exact,
            "tellsOfChange": rows["change"] / 255,
            "tellsOfEvent": ~is_reply * rows["event"] / 255,
            "statementRank": np.log1p(np.argsort(np.argsort(-statements.closeness))) / 2 - 1,
            "ownKeywords": statements.own_keywords,
            "behindBest": statements.closeness - statements.closeness.max(),
            "behindBestInMemory": statements.closeness
            - statements.best(statements.closeness)[owner],
            "keywordsBehindInMemory": statements.keywords
            - statements.best(statements.keywords)[owner],
            "hasVector": (rows["has_vector"] > 0) | (memories.statement_count[owner] == 1),
            "isFirst": statements.place == 0,
            "isLast": statements.place == memories.statement_count[owner] - 1,
            "unitLength": np.log((rows["unit"][:, 1] - rows["unit"][:, 0] + 20) / 100),
        }
    )
    message = _message_inputs(pool, matched) | {
        "message.rareExact": rare_exact.max(),
        "message.exactKeyword": exact.max() * (len(pool.question.text.split()) <= KEYWORD_WORDS),
        "message.exactNote": (rare_exact * (1 - is_turn)).max(),
        "message.bestStanding": signals["topic"].max(),
        "message.bestFinding": (signals["finding"] * statements.closeness).max(),
        "message.bestParticular": columns["particular"].max(),
        "message.bestStandardised": columns["standardised"].max(),
        "message.unknownIdentifier": memories.lacks_identifier.all(),
        "message.bestDate": signals["date"].max() * _names_a_day(pool),
    }
    values = np.array(list(message.values()), np.float32)
    blocks = [
        np.array(list(columns.values()), np.float32).T,
        (rows["cues"][:, None] & _CUES) > 0,
        chances[:, 1:],
        np.broadcast_to(values, (len(rows), len(values))),
    ]
    names = [*columns, *(str(cue.name) for cue in Cue), *list(Standing.__members__)[1:], *message]
    return Measures(matched, signals, np.hstack(blocks, dtype=np.float32), names, values)


def _apart_from_the_usual(pool: CandidatePool, matched: Match) -> dict[str, Values]:
    """Some statements are near to every message, and their closeness to this one says little."""
    calibration, statements = pool.calibration, matched.statements
    vectors, row, closeness = matched.vectors, statements.vector, statements.closeness
    centre = matched.memories.vectors.mean(axis=0)
    centred, asked = vectors - centre, pool.plain_vector - calibration.average_question
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))[row] + 1e-6
    particular = weighted_sum(centred, asked)[row] / lengths / (np.linalg.norm(asked) + 1e-6)
    return {
        "nearAnyMessage": calibration.closeness(calibration.average_question, vectors)[row],
        "particular": 5 * particular,
        "particularBehindBest": 5 * (particular - particular.max()),
        "unusual": 3 * (lengths - lengths.mean()) / (lengths.mean() + 1e-6),
        "standardised": (closeness - closeness.mean()) / (closeness.std() + 0.1) / 2,
    }


def _of_reports(
    pool: CandidatePool, statements: StatementMatch, finding: Values, before: Values
) -> dict[str, Values]:
    """A report or a plan takes several sentences, and its problem is in the turn before it."""
    is_report, nearest = statements.best(finding), statements.best(statements.closeness)
    accepts = statements.best((statements.rows["cues"] & Cue.ACCEPTS.value) > 0)
    (after,) = _neighbours(pool, 1)
    share = 2 * pool.is_reply[statements.owner].mean() - 1
    by_memory = {
        "inReport": is_report,
        "reportBehindBest": is_report * (1 + nearest - nearest.max()),
        "reportKeywords": 2 * is_report * statements.best(statements.keywords),
        "reportOnAMatch": is_report * before,
        "isAccepted": np.append(accepts, 0)[after] * pool.is_reply,
        "shareOfReplies": np.full(len(before), share),
    }
    return {name: values[statements.owner] for name, values in by_memory.items()}


def _has_every_term(pool: CandidatePool, matched: Match) -> Values:
    """1 for the statements of a memory that has all of the message's own terms."""
    asked = [at for at, term in enumerate(pool.question.terms) if term not in EMPTY_TERMS]
    # An assistant's long turn has most words.
    counts = ~pool.is_reply | (matched.memories.term_count <= EXACT_REPLY_TERMS)
    has_all = matched.memories.holds[:, asked].all(axis=1) & counts & bool(asked)
    return np.asarray(has_all[matched.statements.owner], np.float32)


def _names_a_day(pool: CandidatePool) -> bool:
    """ "What did we discuss yesterday?" is like nothing that was said, and has an answer."""
    return any(period.unit != "year" for period in pool.question.periods)


def _message_inputs(pool: CandidatePool, matched: Match) -> dict[str, float]:
    question, memories = pool.question, matched.memories
    return {
        **{f"message.{each.name}": pool.chance(each) for each in MESSAGE_FLAGS},
        **{f"message.{each.name}.odds": log_odds(pool.chance(each)) / 3 for each in _WITH_ODDS},
        "message.tells": pool.reading.chance(*LASTING),
        "message.hasTail": bool(pool.tail),
        "message.terms": np.log1p(len(question.terms)) - 1.5,
        "message.namesSpeaker": bool(question.speakers),
        "message.namesDate": bool(question.periods),
        "message.candidates": np.log(len(pool.candidates) / 50) / 2,
        "message.bestCloseness": max(memories.closeness.max(), matched.statements.closeness.max()),
        "message.usualCloseness": float(np.median(memories.closeness)),
        "message.bestCover": memories.covered.max(),
    }


def _memory_signals(
    pool: CandidatePool, matched: MemoryMatch
) -> tuple[dict[str, Values], dict[str, Values]]:
    """The signals that all statements of a memory share, and further inputs of that kind."""
    candidates, said = pool.candidates, pool.chance(Flag.SAID)
    traits = np.array([each.traits for each in candidates])
    days, is_reply = np.array([each.day for each in candidates]), pool.is_reply
    retells = np.array([bool(each.sources) and each.layer != "GRAPH" for each in candidates])
    keywords = weighted_sum(matched.holds, matched.share)

    # How much a candidate boosts its neighbours: 1 for the best match, 0 for one far behind.
    fit = matched.closeness + keywords
    best = (fit if retells.all() else fit[~retells]).max()
    strength = np.clip(1 + (fit - best) / LENDING_RANGE, 0, 1)

    before, two_before, after, two_after = _neighbours(pool, -1, -2, 1, 2)
    holds = np.vstack([matched.holds, np.zeros(len(matched.share))])
    nearby = np.maximum.reduce([matched.holds, holds[before], holds[two_before], holds[after]])
    lent = np.append(strength, 0)
    asked = lent * np.append((traits & int(Trait.ASKS)) > 0, False)
    others = _among_the_others(pool, matched, fit)
    # A command is as good from the assistant as from a note.
    is_party_known = 1 - pool.chance(Flag.CODE)
    signals = {
        "semantic": matched.closeness,
        "keywords": keywords,
        "identifier": -1.0 * matched.lacks_identifier,
        "nearby": weighted_sum(nearby, matched.share),
        "reply": asked[before],
        "thread": _best_in_thread(pool, strength),
        "speaker": _speaker(pool, matched),
        "assistant": np.where(is_reply, said - 1, -said) * is_party_known,
        "date": _date(pool, days),
        "newer": (others["lateness"] + 0.5) * strength,
        "standalone": np.array([each.thread is None for each in candidates], float),
        "retells": retells * (pool.chance(Flag.OVERVIEW) - 1),
        **_priors(pool, days),
    }
    return signals, {
        **others,
        "strength": strength,
        "before": lent[before],
        "twoBefore": lent[two_before],
        "after": lent[after],
        "twoAfter": lent[two_after],
        "covered": matched.covered,
        "memoryBehindBest": matched.closeness - matched.closeness.max(),
        "memoryRank": np.log1p(np.argsort(np.argsort(-fit, kind="stable"))) / 2 - 1,
        "isReply": 1.0 * is_reply,
        "isTool": np.array([each.role == "tool" for each in candidates], float),
        "statementCount": np.log(matched.statement_count) / 2,
        "termCount": np.log1p(matched.term_count) / 2 - 1,
        "memorySaysWhen": 1.0 * ((traits & int(Trait.SAYS_WHEN)) > 0),
        "memorySaysName": 1.0 * ((traits & int(Trait.SAYS_NAME)) > 0),
        "memoryEndsAsking": 1.0 * ((traits & int(Trait.ENDS_ASKING)) > 0),
        "opensThread": np.array([1 / (1 + (each.position or 0)) for each in candidates]),
    }


def _among_the_others(pool: CandidatePool, matched: MemoryMatch, fit: Values) -> dict[str, Values]:
    """Whether it is like the best matches, and whether the same party said it before or after."""
    is_reply = pool.is_reply
    centred = matched.vectors - matched.vectors.mean(axis=0)
    alike = centred @ centred.T
    lengths = np.sqrt(alike.diagonal()) + 1e-6
    alike /= np.outer(lengths, lengths)
    np.fill_diagonal(alike, 0)
    times = np.array([each.seconds + (each.position or 0) / 1e4 for each in pool.candidates])
    of_party = alike * (is_reply[:, None] == is_reply)
    is_earlier = times < times[:, None]
    odds = np.exp(FEEDBACK_SHARPNESS * (fit - fit.max()))
    # An assistant's long turns hold most words, which makes every word look common.
    holders = matched.holds[~is_reply].sum(axis=0)
    rarity = np.log((np.sum(~is_reply) + 5) / (holders + 0.5)) * (holders > 0)
    best_of_party = np.where(is_reply, *(fit[k].max(initial=0) for k in (is_reply, ~is_reply)))
    return {
        "likeTheBest": 3 * weighted_sum(alike, odds / odds.sum()),
        "likeAnEarlier": 2 * (of_party * is_earlier).max(axis=1),
        "likeALater": 2 * (of_party * ~is_earlier).max(axis=1),
        "lateness": is_earlier.mean(axis=1) - 0.5,
        "behindOwnParty": fit - best_of_party,
        "usersKeywords": weighted_sum(matched.holds, rarity / max(rarity.sum(), 1e-6)),
    }


def _priors(pool: CandidatePool, days: Indexes) -> dict[str, Values]:
    candidates = pool.candidates
    layers = [
        "WORKING" if each.live and each.thread == pool.asking_thread else each.layer
        for each in candidates
    ]
    accesses = np.array([each.accesses for each in candidates])
    return {
        "layer": np.log([LAYER_PRIORITY[layer] for layer in layers]),
        "level": np.array([LEVEL_PRIORITY[each.level] for each in candidates]),
        "confidence": np.array([each.confidence for each in candidates]) - 1,
        "recency": 0.5 ** (np.maximum(0, pool.today - days) / HALF_LIFE_DAYS),
        "accessCount": accesses / (accesses + 10),
    }


def _neighbours(pool: CandidatePool, *steps: int) -> list[Indexes]:
    """For each step along the thread, the index of that neighbour, or -1 if it is not here."""
    # Threads are numbered far apart, and a memory outside any is a thread of its own.
    threads: dict[str, int] = {}
    places = np.array(
        [
            (threads.setdefault(each.thread or each.id, len(threads)) << 32) + (each.position or 0)
            for each in pool.candidates
        ]
    )
    order = np.argsort(places)
    wanted = places + np.array(steps)[:, None]
    found = order[np.searchsorted(places, wanted, sorter=order) % len(places)]
    return list(np.where(places[found] == wanted, found, -1))


def _best_in_thread(pool: CandidatePool, strength: Values) -> Values:
    """The best strength in each one's thread on its day. Outside a thread, that is its own."""
    sittings = [(each.thread or each.id, each.day) for each in pool.candidates]
    best: dict[tuple[str, int], float] = {}
    for sitting, value in zip(sittings, strength.tolist(), strict=True):
        best[sitting] = max(value, best.get(sitting, 0))
    return np.array([best[sitting] for sitting in sittings])


def _speaker(pool: CandidatePool, matched: MemoryMatch) -> Values:
    """0 for what the person asked about said, or what is said of them; -1 for the rest."""
    question = pool.question
    if not question.speakers:
        return np.zeros(len(pool.candidates))
    # The first named is usually the subject: "What did Ann give Bo?"
    standing = {fold(name): -0.4 if at else 0.0 for at, name in enumerate(question.speakers)}
    speakers = {each.speaker for each in pool.candidates}
    by_speaker = {name: standing.get(fold(name or ""), -1.0) for name in speakers}
    values = []
    for each, names_one in zip(pool.candidates, matched.names_speaker.tolist(), strict=True):
        value = by_speaker[each.speaker]
        if names_one and not each.traits & int(Trait.ADDRESSES):
            value = max(value, -0.4 if each.speaker else 0.0)
        values.append(value)
    return np.array(values)


def _date(pool: CandidatePool, days: Indexes) -> Values:
    """1 within a period that the question names, fading over the days after and, faster, before."""
    nearness = np.zeros(len(days))
    for period in pool.question.periods:
        gap = np.maximum(2 * (period.first.toordinal() - days), days - period.last.toordinal())
        nearness = np.maximum(nearness, np.where(gap > 0, 0.8 * np.exp(-abs(gap) / 6), 1))
    return nearness
