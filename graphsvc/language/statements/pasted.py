"""Finds what a speaker pastes or quotes, which is not their own word, and what is not prose."""

import re
from collections.abc import Iterable, Iterator

from graphsvc.language.text.secrets import secrets_in
from graphsvc.language.text.segments import Span

OPENING_CHARS = 600

_DOCUMENT = (
    r"letter|e-?mail|message|text|note|post|essay|draft|story|poem|bio|cv|r[eé]sum[eé]|review"
    r"|paragraph|passage|excerpt|transcript|article|speech|script|dialogue|lyrics|chapter|scene"
    r"|postcard|card|tweet|dm|sms|voicemail|reply|profile|advert|listing|sentences?|example|quote"
)
_EDITS = (
    r"proof-?read\w*|translate|summari[sz]e|rewrite|re-?word|rephrase|paraphrase|polish|edit"
    r"|correct|shorten|(?:fix|check) (?:the |my |for )?(?:grammar|spelling|typos)"
)
# The words that introduce pasted text. It begins after the next colon or line break.
_INTRODUCTION = re.compile(
    rf"\b(?:(?:{_EDITS})\b(?: \w+){{0,2}} (?:this|these|it|the following|below|{_DOCUMENT})"
    rf"|(?:^|(?<=please )|(?<=you ))(?:{_EDITS})(?=:| (?:in)?to \w+:)"
    rf"|(?:this|the following|here['’]?s|here is)(?! my \w+\W*$| my \w+:)(?: [\w'’-]+){{0,4}} "
    rf"(?:{_DOCUMENT})|(?:(?:{_DOCUMENT})s? (?:from|by)|(?:his|her|their|\w+['’]s) (?:{_DOCUMENT})"
    r"|(?<!\bi )(?<!\bwe )(?:wrote|writes|says|said|reads|sent (?:me|us)|texted|e-?mailed|messaged"
    r"|posted|replied))(?=[^:.\n]{0,40}:)|sent (?:me |us )?this|past(?:ed|ing)|forward(?:ed|ing)"
    r"|fwd?(?=:)|(?:reply|respond) to this|role-?play)\b"
    r"(?P<rest>[^:\n]{0,120}?)(?::(?!\d|//)[ \t]*\n*|[.?!]?[ \t]*\n+)(?=\s*\S)",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?]\s+(?!(?:thanks|please|can|could|here|what|how|it)\b)", re.I)
_LETTER = re.compile(
    r"^(?:dear\b[^\n.?]{1,40}[,:!]|(?:from|subject): \S[^\n]*\n(?:to|sent|date|subject|from):"
    r"|-+ ?(?:forwarded|original) message|begin forwarded message|on [^\n]{6,80} wrote:)",
    re.IGNORECASE | re.MULTILINE,
)
_SIGN_OFF = re.compile(
    r"\b(?:love|regards|sincerely|yours|best|best wishes|cheers|hugs|warmly),\s*\w+(?: \w+)?\s*$",
    re.IGNORECASE | re.MULTILINE,
)
_GREETING = re.compile(r"^(?:hi|hello|hey) \w+[,!][ \t]*\n", re.IGNORECASE | re.MULTILINE)
_DELIMITED = re.compile(r'"""[\s\S]*?(?:"""|\Z)|"[^"]*"|“[^”]*”|-{3,}\n[\s\S]*?\n-{3,}')
_BLOCKQUOTE = re.compile(r"(?:^[ \t]*>[^\n]*\n?)+", re.MULTILINE)
# A quotation in the first person. A title or a term in quotes is the speaker's own use of it.
_SPEECH = re.compile(r'(?<!\w)["“]([^"“”]{12,4000})["”]')
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|we|our)\b", re.IGNORECASE)
_NOT_PROSE = re.compile(
    r"(`{3,}|~{3,})[\s\S]*?(?:\1|\Z)|^(?: {4}|\t)[^\n]*[;{}()=][^\n]*|^[ \t]*#{1,6} [^\n]*"
    r"|^[ \t]*(?:[-*+] |\d+[.)] )?\*\*[^*\n]{1,80}(?::\*\*|\*\*:|\*\*[ \t]*$)|\[secret\]"
    r"|\b(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP)\b[^\n;]{0,400}"
    r"\b(?:FROM|INTO|SET|TABLE|INDEX)\b[^\n;]*"
    r"|^Traceback \(most[^\n]*\n(?:[ \t][^\n]*\n)*\w+(?:Error|Exception)\b[^\n]*",
    re.MULTILINE,
)


def pasted_spans(text: str) -> list[Span]:
    """In order. They may overlap. Only a text's opening can introduce a document."""
    quotations = (each.span() for each in _SPEECH.finditer(text) if _FIRST_PERSON.search(each[1]))
    blocks = (each.span() for each in _BLOCKQUOTE.finditer(text))
    return sorted([*quotations, *blocks, *_documents(text)])


def own_prose(text: str) -> str:
    """The text with pasted parts, code, headings and secrets blanked. The rest keeps its place."""
    others = (each.span() for each in _NOT_PROSE.finditer(text))
    return _blanked(text, [*pasted_spans(text), *others, *secrets_in(text)])


def _documents(text: str) -> Iterator[Span]:
    starts = [each.start() for each in [_LETTER.search(text[:OPENING_CHARS])] if each]
    starts += [
        each.end()
        for each in _INTRODUCTION.finditer(text[:OPENING_CHARS])
        if not _SENTENCE_END.search(each["rest"]) and not text.startswith("```", each.end())
    ][:1]
    if (greeting := _GREETING.search(text[:OPENING_CHARS])) and _SIGN_OFF.search(
        text, greeting.end()
    ):
        starts.append(greeting.start())
    if starts:
        start = min(starts)
        closed = _DELIMITED.match(text, start) or _BLOCKQUOTE.match(text, start)
        end = closed or _SIGN_OFF.search(text, start)
        yield start, end.end() if end else len(text)


def _blanked(text: str, spans: Iterable[Span]) -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "\n" * (end - start)
    return "".join(letters)
