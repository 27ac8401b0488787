"""Reads what a clause gives a value to, such as a home or a manager, and what it says has ended."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphsvc.language.changes.vocabulary import SINGLE, WEAK, canonical, topic_of
from graphsvc.language.text.segments import Span

# A value runs to the next phrase.
_STOP = (
    r"(?= (?:with|as|since|because|after|before|last|this|next|for|from|near|now|instead|and|in|on"
    r"|at|about|when|while|until|these|so|to|who|is|has|was|said|says|yesterday|today|recently|too"
    r"|any ?more|again|btw|though|tho)\b|\s*[,;!?(]|\.(?:\s|$)|\W*$)"
)
_VALUE = rf"(?P<value>\S.{{0,60}}?){_STOP}"
_REST = r"(?P<value>\S.{0,80})"
_NOUN = r"(?P<noun>(?:[\w'-]+ ){0,5}?[\w-]+)"
_FROM = r"(?: from .{1,40}?)?"
_BY_VERB = {
    "home": r"(?:liv(?:e|es|ing)|based|resid(?:e|es|ing)|settled|(?:home|flat|house|apartment) is)"
    rf"(?: now| here| \w+ly| alone)? (?:in|at|on) {_VALUE}",
    "move": r"(?:(?:mov|relocat|emigrat)(?:ed|ing)|made the move)(?: back| out| over| house| up"
    rf"| down)?{_FROM} (?:in)?to {_VALUE}",
    "stay": r"(?:(?:i'?m|am|we'?re) in(?=.* now)|(?:lease|rent an? \w+"
    rf"|bought an? \w+) in) {_VALUE}",
    "employer": r"(?:work(?:s|ing)?(?: as .{1,40}?| \w+ly| \w+ time| now)? (?:at|for)|hired by"
    r"|employed (?:by|at)|(?:(?:my|got an?|accepted an?|took an?|new|landed an?) (?:[\w-]+ )?(?:job"
    r"|role|position|gig|(?<=accepted an )offer)|first (?:day|week)|start(?:ed|ing)?)"
    r"(?: as .{1,40}?)? (?:at|with|from(?<=offer from))|joined(?!.* (?:to \w|gym|club|group|choir"
    r"|class|call|meeting|library|association|society|league|church|challenge|program))"
    r"|(?:i'?m|am|is)(?: now)? (?:an?|the) (?:[\w-]+ ){1,3}at|(?:i'?m|am) (?:now at"
    rf"|at(?= .{{1,30}} now))) {_VALUE}",
    "job": r"(?:(?:work(?:s|ing)?|job|start(?:ed|ing)|retrained)(?: (?:at|for) .{1,30}?| now)? as"
    rf"|promoted to) {_VALUE}",
    "manager": rf"report(?:s|ing)? (?:directly )?to {_VALUE}",
    "partner": r"(?:dating|going out with|engaged to|married(?: to)?|relationship with"
    rf"|seeing someone(?: new)?(?:,? (?:his|her) name is| called)?) {_VALUE}",
    "car": rf"driv(?:e|es|ing)(?: now)? (?:an?|the|my) {_VALUE}",
    "bank": rf"bank(?:s|ing)? (?:with|at) {_VALUE}",
    "major": r"(?:major(?:s|ing)? in|(?<=i )study|(?<=m )studying|studies)(?! (?:at|for|in|with"
    r"|the)\b) " + _VALUE,
    "school": r"(?:stud(?:y|ies|ying) at|attends?|goes to(?=.* (?:school|primary|high|academy"
    rf"|college))|enrolled at|transferred{_FROM} to) {_VALUE}",
    "name": rf"(?:call me(?! (?:at|on|if|when|back)\b)|go(?:es|ing)? by|address me as) {_VALUE}",
}
_VERBS = [(name, re.compile(rf"\b{pattern}")) for name, pattern in _BY_VERB.items()]
_OWN_VERB = re.compile(r"\b(?:(?:i|we|im|ive|and)(?:'\w+)? (?:\w+ ){0,2}|was my |with a )$")
_IS = (
    r"(?: is| are|'s(?= now)|:| will be| has become| (?:has |have )?(?:changed|moved|switched) to)"
)
_BY_NOUN = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:changed|switched|swapped|updated|renamed|moved) (?:(?:my|our|the|his"
        rf"|her) )?{_NOUN}{_FROM} (?:to|for) {_REST}",
        r"^(?:.* and )?(?P<value>[\w' .-]{2,30}?) (?:is|has become|became|took over as"
        r"|has taken over as|has replaced \w+ as|will be|replaced \w+ as)(?: now)? (?:my|our"
        rf"|the(?= new)) {_NOUN}{_STOP}",
        rf"\b(?:got|have|has|bought|found|hired) (?:myself )?a new {_NOUN}(?:(?: called| named"
        rf"|[:,]) {_REST}|{_STOP})",
        rf"^(?!(?:it|that|this|there|he|she|they|what|here|which|who)\b){_NOUN}{_IS} {_REST}",
    )
]
_APPOSITION = re.compile(
    r"\b(?:with )?(?:my|our) (?:new )?(?P<noun>\w+),? (?=(?P<value>\w.{0,40}))"
)

_ENDING_VERB = (
    r"quit|quitting|(?:lost|left)(?= my job at)|(?:had|decided) to stop"
    r"|stopped(?! (?:by|at|in|for|off|to)\b)|g[ai]ven? up(?: on)?|sold|cancell?ed|ditched|scrapped"
    r"|got rid of|(?:came|come|taken|took me|am|i'?m|is) off(?! to| for| on| with)|done with"
    r"|cut out|unsubscribed from|uninstalled|(?:resigned|retired|laid off|fired|graduated) (?:from"
    r"|by)|notice at|mov(?:ed|ing) (?:out of|away from|off)|outgr[eo]wn?|gr[eo]wn? out of"
    r"|dropped out of|(?:broke|broken|split) up with|divorced|dumped|called off|recovered from"
    r"|traded in|rehomed|paid off|discontinued|decommissioned|abandoned|pulled out of|no longer"
    r"|no more|(?:switched|moved|migrated|changed|upgraded|went|transferred)(?: \w+){0,3}? from"
    r"|replaced|swapped|took over from"
)
_ENDINGS = [
    re.compile(pattern)
    for pattern in (
        r"^(?!it\b|that\b|this\b).*?(?:\bnot|n't|\b(?:do|does|is|are|ca)nt|\bnever) "
        r"(?P<value>\S.{0,60}?) (?:any ?more|any longer|these days|after all)\b",
        rf"\b(?:{_ENDING_VERB}) (?:(?:at|for|in|on|to|with) )?(?P<value>\S.{{0,60}}?)"
        r"(?= (?:because|since|last|this|now|and|so|to(?<!allergic to)(?<!going to)(?<!go to)"
        r"|with(?<!live with)|for(?<!work for)(?<!training for)|as|after|before|during|when"
        r"|in (?:\w+ )?(?:20\d\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*|on \w+day)\b"
        r"|\s*[,;!?(]|\W*$)",
        r"^(?P<value>\S.{0,60}?) (?:is|are|was|were|got|has been|have been|'s)(?: now)? (?:off|over"
        r"|cancell?ed|called off|gone|sold|scrapped|deprecated|discontinued|retired|lifted|healed"
        r"|no longer \w+)\W*(?:now\W*)?$",
        r"^(?:i'?m |i am )?not (?P<value>\S.{0,30}?) now\W*$",
        rf"^(?=.*\b(?:now|these days|switched|started)\b).*\binstead of {_VALUE}",
        r"^(?P<value>\w+) and (?:i|me) (?:have |just |are |got )*(?:broke|broken|split|separated"
        r"|divorced|no longer together|not together)",
    )
]
# One can also leave one's keys, or drop a cup.
_MAY_HAVE_ENDED = [
    re.compile(rf"\b(?:left|leaving|dropped|graduated|closed|finished) {_VALUE}"),
    re.compile(r"^(?P<value>\S.{0,40}?) (?:has |have )?(?:died|passed away|left|closed|quit)\b"),
]
_ENDS_ATTRIBUTE = {
    "partner": re.compile(
        r"\b(?:(?:broke|broken|split) up|(?:got|getting|are|we're) (?:a )?divorced?|(?:i'?m|am) "
        r"(?:now |newly )single|single (?:now|again))\b"
    ),
    "employer": re.compile(
        r"\b(?:(?:quit|left|lost) (?:my|his|her|the) job|(?:got|was|been) (?:laid off|fired|sacked"
        r"|let go|made redundant)|(?:i|i've|ive|have|just) (?:retired|resigned)(?! from)"
        r"|handed in my notice|unemployed now)\b(?! (?:at|from|by)\b)"
    ),
}


class Attribute(NamedTuple):
    """`span` is the phrase that gives the value, and `value_span` the value, which may be empty.

    One that is `in_passing` only names someone by their role: "my manager Derek".
    """

    name: frozenset[str]
    is_single: bool
    span: Span
    value_span: Span
    in_passing: bool = False


class Ending(NamedTuple):
    span: Span
    is_plain: bool


def attributes_in(clause: str, subject_chars: int) -> Iterator[Attribute]:
    """The clause is in lower case. "move" and "stay" may be a home, if the value is a place."""
    for name, pattern in _VERBS:
        match = pattern.search(clause)
        # "The conference moved to Vienna" is no one's move.
        lead = clause[subject_chars : match.start()] if match else ""
        if match and (not topic_of(lead) or _OWN_VERB.search(lead)):
            yield Attribute(frozenset(canonical(name)), True, match.span(), match.span("value"))
    for at, pattern in enumerate(_BY_NOUN):
        if (match := pattern.search(clause)) and (noun := _noun(match["noun"])):
            head = (_noun(re.split(r" (?:at|for|of|in|on) ", match["noun"])[0]) or noun)[-1]
            is_single = at == 0 or head in SINGLE or noun[0] == "favourit"
            value = match.span("value") if match["value"] else (match.end(), match.end())
            yield Attribute(frozenset(noun), is_single, (0, len(clause)), value)
            break
    for match in _APPOSITION.finditer(clause):
        if (noun := _noun(match["noun"])) and noun[0] in SINGLE:
            yield Attribute(frozenset(noun), True, match.span(), match.span("value"), True)


def endings_in(clause: str) -> Iterator[Ending]:
    for pattern in (*_ENDINGS, *_MAY_HAVE_ENDED):
        if match := pattern.search(clause):
            yield Ending(match.span("value"), pattern in _ENDINGS)


def ended_attributes(clause: str) -> Iterator[frozenset[str]]:
    for name, pattern in _ENDS_ATTRIBUTE.items():
        if pattern.search(clause):
            yield frozenset(canonical(name))


def _noun(text: str) -> list[str]:
    text = text.removesuffix("'s name")
    return [term for term in canonical(text) if term not in WEAK or term in SINGLE]
