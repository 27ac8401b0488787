"""Reads texts with a spaCy pipeline. This runs in the extractor's process."""

import re
from collections.abc import Sequence

from more_itertools import constrained_batches
from spacy.language import Language
from spacy.tokens import Doc

from graphsvc.language.extraction.asserted import asserted_claims
from graphsvc.language.extraction.claims import MAX_CLAIMS, claims_in
from graphsvc.language.extraction.entities import MAX_NAMES, names_in
from graphsvc.language.extraction.people import with_roles
from graphsvc.language.extraction.prefilter import spans_to_parse
from graphsvc.language.extraction.results import Claim, Extraction, Name
from graphsvc.language.extraction.truecasing import Found, truecase
from graphsvc.language.statements.pasted import own_prose

# At worst, spaCy takes about 8 kB of memory for each character of a batch.
BATCH_CHARS = 20_000
# Up to 2,000 characters, which end with a sentence if they can, and else with a word.
_PIECE = re.compile(r".{1,2000}\Z|.{500,2000}(?<=[.!?\n])\s|.{1,2000}\s|.{1,2000}", re.DOTALL)


def read_texts(nlp: Language, texts: Sequence[tuple[str, str | None]]) -> list[Extraction]:
    is_english = nlp.lang == "en"
    cased = [truecase(own_prose(t)) if is_english else (own_prose(t), []) for t, _ in texts]
    parts = [
        (piece[0], (index, start + piece.start()))
        for index, (text, _) in enumerate(cased)
        for start, end in (spans_to_parse(text) if is_english else [(0, len(text))])
        for piece in _PIECE.finditer(text[start:end])
    ]
    names: list[dict[str, Name]] = [{} for _ in texts]
    claims: list[list[Claim]] = [[] for _ in texts]
    # Outside a memory zone, every new word would stay in the vocabulary for good.
    with nlp.memory_zone():
        for batch in constrained_batches(parts, BATCH_CHARS, get_len=lambda part: len(part[0])):
            for doc, (index, start) in nlp.pipe(batch, as_tuples=True):
                _mark(doc, start, cased[index][1])
                names[index] = {n.text.casefold(): n for n in names_in(doc)} | names[index]
                if speaker := texts[index][1]:
                    claims[index] += [each.shifted(start) for each in claims_in(doc, speaker)]
    return [
        _extraction(text, list(named.values())[:MAX_NAMES], stated, speaker)
        for (text, _), named, stated, (_, speaker) in zip(cased, names, claims, texts, strict=True)
    ]


def _mark(doc: Doc, offset: int, found: Sequence[Found]) -> None:
    """Make the truecased names entities, in place of any that they overlap."""
    inside = [each for each in found if offset <= each.span[0] < offset + len(doc.text)]
    spans = [
        span
        for (start, end), type in inside
        if (span := doc.char_span(start - offset, end - offset, type, kb_id="truecased"))
    ]
    if spans:
        taken = {token.i for span in spans for token in span}
        doc.set_ents([*spans, *(e for e in doc.ents if taken.isdisjoint(range(e.start, e.end)))])


def _extraction(
    text: str, names: list[Name], claims: list[Claim], speaker: str | None
) -> Extraction:
    if speaker:
        names, ties = with_roles(text, names, speaker)
        claims = [*ties, *claims, *asserted_claims(text, names, claims, speaker)]
    return Extraction(names, claims[:MAX_CLAIMS])
