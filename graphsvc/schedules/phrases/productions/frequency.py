"""Productions for how often a schedule fires."""

import re

from graphsvc.schedules.phrases.parts import Frequency, Mark, Part
from graphsvc.schedules.phrases.productions.terms import TERMS, Rules
from graphsvc.schedules.phrases.productions.values import place_of, span_of

RULES = Rules()


@RULES.reads(
    r"(?:once )?every (?:single )?(other )?({SPAN})",
    r"(?:once (?:a|per)|per) ()({SPAN})",
    r"at ()({SPAN})intervals ",
    r"(?:of|in) (?:the |a |(?=month ))()(month |quarter |year )",
)
def _frequency(other: str | None, span: str) -> list[Part]:
    return [Frequency(span_of(span, 2 if other else 1))]


@RULES.reads(r"every (?!1th)(\d+th|second) ({UNIT})(?!of )")
def _every_nth(nth: str, unit: str) -> list[Part]:
    return [Frequency(span_of(unit, place_of(nth)))]


@RULES.reads(r"every (other|\d+) (?=({DAY}|weekend |{PART}))")
def _every_few(count: str, what: str) -> list[Part]:
    unit = "day " if re.match(TERMS["PART"], what) else "week "
    return [Frequency(span_of(unit, 2 if count == "other" else int(count)))]


@RULES.reads(r"({N})(?:times|x) (?:a|per|every) ({UNIT})")
def _tally(count: str, unit: str) -> list[Part]:
    return [Frequency(span_of(unit), int(count))]


RULES.means("(?:every|all|repeats?|repeating|recurring) ", Mark.REPEATS)
RULES.means("(?:once|1 time|1 - off) ", Mark.ONCE)
RULES.is_vague(
    r"every \d+ (?!{MONTH}|am|pm|oclock|[a-z]{4,} $)",
    'has no unit. Add one, as in "every 10 minutes" or "every 10 hours".',
)
RULES.is_vague(
    "biweekly ", 'could be twice a week or every 2 weeks. Write "every 2 weeks", or the days.'
)
RULES.is_vague(
    "bimonthly ", 'could be twice a month or every 2 months. Write "every 2 months", or the days.'
)
RULES.is_vague("biannually ", 'could be "every 6 months" or "every 2 years". Write one of those.')
RULES.is_vague("every other weekday ", "could skip a day or a week. Name the days.")
RULES.is_vague(
    "(?:every )?(?:a )?(?:few|couple|several|often|regularly|periodically|occasionally|frequently"
    "|sometimes?|soon|later|so often|now and then) ",
    'does not say how often or when. Give a number or a time, as in "every 3 hours".',
)
RULES.is_vague("or ", 'leaves a choice open. Write one of the two, or join them with "and".')
