"""Any spelling of an offset from UTC is read rightly or refused."""

from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc.schedules.parser import read
from graphsvc.shared.errors import AmbiguousScheduleError, InvalidScheduleError

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)
EAST, WEST = ("+", "＋", "plus"), ("-", "−", "–", "—", "‑", "minus")
SIZES = "{}", "{:02}", "{}:{:02}", "{:02}:{:02}", "{:02}{:02}", "{}h{:02}", "{}.{:02}", "{} {:02}"


def fires(text):
    """In UTC, as minutes of the day."""
    times = (each.astimezone(UTC) for each in islice(read(text, NOW).times(NOW), 6))
    return {60 * each.hour + each.minute for each in times}


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("every weekday at 9am GMT + 5:30", (3, 30)),
        ("every weekday at 9am UTC−05:00", (14, 0)),
        ("every weekday at 9am UTC plus 5:30", (3, 30)),
        ("every weekday at 9am +13", (20, 0)),
        ("daily at 9am (UTC - 3)", (12, 0)),
    ],
)
def test_an_offset_is_one_zone_and_no_second_time(text, at):
    assert fires(text) == {60 * at[0] + at[1]}


@pytest.mark.parametrize("text", ["daily at 9am + 5pm", "daily at 9:00 + 17:00 UTC"])
def test_a_plus_still_joins_two_times(text):
    assert fires(text) == {9 * 60, 17 * 60}


@settings(max_examples=1500)
@given(
    st.sampled_from(["daily at 9am", "every weekday at 9:00", "daily at 9 a.m.", "daily at 9"]),
    st.sampled_from(["", " UTC", " gmt", " (GMT", ", UTC"]),
    st.tuples(*[st.sampled_from(["", " ", "\u00a0"])] * 2),
    st.sampled_from(EAST + WEST),
    st.sampled_from(SIZES),
    st.integers(1, 14),
    st.sampled_from([0, 30, 45]),
)
def test_any_spelling_is_read_rightly_or_refused(start, zone, gaps, sign, size, hours, minutes):
    before, after = (" ", " ") if sign.isalpha() else gaps
    text = f"{start}{zone}{before}{sign}{after}{size.format(hours, minutes)}{')' * ('(' in zone)}"
    offset = timedelta(hours=hours, minutes=minutes * (size.count("{") - 1))
    at = NOW.replace(hour=9) - (offset if sign in EAST else -offset)
    try:
        found = fires(text)
    except (AmbiguousScheduleError, InvalidScheduleError):
        return
    assert found == {60 * at.hour + at.minute}, text
