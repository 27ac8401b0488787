"""The days that a text names, by the calendar or from the day on which it was said."""

from datetime import date

import pytest

from graphsvc.language.text.dates import absolute_dates, has_relative_date, relative_dates

THURSDAY = date(2024, 2, 29)


def shown(periods):
    return [f"{each.first} {each.last}" for each in periods]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on 2023-07-04", ["2023-07-04 2023-07-04"]),
        ("the 3rd of Sept 2021", ["2021-09-03 2021-09-03"]),
        ("March 5th, 2020", ["2020-03-05 2020-03-05"]),
        ("february 2024", ["2024-02-01 2024-02-29"]),
        ("from 2019 to 2020", ["2019-01-01 2019-12-31", "2020-01-01 2020-12-31"]),
        ("29 February", ["2024-02-29 2024-02-29", "2020-02-29 2020-02-29"]),
        ("in May", [f"{year}-05-01 {year}-05-31" for year in range(2024, 2019, -1)]),
        ("31 June 2022", []),
        ("2023-13-01", []),
        ("April may march on", []),
        ("ticket #2019 and OPS-2020", []),
    ],
)
def test_a_date_by_the_calendar(text, expected):
    assert shown(absolute_dates(text, THURSDAY)) == expected


@pytest.mark.parametrize(
    ("text", "today", "expected"),
    [
        ("tomorrow", THURSDAY, "2024-03-01 2024-03-01"),
        ("last Thursday", THURSDAY, "2024-02-22 2024-02-22"),
        ("next Thursday", THURSDAY, "2024-03-07 2024-03-07"),
        ("this week", THURSDAY, "2024-02-26 2024-03-03"),
        ("this weekend", THURSDAY, "2024-03-02 2024-03-03"),
        ("a year ago", THURSDAY, "2023-01-01 2023-12-31"),
        ("last month", date(2024, 3, 31), "2024-02-01 2024-02-29"),
        ("last week", date(2025, 1, 1), "2024-12-23 2024-12-29"),
        ("this weekend", date(2024, 2, 26), None),
        ("this Friday", THURSDAY, None),
        ("yesterday", date.min, None),
        ("next year", date.max, None),
    ],
)
def test_a_date_from_the_day_on_which_it_was_said(text, today, expected):
    assert has_relative_date(text)
    found = shown(each.period for each in relative_dates(text, today))
    assert found == ([expected] if expected else [])
