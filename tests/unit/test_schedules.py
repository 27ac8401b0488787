"""The grammar, with no model and no database. The phrases are model-written and model-labelled."""

from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo, available_timezones

import pytest
from cronsim import CronSim
from hypothesis import example, given, settings
from hypothesis import strategies as st

from graphsvc.schedules.parser import read
from graphsvc.schedules.rules import Schedule
from graphsvc.shared.errors import AmbiguousScheduleError, GraphsvcError, InvalidScheduleError

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)


def table(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


def times(text, count, now=NOW, zone=None):
    return list(islice(read(text, now, zone).times(now), count))


def utc(text):
    return [datetime.fromisoformat(each).replace(tzinfo=UTC) for each in text.split()]


CRON = table("""
every half an hour | */30 * * * *
quarter-hourly | */15 * * * *
every ten mins | */10 * * * *
every 120 minutes | 0 */2 * * *
4-hourly | 0 */4 * * *
twenty minutes past every hour | 20 * * * *
every hour at quarter to | 45 * * * *
every 4 hours at minute 10 | 10 */4 * * *
every 6 hours starting at 3am | 0 3-23/6 * * *
daily at 4:45pm | 45 16 * * *
daily at 12:20 am | 20 0 * * *
daily at 12:00 PM | 0 12 * * *
daily at 06:30 and 18:30 | 30 6,18 * * *
daily at 17h30 | 30 17 * * *
daily 0900 | 0 9 * * *
every day at ten past eight in the evening | 10 20 * * *
every night at 1 | 0 1 * * *
every day at 9 and 11am | 0 9,11 * * *
daily at 6, 12 and 18 | 0 6,12,18 * * *
three times a day at 8am, noon and 6pm | 0 8,12,18 * * *
every business day at 8am | 0 8 * * 1-5
M-F at 9am | 0 9 * * 1-5
Tue & Thu at 2pm | 0 14 * * 2,4
Sun–Thu at 22:00 | 0 22 * * 0-4
Friday nights at 11 | 0 23 * * 5
weekdays except Friday at 9am | 0 9 * * 1-4
every day but Monday at 8am | 0 8 * * 0,2-6
every 15 minutes from 9am to 5pm on weekdays | */15 9-16 * * 1-5
every 30 minutes 9-5pm | */30 9-16 * * *
every 3 hours between 6am and 9pm | 0 6-21/3 * * *
hourly from 10pm to 2am | 0 22,23,0-2 * * *
on the 1st and 15th | 0 0 1,15 * *
every month on the twenty-first at 9am | 0 9 21 * *
2nd Tuesday of each month | 0 0 * * 2#2
last day of every month | 0 0 L * *
last Friday of the month at 5pm | 0 17 * * 5L
last day of each quarter | 0 0 L 3,6,9,12 *
every other month | 0 0 1 */2 *
annually on July 4th at noon | 0 12 4 7 *
every Feb 29 | 0 0 29 2 *
fourth Thursday of November every year | 0 0 * 11 4#4
daily from November to February at 6pm | 0 18 * 11,12,1,2 *
every weekday at 9am Berlin time | 0 9 * * 1-5 | Europe/Berlin
every day at 2:30am Pacific Standard Time | 30 2 * * * | America/Los_Angeles
daily at 9am in São Paulo | 0 9 * * * | America/Sao_Paulo
daily at 9am Mumbai time | 0 9 * * * | Asia/Kolkata
daily at 9am +05:30 | 0 9 * * * | Asia/Kolkata
daily at 9am GMT-5 | 0 9 * * * | Etc/GMT+5
0 9 13 * fri Europe/Berlin | 0 9 13 * 5 | Europe/Berlin
@weekly | 0 0 * * 0
""")
LISTED = table("""
daily at 9:15 and 17:45 | 2027-03-10T17:45 2027-03-11T09:15 2027-03-11T17:45 2027-03-12T09:15
Mon at 9am, Wed at 2pm | 2027-03-10T14:00 2027-03-15T09:00 2027-03-17T14:00 2027-03-22T09:00
every Friday the 13th | 2027-08-13 2028-10-13 2029-04-13 2029-07-13
first weekday of the month | 2027-04-01 2027-05-03 2027-06-01 2027-07-01
every 5 months on the 3rd | 2027-04-03 2027-09-03 2028-02-03 2028-07-03
every day at 9am for 2 days | 2027-03-11T09:00 2027-03-12T09:00
daily starting Monday until March 16 | 2027-03-15 2027-03-16
in 1 hour and 15 minutes | 2027-03-10T13:15
a week from today | 2027-03-17T12:00
tonight at midnight | 2027-03-11
next Monday at 9am Tokyo time | 2027-03-15T00:00
on 25 December 2027 at 8am | 2027-12-25T08:00
2027-04-01T09:00:00+02:00 | 2027-04-01T07:00
""")
EVEN = table("""
every 5 seconds | 5
every 50 minutes | 3000
every 75 minutes | 4500
every 7 hours | 25200
every 2h30m | 9000
every third day at noon | 259200
every other Tuesday | 1209600
every 3 weeks on Monday at 9am | 1814400
""")
AMBIGUOUS = table("""
every Monday at 9 | 09:00 or 21:00
every hour from 9 to 5 | 09:00 or 21:00
every 2nd Tuesday | every 2 weeks on Tuesday
biweekly | twice a week or every 2 weeks
next Friday at 9am | 12 March 2027 or 19 March 2027
on 05/06/2027 | "6 May" or "5 June"
daily at 9am Australia time | Australia/Adelaide or
at 5pm | once or again
Friday the 13th at 9am | once or again
every evening | every evening at 8
twice a month | which 2
every Monday or Tuesday | leaves a choice open
0 0 0 * * * | seconds
""")
INVALID = table("""
every weekday at 9am unless it rains | stopped at "unless"
every weekday at 9am except Holidays | stopped at "Holidays"
daily at 9am Mars time | stopped at "Mars"
daily at 09:00+10:00 | stopped at "+10:00"
every day at | stopped at "at"
2nd last day of the month | stopped at "last"
second to last day of the month | only the last day
every day at 13pm | 1 to 12
on the 32nd of every month | day number 32
Feb 29 2027 | no such date
today at 9am | in the past
every day until yesterday | never fire
0 0 30 2 * | day-of-month
* * * * | five fields
""")


@pytest.mark.parametrize("row", CRON, ids=lambda row: row[0])
def test_a_phrase_fires_as_its_cron_does(row):
    text, cron, zone = [*row, "UTC"][:3]
    start = NOW.astimezone(ZoneInfo(zone))
    expected = [at.astimezone(UTC) for at in islice(CronSim(cron, start), 60)]
    assert times(text, 60) == expected
    assert times(read(text, NOW).cron, 60, zone=zone) == expected


@pytest.mark.parametrize(("text", "expected"), LISTED)
def test_a_phrase_that_cron_cannot_express_fires_at_its_times(text, expected):
    assert (times(text, 4), read(text, NOW).cron) == (utc(expected), None)


@pytest.mark.parametrize(("text", "seconds"), EVEN)
def test_an_interval_has_even_gaps(text, seconds):
    assert {b - a for a, b in pairwise(times(text, 99))} == {timedelta(seconds=int(seconds))}
    assert read(text, NOW).cron is None


@pytest.mark.parametrize(
    ("error", "text", "words"),
    [(AmbiguousScheduleError, *row) for row in AMBIGUOUS]
    + [(InvalidScheduleError, *row) for row in INVALID],
)
def test_a_refusal_names_its_cause(error, text, words):
    with pytest.raises(error) as refusal:
        read(text, NOW)
    assert words in str(refusal.value)


@pytest.mark.parametrize(("number", "day"), [(2, "Tuesday"), (0, "Sunday"), (7, "Sunday")])
def test_weekdays_have_their_standard_numbers(number, day):
    assert {f"{at:%A}" for at in times(f"0 8 * * {number}", 3)} == {day}


def test_a_daily_time_fires_once_when_the_clocks_go_back():
    (night,) = utc("2027-10-31T00:00")
    assert times("30 * * * *", 3, night, "Europe/Berlin") == utc(
        "2027-10-31T00:30 2027-10-31T01:30 2027-10-31T02:30"
    )
    for text in ("30 2 * * *", "daily at 2:30am"):
        assert times(text, 2, night, "Europe/Berlin") == utc("2027-10-31T00:30 2027-11-01T01:30")
        # As a replica would ask that starts within the repeated hour.
        later = night + timedelta(minutes=70)
        assert times(text, 1, later, "Europe/Berlin") == utc("2027-11-01T01:30")


def test_a_time_that_the_clocks_skip_fires_at_the_end_of_the_gap():
    (night,) = utc("2027-03-28T00:00")
    for text in ("daily at 2:30am", "today at 2:30am"):
        assert times(text, 1, night, "Europe/Berlin") == utc("2027-03-28T01:00")


def joined(*parts):
    return st.tuples(*parts).map(" ".join)


def any_of(text):
    return st.sampled_from(text.split("|"))


clocks = st.builds("{:02}:{:02}".format, st.integers(0, 23), st.sampled_from([0, 15, 30, 59]))
at_times = st.lists(clocks, min_size=1, max_size=3).map(lambda each: "at " + " and ".join(each))
weekdays = any_of("Monday|Saturday and Sunday|Fri-Tue|Tuesday, Wednesday and Sunday")
counts = st.integers(1, 100).map(str)
months = any_of("|||in March|in October and November|from November to February")
days = st.one_of(
    any_of("every day|weekdays|every day except Sunday|every other day|quarterly|every 29 Feb"),
    joined(any_of("every|every other|every 3 weeks on"), weekdays),
    joined(any_of("1st|last|2nd and 4th"), any_of("day|weekday|Sunday"), st.just("of every month")),
    joined(st.just("every"), counts, any_of("days|weeks|months on the 28th")),
)
pulses = joined(
    joined(st.just("every"), counts, any_of("seconds|minutes|hours")),
    any_of("||from 9am to 5pm|between 11pm and 4am|from 01:30 to 03:00"),
    st.just("") | joined(st.just("on"), weekdays),
)
bounds = any_of("|||starting tomorrow|starting 1 November at 01:30|until 1 June 2029|for 3 weeks")
crons = joined(*map(any_of, ("*|0|*/7|5,35", "*|2|0-3|*/5", "*|*|1|L", "*|3,10,11", "*|0|1-5")))
one_offs = joined(any_of("tomorrow|in 3 days|on 31 October"), at_times) | joined(
    st.just("in"), counts, any_of("minutes|hours")
)
phrases = st.one_of(joined(days, months, at_times, bounds), joined(pulses, bounds), crons, one_offs)
zones = st.sampled_from(sorted(name for name in available_timezones() if "/" in name)) | any_of(
    "Europe/Berlin|America/New_York|Australia/Lord_Howe|America/Santiago|America/Havana|UTC+05:45"
)
changes_of_the_clocks = st.sampled_from(
    utc("2027-03-14T06:00 2027-03-28 2027-04-03T14:00 2027-09-05T03:00 2027-10-31 2027-11-07T05:00")
)
moments = st.builds(
    lambda at, minutes: at + timedelta(minutes=minutes),
    changes_of_the_clocks,
    st.integers(-120, 120) | st.integers(-200_000, 200_000),
)


@settings(max_examples=600)
@given(phrases, zones, moments)
def test_times_increase_and_a_description_reads_back(text, zone, now):
    try:
        schedule = read(text, now, zone)
    except (AmbiguousScheduleError, InvalidScheduleError):
        return
    found = list(islice(schedule.times(now), 30))
    assert found
    assert all(a < b for a, b in pairwise([now, *found]))
    assert list(islice(read(schedule.description, now).times(now), 30)) == found
    # The clock asks a stored schedule for one time after another.
    stored = Schedule.from_json(schedule.to_json())
    assert [stored.next(at) for at in found[:-1]] == found[1:]


words = any_of(
    "every|other|at|on|the|of|and|,|-|to|from|until|starting|except|in|for|last|1st|2nd|31st|0|9|12"
    "|30|2027|9:30|9am|5pm|noon|midnight|half|quarter|past|a|second|minute|hour|day|week|month|year"
    "|Monday|Fridays|weekday|March|February|night|morning|tomorrow|next|twice|UTC|Berlin|time|*|1.5"
    "|3/4|2027-02-30|99999999999|٣|²|:30|once|daily|hourly"
)


@settings(max_examples=1500)
@given(st.lists(words, max_size=8).map(" ".join) | st.text(max_size=20))
@example("every " + "9" * 900 + " days")
@example("at " + "9am and " * 120)
def test_any_words_give_a_schedule_or_a_refusal(text):
    try:
        schedule = read(text, NOW)
    except GraphsvcError:
        return
    assert times(schedule.description, 5) == list(islice(schedule.times(NOW), 5))


def test_times_as_people_give_them_for_reminders():
    """Field report F65, from the issue trackers of three reminder bots."""
    now = datetime(2027, 3, 10, 16, 5, tzinfo=UTC)
    assert times("today at 4:20", 2, now) == utc("2027-03-10T16:20")
    assert times("tomorrow at 5p", 2, now) == utc("2027-03-11T17:00")
    assert times("tomorrow at 7:30a", 2, now) == utc("2027-03-11T07:30")
    for text in ("at 7am", "midnight", "at 10:45", "once at 4:20"):
        with pytest.raises(AmbiguousScheduleError):
            read(text, now)
    for text in ("today at 04:20", "today at 4:20am", "today at 3:20"):
        with pytest.raises(InvalidScheduleError, match="in the past"):
            read(text, now)
