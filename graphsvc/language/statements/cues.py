"""Reads cues from a statement's form: its punctuation, capitals, numbers, dates and code."""

import re

import regex

from graphsvc.language.statements.statement import Cue
from graphsvc.language.text import segments
from graphsvc.language.text.dates import SAYS_WHEN

# Flags, pipes, variables, assignments, calls and SQL, whether or not they are marked as code.
COMMAND = re.compile(
    r"`[^`\s]+ [^`]+`|\s--?[a-zA-Z][\w-]*(?=[\s=]|$)|\s(?:&&|\|\|?|>>)\s|\$\{?[A-Z_]{2,}|\w==?\S"
    r"|\{\s*\"|\b(?:SELECT|DELETE|UPDATE|INSERT|ALTER|DROP)\b.{0,200}\b(?:FROM|SET|INTO|TABLE)\b"
)
_NAME = regex.compile(r"(?<=[\p{L},:] )[\"“*]{0,2}\p{Lu}\p{L}+")
_ADDRESSED = regex.compile(r", \p{Lu}\p{Ll}+\W*$")


def cues_of(text: str) -> Cue:
    found = {
        Cue.ASKS: text.rstrip("\"”')* ").endswith(("?", "？", "؟")),
        Cue.NEGATES: segments.negations(text, (0, len(text))),
        Cue.NUMBER: any(map(str.isdigit, text)),
        Cue.SAYS_WHEN: SAYS_WHEN.search(text),
        Cue.SAYS_NAME: _NAME.search(_ADDRESSED.sub("", text)),
        Cue.COMMAND: COMMAND.search(text),
    }
    return Cue(sum(cue.value for cue, present in found.items() if present))
