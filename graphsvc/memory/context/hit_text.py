"""The text of one search result, for a caller that puts it into a prompt with no dates."""

from graphsvc.language.text.secrets import with_masks
from graphsvc.memory.context.block import Reason
from graphsvc.memory.context.changes import Updater
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.context.wordings import Entry, Wording
from graphsvc.memory.retrieval.retriever import Hit

WHOLE_CHARS = 400


def text_for_prompt(hit: Hit, masks: bool) -> str:
    """What may have changed it comes after it, since the reader cannot tell which is the later."""
    memory, statements = hit.memory, hit.ranked.statements
    updater = Updater(hit.loaded, masks, with_history=True)
    entry = updater.entry(statements, Reason.MATCH)
    text = _line(entry or Entry(memory, Excerpter.of(memory, masks), statements, Reason.MATCH))
    changes = updater.changes_to(statements[0])
    newer = next(filter(None, (updater.replacement(e, Reason.REPLACEMENT) for e in changes)), None)
    return f"{text} (said later: {_line(newer)})" if newer else text


def _line(entry: Entry) -> str:
    """A long memory gives only its best sentences. The label has no date, and no role of user."""
    (best, *others), spans = entry.statements, [entry.excerpter.whole]
    text = with_masks(entry.excerpter.text[slice(*spans[0])])
    if len(text) > WHOLE_CHARS:
        wording = Wording([(best, best.whole)], has_lead=True)
        for each in others:
            parts = sorted([*wording.parts, (each, each.whole)], key=lambda part: part[1])
            if len(entry.text(longer := wording._replace(parts=parts))) > WHOLE_CHARS:
                break
            wording = longer
        text, spans = entry.text(wording), wording.spans
    return entry.label(spans, with_role=entry.memory.role != "user").partition(" ")[2] + text
