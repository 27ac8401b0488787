"""Gives a line what it refers back to, so that it stands alone."""

import re

from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.statements.statement import Cue, Statement
from graphsvc.language.text.lexicon import ROLES, STOP_WORDS
from graphsvc.language.text.segments import SENTENCE_BREAK, Span, split
from graphsvc.language.text.terms import words
from graphsvc.memory.retrieval.loaded import Surroundings

# A longer statement is taken to say what it is about.
SHORT_REPLY_WORDS = 12
# A pronoun that comes later than this is taken to be about someone in its own sentence.
OPENING_WORDS = 5
MAX_QUOTED_CHARS = 64
MAX_PROPOSAL_CHARS = 180

_CLOSING_QUESTION = re.compile(r"(?:^|[.!?\n]\s+)([^.!?\n]{6,90}\?)\W*$")
_STANDS_ALONE = re.compile(r"(?!\W*(?:yes|yeah|no|nope)\b).*\b(?:i|im|ive|we|my|our)\b", re.I)
_YES_OR_NO = re.compile(r"\W*(?:yes|yeah|ya|yep|no|nope|nah|not now)\b", re.IGNORECASE)
_PRONOUN = re.compile(r"\b(?:he|hes|him|his|she|shes|her)\b", re.IGNORECASE)
_THING_PRONOUN = re.compile(r"\b(?:it|its|they|theyre|them|their)\b", re.IGNORECASE)
_SOMEONE = re.compile(
    rf"\b((?:my|our) (?:\w+ )?(?:{'|'.join(sorted(ROLES))})s?)\b(?: (\w+))?", re.I
)
_NAMED = re.compile(r"\b(?!I\b)[A-Z][a-z]+\b.*\s")


def lead_for(text: str, statement: Statement, span: Span, line: str, around: Surroundings) -> str:
    """What goes before the line that shows this span of a turn, if anything."""
    before, said = text[: span[0]].strip(), text[slice(*span)]
    earlier = without_boilerplate(around.earlier or "", "user").strip()
    quoted = earlier if len(earlier) <= MAX_QUOTED_CHARS else ""
    is_short = len(before) < 20 and len(words(said)) <= SHORT_REPLY_WORDS
    if is_short and statement.cues & Cue.CORRECTS and quoted:
        return _lead("earlier", quoted)
    if statement.cues & Cue.ACCEPTS and (proposal := _last_sentences(around.preceding or "")):
        return _lead("in reply to", proposal)

    # "No more than 1,200 pounds" means nothing without the question that it answers.
    asked = _CLOSING_QUESTION.search(around.preceding or "")
    is_answered = _YES_OR_NO.match(before) or line.startswith("…") or statement.cues & Cue.REQUESTS
    if asked and is_short and not (is_answered or _STANDS_ALONE.match(said)):
        return _lead("asked", asked[1].replace("**", ""))

    pronoun = _PRONOUN.search(line)
    if not (pronoun and opens_with_pronoun(said)) or _names_someone(line[: pronoun.start()]):
        return ""
    if mentions := _SOMEONE.findall(f"{earlier}\n{before[-400:]}"):
        role, name = mentions[-1]
        is_name = name and name.lower() not in STOP_WORDS
        return _lead("earlier", f"{role} {name}" if is_name else role)
    return _lead("earlier", quoted) if quoted and not _names_someone(before) else ""


def opens_with_pronoun(text: str) -> bool:
    return bool(_PRONOUN.search(" ".join(text.split(maxsplit=OPENING_WORDS)[:OPENING_WORDS])))


def antecedent_start(text: str, sentence: Span, *, anywhere: bool) -> int:
    """Where the sentence before begins, if this one opens with "it" or "they", or has one."""
    said = text[slice(*sentence)].split()
    if not _THING_PRONOUN.search(" ".join(said if anywhere else said[:OPENING_WORDS])):
        return sentence[0]
    earlier = split(text, (max(sentence[0] - 400, 0), sentence[0]), SENTENCE_BREAK)
    return earlier[-1][0] if earlier else sentence[0]


def _last_sentences(text: str) -> str:
    """The text is the end of a turn, so its own first sentence may be cut."""
    starts = (start for start, _ in split(text, (0, len(text)), SENTENCE_BREAK))
    return next((text[at:] for at in starts if len(text) - at <= MAX_PROPOSAL_CHARS), "")


def _names_someone(text: str) -> bool:
    return bool(_NAMED.search(text)) or not ROLES.isdisjoint(words(text))


def _lead(kind: str, quoted: str) -> str:
    return f"({kind}: {' '.join(quoted.split())}) "
