"""Fits the link scorer, on stores and pairs that the reader has not seen."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from graphsvc.language.embedder import Embedder
from graphsvc.language.reader.labels import CHANGES, Flag, Relation
from graphsvc.language.statements.standing import Labels
from graphsvc.memory.indexing import may_link
from graphsvc.memory.records import MIN_CHANCE_SHOWN
from graphsvc.memory.write.link_scorer import (
    NEAREST,
    SCORER_FILE,
    LinkScorer,
    Pair,
    Stated,
    repeat_inputs,
)
from training.corpus import is_held_out, read_lines, read_stores
from training.statements import relation_of, statements_of

# The stores have under a hundred links above this, too few to fit it on. A higher score
# leaves out an ordinary move or change of job, and is hardly more precise on the pairs.
SURE = 0.7


class Choice(NamedTuple):
    """A statement with its nearest earlier ones, and what it does to each."""

    is_of_store: bool
    pairs: list[Pair]
    relations: list[Relation]


async def fit_links(embedder: Embedder) -> str:
    choices = [each async for each in _of_stores(embedder)]
    choices += [each async for each in _of_pairs(embedder)]
    every = [both for each in choices for both in zip(each.pairs, each.relations, strict=True)]
    first = _weights([pair.inputs for pair, _ in every], [e in CHANGES for _, e in every])
    scorer = LinkScorer(
        before_reading=first,
        after_reading=[],
        restatements=await _fit_repeats(embedder, []),
        repeats=await _fit_repeats(embedder, await _on_other_subjects(embedder)),
        sure=SURE,
    )

    chosen = [(each, at) for each in choices for at in scorer.shortlist(each.pairs)]
    pairs, truth = [e.pairs[at] for e, at in chosen], [e.relations[at] for e, at in chosen]
    found = await embedder.reader.relations([(e.earlier.text, e.later.text) for e in pairs])
    read = list(zip(pairs, found, strict=True))
    is_change = [each in CHANGES for each in truth]
    scorer.after_reading = _weights([scorer.inputs_with(*each) for each in read], is_change)

    sureness = np.array([scorer.sureness(*each) for each in read])
    is_whole = np.isin(truth, (Relation.REPLACES, Relation.CORRECTS))
    SCORER_FILE.write_text(scorer.model_dump_json(indent=2) + "\n", "utf-8")
    LinkScorer.load.cache_clear()

    is_shown = np.array([scorer.chance(*each) >= MIN_CHANCE_SHOWN for each in read])
    lines = []
    for is_of_store, name in ((True, "Stores"), (False, "Pairs")):
        some = np.array([each.is_of_store == is_of_store for each, _ in chosen])
        total = sum(
            r in CHANGES for e in choices if e.is_of_store == is_of_store for r in e.relations
        )
        shown = np.isin(truth, CHANGES)[some & is_shown]
        sure = is_whole[some & (sureness >= scorer.sure)]
        lines.append(
            f"{name}: {total} changes among the nearest, {some.sum()} pairs read, "
            f"{shown.sum()} of {len(shown)} links right, {sure.sum()} of {len(sure)} sure ones"
        )
    return "\n".join([*lines, await report_unseen(embedder)])


async def report_unseen(embedder: Embedder) -> str:
    """What the saved scorer makes of changes and restatements that nothing is fitted on."""
    scorer, outcomes = LinkScorer.load(), defaultdict(list)
    for _, name, *texts in read_lines("pairs/unseen-relations-*", 4):
        pair = await _alone(embedder, texts, is_previous=False)
        (relations,) = await embedder.reader.relations([pair.texts])
        is_read = bool(scorer.shortlist([pair]))
        is_shown = is_read and scorer.chance(pair, relations) >= MIN_CHANCE_SHOWN
        is_sure = is_read and scorer.sureness(pair, relations) >= scorer.sure
        outcomes[name].append((is_shown, is_sure))
    return "\n".join(
        f"Unseen pairs, {name}: of {len(found)}, {sum(shown for shown, _ in found)} are linked "
        f"and {sum(sure for _, sure in found)} are sure"
        for name, found in outcomes.items()
    )


def _weights(inputs: Sequence[Sequence[float]], truth: Sequence[bool]) -> list[float]:
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=1_000)
    model.fit(np.array(inputs, float), truth)
    return [round(float(each), 3) for each in model.coef_[0]]


async def _fit_repeats(embedder: Embedder, unrelated: Sequence[tuple[str, str]]) -> list[float]:
    """A further thing of the same kind is no repeat, and nor is a change or a near miss."""
    rows = [(*texts, False) for texts in unrelated]
    for language, _, statement, *others in read_lines("pairs/repeats-unseen-*", 7):
        rows += [(statement, each, at < 2) for at, each in enumerate(others)]
        both = _joined(statement, others[2], "and" if language == "en" else ",")
        rows += [(statement, both, False), (both, statement, True), (others[0], statement, True)]
    changes = filter(is_held_out, read_lines("pairs/changes-*", 7))
    rows += [(fields[2], each, False) for fields in changes for each in fields[3:5]]
    inputs = []
    for *texts, _ in rows:
        pair = await _alone(embedder, list(map(str, texts)), is_previous=False)
        inputs.append(repeat_inputs(pair.earlier, pair.later, pair.likeness))
    return _weights(inputs, [is_repeat for *_, is_repeat in rows])


async def _on_other_subjects(embedder: Embedder) -> list[tuple[str, str]]:
    """Each statement with the nearest of another line, such as two limits on different drugs.

    Without these, any two statements that are alike and share no term would pass for a paraphrase.
    """
    lines = list(read_lines("pairs/repeats-unseen-*", 7))
    others = [(line, text) for line in lines for text in (line[2], line[4])]
    own, rest = [
        np.array([each.vector for each in await embedder.read(texts)])
        for texts in ([line[2] for line in lines], [text for _, text in others])
    ]
    found = []
    for line, likeness in zip(lines, embedder.calibration.likenesses(own, rest), strict=True):
        usable = [at for at, (e, _) in enumerate(others) if e is not line and e[0] == line[0]]
        if usable:
            found.append((line[2], others[usable[likeness[usable].argmax()]][1]))
    return found


def _joined(one: str, other: str, joint: str) -> str:
    """Two that differ in their object, as one sentence that names both."""
    first, second = one.rstrip(".").split(), other.rstrip(".").split()
    words = []
    for kind, start, end, other_start, other_end in SequenceMatcher(
        None, first, second
    ).get_opcodes():
        words += first[start:end] + [joint] * (kind == "replace")
        words += second[other_start:other_end] * (kind != "equal")
    return " ".join(words)


async def _stated(embedder: Embedder, texts: Sequence[str]) -> list[Stated]:
    return [
        Stated(text, each.vector, Labels.of(each), each.has(Flag.CORRECTS))
        for text, each in zip(texts, await embedder.read(texts), strict=True)
    ]


async def _of_stores(embedder: Embedder) -> AsyncIterator[Choice]:
    for store in read_stores("ranker"):
        marked = [each for each in statements_of(store) if not each.is_reply]
        stated = await _stated(embedder, [each.text for each in marked])
        vectors = np.array([each.vector for each in stated])
        likeness = embedder.calibration.likenesses(vectors, vectors).tolist()
        linked = [at for at, each in enumerate(stated) if may_link(each.labels)]
        for new in linked:
            earlier = [at for at in linked if marked[at].turn < marked[new].turn]
            nearest = sorted(earlier, key=likeness[new].__getitem__, reverse=True)[:NEAREST]
            choice = Choice(True, [], [])
            for at in nearest:
                if (relation := relation_of(store, marked[at], marked[new])) is not None:
                    nearness = likeness[new][at], likeness[new][nearest[0]] - likeness[new][at]
                    choice.pairs.append(Pair(stated[at], stated[new], *nearness, False))
                    choice.relations.append(relation)
            yield choice


async def _of_pairs(embedder: Embedder) -> AsyncIterator[Choice]:
    """Each as a store of two statements. Half of them are said one straight after the other."""
    changes = list(filter(is_held_out, read_lines("pairs/changes-*", 7)))
    rows = [(one[2], other[3], Relation.KEEPS) for one, other in pairwise(changes)]
    for _, _, statement, change, *near_misses, _ in changes:
        rows.append((statement, change, Relation.REPLACES))
        rows += [(statement, each, Relation.KEEPS) for each in near_misses]
    for _, name, *texts in filter(is_held_out, read_lines("pairs/relations-*", 4)):
        rows.append((texts[0], texts[1], Relation[name.upper()]))
    for _, _, statement, *repeats in read_lines("pairs/repeats-unseen-*", 7):
        rows += [(statement, each, Relation.KEEPS) for each in repeats[:2]]
    for number, (*texts, relation) in enumerate(rows):
        is_previous = relation is Relation.CORRECTS or bool(number % 2)
        yield Choice(False, [await _alone(embedder, texts, is_previous=is_previous)], [relation])


async def _alone(embedder: Embedder, texts: Sequence[str], *, is_previous: bool) -> Pair:
    earlier, later = await _stated(embedder, texts)
    likeness = embedder.calibration.likenesses(earlier.vector[None], later.vector[None]).item()
    return Pair(earlier, later, likeness, 0, is_previous)
