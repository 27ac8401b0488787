"""The values in a clause that can change: amounts, days, times, numbers and addresses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphsvc.language.text.dates import MONTHS
from graphsvc.language.text.segments import Span

_COUNTS = {
    word: str(count)
    for count, word in enumerate(
        "two three four five six seven eight nine ten eleven twelve".split(), 2
    )
} | {"once": "1", "twice": "2", "fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40"}
_NUMBER = rf"(?:\d+(?:,\d{{3}})*(?:\.\d+)?|(?:{'|'.join(_COUNTS)}|fifty|one(?= hundred))\b)"
_AMOUNT = rf"{_NUMBER}(?:(?:-| to )\d+(?= ?[a-z%]))?(?: hundred| thousand| million)?"
_MONTH = "|".join([*MONTHS, "Sept", *(month[:3] for month in MONTHS)]).lower()
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_UNITS = {
    "dose": "mg|mcg|µg|ml|iu|units|milligrams?|micrograms?|tablets?|pills?|puffs?",
    "weight": "kgs?|kilos?|lbs?|pounds(?! (?:a|per) )|stone|grams?",
    "length": "km|kilomet(?:er|re)s?|miles?|cm|mm|met(?:er|re)s?|inch(?:es)?|ft|feet",
    "size": "[kmgt]i?b|[kmg]bps",
    "duration": "ms|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?|weeks?|months?|yrs?|years?",
    "percent": "%|percent|per cent",
    "temperature": "°[cf]?|degrees",
}
# The first that matches at a place is taken.
_PATTERNS = {
    "email": r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    "url": r"https?://\S+[\w/]|\d{1,3}(?:\.\d{1,3}){3}"
    r"|[a-z][\w-]*(?:\.[\w-]+)*\.(?:com|org|net|io|dev|app|co|internal|local|example)\b",
    "date": rf"\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|(?:{_DAY}(?: of)? (?:{_MONTH})\b"
    rf"|(?:{_MONTH})\.? (?:the )?{_DAY}\b(?!:| ?[ap]m))(?:,? 20\d\d)?"
    r"|(?<=the )\d\d?(?:st|nd|rd|th)\b(?! (?!at|of|now|instead|not|in|and)[a-z])",
    "phone": r"(?=(?:[\s().+-]{0,2}\d){7})(?:\+|\(|0|\d{3}[ .-]|(?=\d{10}))[\d\s().-]{4,18}\d",
    "weekday": r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b|(?:tues?|weds?|thurs?|fri)\b",
    "month": rf"(?:{'|'.join(each.lower() for each in MONTHS if each != 'May')})\b|q[1-4]\b"
    r"|(?<=\b(?:in|to|of|by) )may\b",
    "time": rf"(?:\d\d?(?:[:.]\d\d)?|{_NUMBER}) ?(?:[ap]m\b|[ap]\.m\.|o'?clock)|\d\d?:\d\d\b"
    r"|noon\b|midday\b|midnight\b",
    "money": rf"[$£€¥₹] ?{_AMOUNT}(?:[km]\b)?|{_AMOUNT}(?:k\b|[$£€]"
    r"| ?(?:dollars|bucks|quid|euros?|usd|eur|gbp|grand|pounds(?= (?:a|per) ))\b)",
    **{kind: rf"{_AMOUNT}[ -]?(?:{units})(?![a-z])" for kind, units in _UNITS.items()},
    "version": r"v\d+(?:\.\d+)*\b|\d+\.\d+(?:\.\d+)+",
    "number": rf"{_AMOUNT}(?:x|st|nd|rd|th)?(?![\w/])",
}
_VALUE = re.compile(
    r"(?<![\w#/.-])(?:" + "|".join(f"(?P<{k}>{each})" for k, each in _PATTERNS.items()) + ")"
)
_DAYS = frozenset({"date", "weekday", "month"})
_NEVER_A_BARE_NUMBER = _DAYS | {"email", "url", "phone"}
CALENDAR = _DAYS | {"time"}


class Value(NamedTuple):
    """`key` is the same for two spellings of one value."""

    kind: str
    key: str
    span: Span

    def is_like(self, other: "Value") -> bool:
        """Whether one could take the other's place. People leave units out: "make it 6"."""
        kinds = {self.kind, other.kind}
        is_bare = "number" in kinds and kinds.isdisjoint(_NEVER_A_BARE_NUMBER)
        return len(kinds) == 1 or kinds <= _DAYS or is_bare

    def equals(self, other: "Value") -> bool:
        """ "March" and "the 3rd" are both the same day as "3 March"."""
        mine, theirs = set(self.key.split()), set(other.key.split())
        return self.is_like(other) and (mine <= theirs or theirs <= mine)


def values_in(text: str) -> Iterator[Value]:
    """The text is in lower case."""
    for match in _VALUE.finditer(text):
        kind = match.lastgroup or ""
        yield Value(kind, _key(kind, match[0]), match.span())


def _key(kind: str, said: str) -> str:
    if kind in ("email", "url"):
        return said
    if kind == "phone":
        return re.sub(r"\D", "", said)[-9:]
    parts = re.findall(r"\d+(?:\.\d+)?|[a-z]+", re.sub(r",(?=\d{3})|:00", "", said))
    parts = [_COUNTS.get(each, each) for each in parts]
    if kind in _DAYS:
        return " ".join(each[:3] for each in parts if each not in "st nd rd th of the".split())
    numbers = "_".join(each for each in parts if each[0].isdigit()) or said
    numbers += "000" * bool({"k", "grand", "thousand"}.intersection(parts))
    unit = parts[-1][:2].rstrip("s") if kind in ("duration", "size") or "m" in said[-2:] else ""
    return f"{numbers} {unit}".strip()
