"""Reads texts with a spaCy pipeline. This runs in the extractor's process."""

from collections.abc import Sequence

from spacy.language import Language
from spacy.tokens import Doc

from graphsvc.language.extraction.claims import claims_in
from graphsvc.language.extraction.entities import names_in
from graphsvc.language.extraction.pieces import Parsed, Piece
from graphsvc.language.extraction.prefilter import spans_to_parse
from graphsvc.language.extraction.results import Claim, Name
from graphsvc.language.extraction.truecasing import Found, truecase


def parse(nlp: Language, pieces: Sequence[Piece]) -> list[Parsed]:
    is_english = nlp.lang == "en"
    cased = [truecase(each.text) if is_english else (each.text, []) for each in pieces]
    parts = [
        (text[start:end], (index, start))
        for index, (text, _) in enumerate(cased)
        for start, end in (spans_to_parse(text) if is_english else [(0, len(text))])
    ]
    names: list[dict[str, Name]] = [{} for _ in pieces]
    claims: list[list[Claim]] = [[] for _ in pieces]
    # Outside a memory zone, every new word would stay in the vocabulary for good.
    with nlp.memory_zone():
        for doc, (index, start) in nlp.pipe(parts, as_tuples=True):
            _mark(doc, start, cased[index][1])
            names[index] = {n.text.casefold(): n for n in names_in(doc)} | names[index]
            if speaker := pieces[index].speaker:
                claims[index] += [each.shifted(start) for each in claims_in(doc, speaker)]
    return [
        Parsed(text, list(named.values()), stated)
        for (text, _), named, stated in zip(cased, names, claims, strict=True)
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
