"""The named entities in a parsed text: the people, places, organisations and named things."""

import re
from itertools import groupby, pairwise

from spacy.tokens import Doc, Span, Token

from graphsvc.language.extraction.dictionaries import (
    COUNTRY,
    NEVER_A_NAME,
    is_common,
    is_first_name,
    population,
)
from graphsvc.language.extraction.results import Name
from graphsvc.language.text.lexicon import ROLES, TITLES
from graphsvc.language.text.terms import words

MAX_NAME_CHARS = 80

_AMOUNTS = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}
_NOT_IN_A_LIFE = {"NORP", "LANGUAGE"}
_CODE = re.compile(
    r"[(){}\[\]=_/<>|\\`*#$%^:]|\w(?:Error|Exception|Warning)\b|\d{3}|['’]d$|\b[a-z]+[A-Z]\w*[A-Z]"
)
_ABBREVIATIONS = frozenset(
    """
    ai api ui ux ci cd cv id ip it hr pr qa pdf csv css html http https json xml yaml sql url cpu
    gpu ram ssl tls dns sdk cli ide orm jwt mvp seo roi kpi faq diy tv pc gp ceo cto cfo vp am pm
    utc gmt est pst usd eur gbp asap fyi crud rest csrf xss dom cdn crm saas db ml llm js gps phd
    """.split()
)
_OF_PLACE = frozenset("in to from near around visit visited visiting".split())
_OF_EMPLOYER = frozenset("at for from joined".split())
_OF_PERSON = frozenset("with met told asked called named thanks hi hey dear".split())
_OF_NAME = (
    _OF_PLACE
    | _OF_EMPLOYER
    | frozenset("use uses using called named is and of with via on by".split())
)
_PATH = re.compile(r"[a-z]\.[a-z]{4}")
_VERSION = re.compile(r"v?\d[\d.x]*")


def names_in(doc: Doc) -> list[Name]:
    """spaCy's entities less its dates and amounts, and the proper nouns that it missed."""
    parts = (list(run) for is_part, run in groupby(doc, _is_part_of_name) if is_part)
    spans = [span for run in parts for span in _spans_in(run)]
    names = filter(None, map(_name, spans))
    return list({name.text.casefold(): name for name in names}.values())


def name_at(token: Token) -> Name | None:
    """The name that the token is a part of, if any."""
    doc, start, end = token.doc, token.i, token.i + 1
    if not _is_part_of_name(token):
        return None
    while start > 0 and _is_part_of_name(doc[start - 1]):
        start -= 1
    while end < len(doc) and _is_part_of_name(doc[end]):
        end += 1
    return _name(next(s for s in _spans_in(list(doc[start:end])) if s.start <= token.i < s.end))


def _is_part_of_name(token: Token) -> bool:
    label = token.ent_type_
    # spaCy takes some first names for nationalities.
    if label == "NORP" and token.tag_ == "NNP" and token.dep_ in ("nsubj", "appos"):
        return token.head.lower_ in ROLES or is_first_name(token.text)
    return label not in _AMOUNTS | _NOT_IN_A_LIFE if label else _is_proper(token)


def _spans_in(run: list[Token]) -> list[Span]:
    """spaCy often takes only a part of a name, as in "Google Calendar", and the rest joins it."""
    doc = run[0].doc
    entities = doc[run[0].i : run[-1].i + 1].ents
    if len(entities) > 1 and any(each.kb_id_ or each.label_ == "PERSON" for each in entities):
        starts = [run[0].i, *(each.start for each in entities[1:])]
    else:
        starts, entities = [run[0].i], entities[-1:]
    edges = pairwise([*starts, run[-1].i + 1])
    labels = [(each.label_, each.kb_id_) for each in entities] or [("", "")]
    return [
        Span(doc, *edge, label, kb_id=kb) for edge, (label, kb) in zip(edges, labels, strict=True)
    ]


def _is_proper(token: Token) -> bool:
    """Capitalised, and either tagged as a name or capitalised for no other reason."""
    if not token.text[0].isupper() or token.lower_ in NEVER_A_NAME:
        return False
    inside = token.i > 0 and not token.is_sent_start and token.nbor(-1).is_alpha
    return token.pos_ == "PROPN" or (inside and token.pos_ in ("NOUN", "ADJ") and token.is_title)


def _name(whole: Span) -> Name | None:
    span = _trimmed(whole)
    text = " ".join(span.text.split())
    if not text or len(text) > MAX_NAME_CHARS or _CODE.search(text) or "\n" in span.text:
        return None
    before = span.doc[span.start - 1].lower_ if span.start else ""
    # Truecasing has marked its names, and is sure of them.
    if whole.kb_id_:
        return Name(text, whole.label_)
    return Name(text, _type(span, whole.label_, before)) if _is_name(span, whole, before) else None


def _trimmed(span: Span) -> Span:
    def is_spare(token: Token) -> bool:
        return token.is_punct or token.is_space or token.tag_ == "POS" or token.text == "’s"

    doc, start, end = span.doc, span.start, span.end
    leads = "the", "a", "hey", "hi", "thanks", "dear", "everyone"
    while start < end and (is_spare(doc[start]) or doc[start].lower_ in leads):
        start += 1
    while start < end and (is_spare(doc[end - 1]) or _VERSION.fullmatch(doc[end - 1].text)):
        end -= 1
    end = next((t.i for t in doc[start:end] if "." in t.text and _VERSION.fullmatch(t.text)), end)
    # "Dr Patel" keeps the title, which tells a surname from a first name.
    if start < end and start and doc[start - 1].lower_.rstrip(".") in TITLES:
        start -= 1
    return doc[start:end]


def _is_name(span: Span, whole: Span, before: str) -> bool:
    said, after = words(span.text), span.doc[span.end : span.end + 1].text
    if len(span.text) < 2 or span.text.islower() or span.text[0].isdigit():
        return False
    # A part of a hyphenated word, or of a dotted path, is no name by itself.
    around = span.doc[max(0, span.start - 2) : span.end + 2].text
    if re.search(rf"\w-{re.escape(span.text)}|{re.escape(span.text)}-\w", around) or _PATH.search(
        span.text
    ):
        return False
    # "May" and "Will" are names where spaCy is sure of it.
    if whole.label_ == "PERSON" and is_first_name(said[0] if said else ""):
        return True
    if all(word in NEVER_A_NAME or word in _ABBREVIATIONS or word in TITLES for word in said):
        return False
    is_plain = all(map(is_common, said))
    if span.text.isupper():
        return population(span.text) == COUNTRY or (before in _OF_EMPLOYER and not is_plain)
    opens = span.start == span.sent.start or before.isspace() or before in ("-", ":", "*", "•")
    if is_plain and opens:
        is_subject = span.root.dep_ == "nsubj" and span.root.tag_ == "NNP"
        return (
            is_subject
            and after != ":"
            and (len(said) > 1 or is_first_name(said[0]) or bool(whole.label_))
        )
    if is_plain and not whole.label_ and before in ("a", "an", "my"):
        return False
    # One ordinary word with a capital is as often a label or a class.
    return (
        not is_plain
        or len(said) > 1
        or before in _OF_NAME
        or whole.label_ in ("GPE", "ORG", "PRODUCT")
    )


def _type(span: Span, label: str, before: str) -> str:
    """The small spaCy model takes many towns for firms or people, and many products for either."""
    text, first = span.text, span[0].text
    if population(text) and (before in _OF_PLACE or not is_first_name(text)):
        is_town = before in _OF_PLACE or not is_common(text)
        return "GPE" if is_town and before not in ("at", "for") else label or "NAME"
    if first.lower().rstrip(".") in TITLES:
        return "PERSON"
    is_short = len(text.split()) <= 2 and before not in ("at", "in", "the")
    if is_first_name(first) and is_short and not is_common(text.split()[-1]):
        return "PERSON"
    if label != "PERSON" or is_first_name(first):
        return label or "NAME"
    acts = span.root.dep_ in ("nsubj", "poss", "appos", "attr", "conj") or before in _OF_PERSON
    return "PERSON" if acts and text.istitle() and not is_common(first) else "NAME"
