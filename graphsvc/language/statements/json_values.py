"""Splits JSON into its small objects, and larger ones into their keys, each with its value."""

import json
import re
from itertools import pairwise

from graphsvc.language.statements.statement import NO_SPAN, Cue, Statement
from graphsvc.language.text.segments import Span

_STRING = r'"(?:[^"\\]|\\.)*+"'
_SCALAR = rf"(?:{_STRING}|[-+.\w]++)"
# A list of plain values counts as one value.
_TOKEN = re.compile(
    rf"(?P<key>{_STRING})\s*:\s*(?:(?P<value>{_SCALAR}|\[(?:\s*+{_SCALAR}\s*+,?)*+\s*\])"
    rf"|\[?\s*(?P<nested>\{{))|{_STRING}|[{{}}]"
)
_NAMES_OBJECT = re.compile(r'"(?:id|name|title|key|sku)"', re.IGNORECASE)
MAX_LABEL_CHARS = 60
# An object with nothing nested in it stays whole up to this length, which is about two items.
SMALL_OBJECT_CHARS = 220


def split_json(text: str, span: Span) -> list[Statement]:
    """Each object is a section. There are none if the span is not a JSON object or list."""
    if text[span[0]] not in "{[":
        return []
    try:
        json.loads(text[span[0] : span[1]])
    except (ValueError, RecursionError):
        return []
    objects: list[tuple[Span, list[re.Match[str]]]] = []
    open_objects: list[list[re.Match[str]]] = []
    for token in _TOKEN.finditer(text, *span):
        if token["value"]:
            open_objects[-1].append(token)
        elif token[0] == "{" or token["nested"]:
            open_objects.append([])
            objects.append((token.span("key") if token["key"] else NO_SPAN, open_objects[-1]))
        elif token[0] == "}":
            open_objects.pop()
    cues = Cue.VALUE | Cue.INDIVISIBLE | Cue.NEEDS_LABEL
    found = []
    for section, (key, pairs) in enumerate(objects):
        whole = (pairs[0].start(), pairs[-1].end()) if pairs else NO_SPAN
        is_flat = all(text[a.end() : b.start()].strip() == "," for a, b in pairwise(pairs))
        if pairs and is_flat and sum(len(pair[0]) + 2 for pair in pairs) <= SMALL_OBJECT_CHARS:
            found.append(Statement(whole, whole, cues, key, section))
        else:
            label = _label(key, pairs)
            found += [Statement(pair.span(), pair.span(), cues, label, section) for pair in pairs]
    return sorted(found, key=lambda each: each.span)


def _label(key: Span, pairs: list[re.Match[str]]) -> Span:
    """What tells the object from others: its id or name, else its key, else its first pair."""
    short = [pair for pair in pairs if len(pair[0]) <= MAX_LABEL_CHARS]
    names = [pair.span() for pair in short if _NAMES_OBJECT.fullmatch(pair["key"])]
    return [*names, *[key] * (key != NO_SPAN), *(pair.span() for pair in short[:1]), NO_SPAN][0]
