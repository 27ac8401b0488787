"""The time that opens each of WhatsApp's messages, written as the phone's locale has it."""

import re

import jdatetime

from graphsvc.runtime import clock
from graphsvc.shared.errors import InvalidInputError

_DATE = r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}"
_CLOCK = (
    r"(?P<before>[^\d\s\]-]{1,8}\s?)?(?P<clock>\d\d?(?:[:.]|\sh\s)\d\d(?:[:.]\d\d|\smin\s\d\d\ss)?)"
    r"(?P<after>[^\d\]–:-]{0,24}?)"
)
# Bulgarian has a letter after the year, and Vietnamese has the clock first.
TIMES = rf"(?P<date>{_DATE})(?:\.|\s?г\.)?[,،]?\s+{_CLOCK}", rf"{_CLOCK},?\s+(?P<date>{_DATE})"

_HALVES = {
    "": "klo kl uhr h à às ч น".split(),
    " AM": "am vorm 上午 凌晨 清晨 早上 오전 午前 ص öö πμ pg pd sa ጥዋት قظ".split(),
    " PM": "pm nachm 下午 中午 傍晚 晚上 오후 午後 م ös μμ ptg md ch ከሰዓት بظ".split(),
}
FIRST_YEAR = 2009
_BUDDHIST_OFFSET = 543
_PERSIAN_OFFSET = 621


def half_of(head: re.Match[str]) -> str | None:
    """AM or PM after a space, nothing for a 24-hour clock, and None for unknown words."""
    words = words_in(head)
    return next((half for half, some in _HALVES.items() if words in some), None) if words else ""


def words_in(head: re.Match[str]) -> str:
    return re.sub(r"[\s.,]", "", f"{head['before'] or ''}{head['after']}").casefold()


def time_of(head: re.Match[str], *, has_hangul: bool) -> str:
    """In the Gregorian calendar. Whether its day or its month comes first is left to the file."""
    if half_of(head) is None:
        raise InvalidInputError(f"has {words_in(head)!r} in its time, which is not known.")
    time = ":".join(f"{int(each):02}" for each in re.findall(r"\d+", head["clock"]))
    # Other locales that write "24. 6. 13." end with the year, and have no words before the clock.
    is_korean = ". " in head["date"] and bool(has_hangul or head["before"])
    return f"{_gregorian(head['date'], is_korean)} {time}{half_of(head)}"


def _gregorian(date: str, is_korean: bool) -> str:
    """WhatsApp's own years are few, so a year's number tells its calendar."""
    first, second, third = numbers = [int(each) for each in re.findall(r"\d+", date)]
    years = range(FIRST_YEAR, clock.now().year + 2)
    if first - _BUDDHIST_OFFSET in years or (is_korean and first < 100):
        return f"{first - _BUDDHIST_OFFSET if first > 99 else 2000 + first}-{second:02}-{third:02}"
    if first < 32 and (year := third + 2500 * (third < 100) - _BUDDHIST_OFFSET) in years:
        return f"{year}-{second:02}-{first:02}"
    if max(numbers) + _PERSIAN_OFFSET + 1 in years:
        try:
            return str(jdatetime.date(*(numbers if first > 99 else numbers[::-1])).togregorian())
        except ValueError:
            raise InvalidInputError(f"{date!r} is no date of the Persian calendar.") from None
    return date
