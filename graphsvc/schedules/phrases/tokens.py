"""A phrase as the grammar sees it: each word in one spelling, and numbers in digits."""

import re
import unicodedata
from dataclasses import dataclass

from graphsvc.language.text import dates
from graphsvc.shared.errors import AmbiguousScheduleError

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
MONTHS = [name.lower() for name in dates.MONTHS]

_TOKEN = re.compile(
    r"""
      (?:africa|america|antarctica|arctic|asia|atlantic|australia|europe|indian|pacific|etc|us
        |canada|brazil|mexico|chile)(?:/[\w+-]+)+
    | (?:utc|gmt)\ ?[+-]\d{1,2}(?::?\d\d)?(?![\d:])
    | \+\d+[:.]\d+
    | \d{4}-\d\d-\d\d(?:t\d\d:\d\d(?::\d\d)?(?:z|[+-]\d\d:\d\d)?)?
    | \d{1,4}/\d{1,2}(?:/\d{1,4})? | \d{1,2}\.\d{1,2}\.\d{4}
    | \d+(?:st|nd|rd|th)\b | \d+(?:[:.]\d+)* | :\d\d
    | (?<![a-z])[ap]\.\ ?m\b\.? | o['’\ ]?clock | [^\W\d_]+ | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Forms that would otherwise be cut into tokens at the wrong places.
_RESPELT = {
    r"\b(bi|semi|half|mid|quarter|week|month|\w+ty)-(?=[a-z])": r"\1 ",
    r"\b(\d+)-(hour|week|month)ly\b": r"every \1 \2s",
    r"(?<=\bat )(\d\d?)h(\d\d)\b": r"\1:\2",
    r"(?<=\bat )(\d\d?)h\b(?! intervals)": r"\1:00",
    r"(?<=\d)([ap])\b(?![.'’]?m\b)": r"\1m",
    r"\bm-f\b": "Mon-Fri",
    r"(?<=day)['’]s\b": "s",
}
# A signed number after a zone or a time, unless it is a further time or has a unit.
_OFFSET = re.compile(
    r"""(?: (?P<zone>(?<![\w/])(?:utc|gmt))\W{0,2}?
        | (?<=\d[ap]m)|(?<=\d\ [ap]m)|(?<=[ap]\.m\.)|(?<=:\d\d)
        | (?<=noon)|(?<=midnight)|(?<=clock)|(?<=at\ \d)|(?<=at\ \d\d)
        | (?-i:(?<=[A-Z][A-Z]T|[ ][ECMP]T)(?<!GMT)) )
    (?P<before>[\s,(]*)(?P<sign>[-+−–—‑‐]|plus|minus)(?P<after>\s*)
    (?P<size>\d+(?:[:.,h\ ]\d+)*h?)(?!\w|[:.]\d|\ ?(?:[ap]\.?m\b|utc|gmt))""",
    re.VERBOSE | re.IGNORECASE,
)
_OFFSET_SIZE = re.compile(r"(\d\d?)(?:[:h]?([0-5]\d)|h)?", re.IGNORECASE)
_MAX_OFFSET_HOURS = 14
_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()

# What is read, and all that is written for it.
_SPELLINGS = {
    "second": "s, sec, secs, seconds",
    "minute": "m, min, mins, minutes",
    "hour": "h, hr, hrs, hours",
    "day": "d, days",
    "week": "w, wk, wks, weeks",
    "fortnight": "fortnights",
    "month": "mo, months",
    "quarter": "quarters",
    "year": "y, yr, yrs, years",
    "every": "each",
    "every other": "alternate, alternating, every alternate",
    "every minute": "minutely",
    "every hour": "hourly",
    "every half hour": "half every hour",
    "every 15 minute": "quarter every hour",
    "monday wednesday friday": "mwf",
    "every day": "daily, everyday, every day of the week, 7 day a week",
    "every night": "nightly, nights",
    "every morning": "mornings",
    "every afternoon": "afternoons",
    "every evening": "evenings",
    "every week": "weekly",
    "every fortnight": "fortnightly",
    "every month": "monthly",
    "every quarter": "quarterly",
    "every 6 month": "semiannually, semi every year, half every year",
    "every year": "yearly, annually",
    "weekday": "weekdays, week day, workday, workdays, work day, working day, business day",
    "weekday night": "weeknight, weeknights",
    "weekend": "weekends, weekend day",
    "biweekly": "bi every week, semiweekly, semi every week",
    "bimonthly": "bi every month, semimonthly, semi every month",
    "biannually": "bi every year",
    "2 times": "twice",
    "3 times": "thrice",
    "a": "an",
    "and": "&, +, plus, and also",
    "at": "@",
    "-": "–, —, ‑, −",
    ",": ";, (, )",
    "noon": "midday, mid day, 12 noon",
    "midnight": "12 midnight",
    "last": "final",
    "through": "thru",
    "until": "till, til, ending, up to",
    "starting": "beginning, starts, commencing",
    "except": "excluding, but not, but, not, except for, apart from, other than, skipping",
    "tomorrow": "tmrw",
    "tuesday": "tues",
    "wednesday": "weds",
    "thursday": "thur, thurs",
    "september": "sept",
    "30th": "thirtieth",
}
_READ = {
    **{name[:3]: name for name in WEEKDAYS + MONTHS},
    **{word: str(number) for number, word in enumerate(_NUMBERS)},
    **{word: str(10 * number) for number, word in enumerate(_TENS, 2)},
    **{word: f"{number}th" for number, word in enumerate(_ORDINALS, 1) if word != "second"},
    **{each: read for read, written in _SPELLINGS.items() for each in written.split(", ")},
}
_LONGEST = max(len(written.split()) for written in _READ)


@dataclass(frozen=True)
class Token:
    text: str
    written: str


def tokens_in(phrase: str) -> list[Token]:
    plain = unicodedata.normalize("NFKC", phrase).strip().strip("\"'“”`").rstrip(".! ")
    plain = _OFFSET.sub(_spelt_offset, plain)
    for pattern, replacement in _RESPELT.items():
        plain = re.sub(pattern, replacement, plain, flags=re.IGNORECASE)
    tokens: list[Token] = []
    for match in _TOKEN.finditer(plain):
        # The full stop of an abbreviation.
        if match[0] == "." and tokens and tokens[-1].written.lower() != tokens[-1].text:
            continue
        for text in _spelt(match[0].lower()).split():
            tokens.append(Token(text, match[0]))
            _join(tokens)
    return tokens


def _spelt_offset(match: re.Match[str]) -> str:
    """As "UTC+5:30". Left alone, its sign would be read as "and" or "to"."""
    is_east, size = match["sign"].lower() in ("+", "plus"), _OFFSET_SIZE.fullmatch(match["size"])
    is_signed = bool(match["before"]) and not match["after"] and not match["sign"].isalpha()
    if not match["zone"]:
        is_time = size and int(size[1]) > _MAX_OFFSET_HOURS and not is_signed
        # As in 09:00+02:00, which the grammar reads after a date and otherwise refuses.
        is_joined = ":" in match["size"] and match[0] == "+" + match["size"]
        if is_time or is_joined or not (is_east or is_signed):
            return match[0]
        is_signed = is_signed and (is_east or match["size"].startswith("0"))
    if size and (match["zone"] or is_signed):
        before = " (" if "(" in match["before"] else " "
        return f"{before}UTC{'+' if is_east else '-'}{size[1]}:{size[2] or '00'}"
    raise AmbiguousScheduleError(
        f'"{match[0].strip()}" could be an offset or a time. Write an offset as UTC+05:30, and '
        'join times with "and" or "to".'
    )


def _spelt(word: str) -> str:
    if re.fullmatch(r"[ap]\. ?m\.?|o['’ ]?clock|(?:utc|gmt) [+-].*", word):
        return re.sub(r"[.'’ ]", "", word)
    return _READ.get(word) or re.sub(r"(?<=\d)(?:st|nd|rd)$", "th", word)


def _join(tokens: list[Token]) -> None:
    """Read the last few as one, where they are a number or a set phrase."""
    if len(tokens) > 1 and tokens[-2].written.lower() in _TENS and tokens[-1].written.isalpha():
        tens, ones = tokens[-2:]
        digit = "2th" if ones.written.lower() == "second" else ones.text
        if re.fullmatch(r"[1-9](?:th)?", digit):
            tokens[-2:] = [Token(tens.text[0] + digit, f"{tens.written} {ones.written}")]
    for size in range(min(_LONGEST, len(tokens)), 1, -1):
        if read := _READ.get(" ".join(token.text for token in tokens[-size:])):
            written = " ".join(dict.fromkeys(token.written for token in tokens[-size:]))
            tokens[-size:] = [Token(text, written) for text in read.split()]
            return
