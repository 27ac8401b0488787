"""Reads cues from a statement's wording, in any case and with or without punctuation."""

import re

import regex

from graphsvc.language.statements.statement import Cue
from graphsvc.language.text import segments
from graphsvc.language.text.dates import SAYS_WHEN
from graphsvc.language.text.lexicon import ACKNOWLEDGEMENTS, FILLER, STOP_WORDS
from graphsvc.language.text.terms import words

# Flags, pipes, variables, assignments, calls and SQL, whether or not they are marked as code.
COMMAND = re.compile(
    r"`[^`\s]+ [^`]+`|\s--?[a-zA-Z][\w-]*(?=[\s=]|$)|\s(?:&&|\|\|?|>>)\s|\$\{?[A-Z_]{2,}|\w==?\S"
    r"|\{\s*\"|\b(?:SELECT|DELETE|UPDATE|INSERT|ALTER|DROP)\b.{0,200}\b(?:FROM|SET|INTO|TABLE)\b"
)
_LEAD = r"\W{0,3}(?:(?:and|so|but|also|ok|okay|hey|oh|um|hmm|anyway|btw|now|please|pls)\W+){0,3}"
_QUESTION = re.compile(
    _LEAD + r"(?:(?:what|where|who|how|when|why)(?:['’]?s\b| (?:is|are|was|were|do|does|did|can"
    r"|could|should|would|will|about|much|many|long|time)\b)"
    r"|(?:can|could|would|will|do|did|have|are) (?:you|u)\b|(?:can|should|do|did|am) i\b"
    r"|(?:is|are) there\b|any (?:ideas|tips|suggestions|recommendations)\b)",
    re.IGNORECASE,
)
_OPENS_QUESTION = re.compile(
    _LEAD + r"(?:wh(?:at|ere|o|en|y|ich)|how|can|could|would|will|shall|should|do|does|did|is|are"
    r"|was|were|have|has|am|any|anything|want)(?:['’]?s)?\b",
    re.IGNORECASE,
)
# "Can you plan a menu, given that I have no oven?" tells something, and so does a polite order.
_TELLS = re.compile(
    r"(?:[,;:(–—-]|\b(?:since|given|considering|because|as|that|now|but|and|btw|after))"
    r"\s(?:that )?(?:i|im|ive|we|my|our)\b|\bi['’](?:m|ve)\b|\d.*\bmy\b|\bmy\b.*\d"
    r"|\b(?:always|never|stop|from now on|going forward|in future|call me|remember|note that)\b",
    re.IGNORECASE,
)
REQUEST = re.compile(
    _LEAD + r"(?:(?:can|could|would|will) (?:you|u)|help|write|draft|make|give|show|tell|find|book"
    r"|order|plan|suggest|recommend|create|send|set|add|get|buy|pick|look|explain|list|check|fix"
    r"|schedule|i (?:need|want|would like)|i['’]?d like|need|(?:what|where|which)"
    r"(?: \w+)? should)\b",
    re.IGNORECASE,
)
_CORRECTS = re.compile(
    r"\b(?:i meant?|oops|whoops|correction|scratch that|my (?:bad|mistake)|make (?:that|it) \S"
    r"|typo)|^\W*(?:actually|wait|sorry|no wait|no it)",
    re.IGNORECASE,
)
_NAME = regex.compile(r"(?<=[\p{L},:] )[\"“*]{0,2}\p{Lu}\p{L}+")
_ADDRESSED = regex.compile(r"(?:,|\b(?i:hey|hi|hello|thanks|bye|congrats|wow)) \p{Lu}\p{Ll}+\W*$")
_WORDS = {
    Cue.ABOUT_SELF: "i im ive my me mine we our us",
    Cue.ABOUT_LISTENER: "you your youre u ur",
    Cue.CHANGE: "now anymore longer new changed switched moved moving quit stopped started "
    "starting updated increased reduced extended rescheduled sold left instead currently",
    Cue.TASTE: "prefer prefers preferred preference rather favourite favorite avoid dislike hate",
    Cue.PAST: "was were had did went got took made met saw bought won lost ago yesterday last",
}
_WORD_CUES = [(cue, frozenset(listed.split())) for cue, listed in _WORDS.items()]
_SMALL_TALK = FILLER | ACKNOWLEDGEMENTS
_EMPTY = _SMALL_TALK | STOP_WORDS
_PERSONAL = frozenset("my our he she they".split())


def cues_of(text: str) -> Cue:
    said = set(words(text))
    asks = text.rstrip("\"”')* ").endswith(("?", "？", "؟"))
    opens = _OPENS_QUESTION.match(text) if asks else _QUESTION.match(text) and text[-1] not in ".!"
    found = {
        Cue.SMALL_TALK: is_small_talk(text),
        Cue.ASKS: asks or opens,
        Cue.BARE_QUESTION: (opens or (asks and len(text.split()) <= 3)) and not _TELLS.search(text),
        Cue.REQUESTS: REQUEST.match(text),
        Cue.NEGATES: segments.negations(text, (0, len(text))),
        Cue.NUMBER: any(map(str.isdigit, text)),
        Cue.SAYS_WHEN: SAYS_WHEN.search(text),
        Cue.SAYS_NAME: _NAME.search(_ADDRESSED.sub("", text)),
        Cue.CORRECTS: _CORRECTS.search(text),
        Cue.COMMAND: COMMAND.search(text),
        **{cue: not listed.isdisjoint(said) for cue, listed in _WORD_CUES},
    }
    return Cue(sum(cue.value for cue, present in found.items() if present))


def is_small_talk(text: str) -> bool:
    """A greeting, thanks or acknowledgement, with or without the name of whoever it is for."""
    if len(text) > 80:
        return False
    said = words(text)
    content = words(_ADDRESSED.sub("", text))
    if not _SMALL_TALK.isdisjoint(said) and _PERSONAL.isdisjoint(said):
        return _EMPTY.issuperset(content)
    # Capitals can make a name of stop words, as in "The Who".
    return STOP_WORDS.issuperset(said) and not _NAME.search(text)
