"""Zones, and the words between the parts."""

from graphsvc.schedules import zones
from graphsvc.schedules.phrases import parts
from graphsvc.schedules.phrases.parts import Mark, Part
from graphsvc.schedules.phrases.productions.terms import Rules

RULES = Rules()


@RULES.reads(r"([a-z]+/\S+|(?:utc|gmt)[+-]\S+) (?:time |timezone )?")
def _zone(name: str) -> list[Part]:
    return [parts.Zone(zones.zone_named(name))]


RULES.means("(?:my local|local|my) (?:time zone|time|timezone) ", parts.Zone(None))
RULES.means("and ", Mark.AND)
RULES.means("[,/] ", Mark.COMMA)
RULES.means("- ", Mark.DASH)
RULES.means("(?:on|at|the|in|of|during) ", Mark.LEAD)
RULES.means("except ", Mark.EXCEPT)
RULES.means("(?:starting from|starting|from) ", Mark.STARTING)
RULES.means("(?:until|through|to) ", Mark.UNTIL)
RULES.means(
    "(?:please|kindly|can you|could you|i want it to|runs?|executes?|triggers?|fires?|schedule"
    "|(?:remind|ping|notify|wake) me|do|this|it|should|(?:the|my|a) (?:job|task|workflow|report)"
    "|job|task|workflow|thanks|only|just|sharp|exactly|precisely|inclusive|of the week"
    "|(?:starting|from) now(?: on)?|forever) "
)
