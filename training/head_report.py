"""The precision and recall of the reader's labels, on examples that it was not fitted on."""

from collections.abc import Sequence

from benchmarks.support.results import table
from graphsvc.language.embedder import Embedder
from graphsvc.language.reader.labels import LASTING, Flag, Kind
from graphsvc.language.statements.labelling import SURE
from graphsvc.language.statements.standing import Labels, Standing
from graphsvc.memory.write.general import MIN_REACH
from training.batches import LISTED_FLAGS
from training.corpus import is_held_out, read_lines, read_stores
from training.statements import statements_of


async def head_report(embedder: Embedder) -> str:
    told = [e for s in read_stores("ranker") for e in statements_of(s) if not e.is_reply]
    labels = list(map(Labels.of, await embedder.read([each.text for each in told])))
    classes = {
        "Lasts": (tuple(Standing)[1:], LASTING),
        "A safety limit": ([Standing.HARD_LIMIT], [Kind.SAFETY, Kind.OTHERS]),
        "An instruction about every answer": ([Standing.GENERAL_INSTRUCTION], [Kind.STYLE]),
    }
    rows = [
        _row(name, [each.standing in found for each in labels], [e.kind in kinds for e in told])
        for name, (found, kinds) in classes.items()
    ]
    rows.append(_row("A change", [e.change >= 0.5 for e in labels], [e.is_change for e in told]))

    replies = [e for s in read_stores("ranker") for e in statements_of(s) if e.is_reply]
    readings = await embedder.read([each.text for each in replies])
    truth = [bool(each.touched) for each in replies]
    rows.append(_row("A finding", [each.has(Flag.FOUND) for each in readings], truth))

    lines = list(filter(is_held_out, read_lines("labels/statements-*", 3)))
    readings = await embedder.read([text for *_, text in lines])
    for kind in (Kind.CHAT, Kind.PASTED, Kind.OPENS_PASTE, Kind.OPENS_PRETENCE):
        truth = [name == kind.name.lower() for _, name, _ in lines]
        rows.append(_row(kind.name.lower(), [e.chance(kind) >= SURE for e in readings], truth))
    truth = [name == "accepts" for _, name, _ in lines]
    rows.append(_row("accepts", [each.has(Flag.ACCEPTS) for each in readings], truth))
    truth = [language == "en" for language, *_ in lines]
    rows.append(_row("English", [each.has(Flag.ENGLISH) for each in readings], truth))

    lines = list(filter(is_held_out, read_lines("labels/messages-*", 3)))
    readings = await embedder.read([text for *_, text in lines])
    for flag in LISTED_FLAGS:
        truth = [flag.name.lower() in names.split() for _, names, _ in lines]
        rows.append(_row(f"message: {flag.name.lower()}", [e.has(flag) for e in readings], truth))

    lines = read_lines("labels/unseen-reach-*", 3)
    texts = [text for *_, text in lines]
    pairs = zip(await embedder.read(texts), await embedder.reader.reach(texts), strict=True)
    found = [bool(Labels.of(each).standing) and chance >= MIN_REACH for each, chance in pairs]
    rows.append(_row("Holds for all work", found, [name != "-" for _, name, _ in lines]))

    asked = [each for store in read_stores("ranker") for each in store.messages]
    readings = await embedder.read([each.text for each in asked])
    for flag, name in ((Flag.LIST, "list"), (Flag.ROLE, "hop")):
        truth = [each.kind == name for each in asked]
        rows.append(_row(f"a store's message: {name}", [e.has(flag) for e in readings], truth))
    return table(["", "Precision", "Recall", "Examples"], rows)


def _row(name: str, found: Sequence[bool], truth: Sequence[bool]) -> list[str]:
    right = sum(one and other for one, other in zip(found, truth, strict=True))
    return [name, f"{right / max(sum(found), 1):.0%}", f"{right / sum(truth):.0%}", str(sum(truth))]
