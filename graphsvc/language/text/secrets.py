"""Finds credentials in a text, and masks them."""

import re
from collections.abc import Iterator

from graphsvc.language.text.segments import Span

MASK = "[secret]"

# A private-use character stands in for each of a secret's, so that the text's spans stay valid.
_FILLER = "\uf8f0"
_FILLED = re.compile(f"{_FILLER}+")

_KNOWN_FORMAT = re.compile(
    r"(?<![A-Za-z0-9])(?P<secret>sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{16,}"
    r"|(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat|npm|hf|gsk|gsvc|lsv2|shpat|dop_v1|sbp)"
    r"_(?=[\w-]{0,200}[A-Z\d])[\w+/=-]{12,}"
    r"|(?:xox[abeprs]|xapp|glpat|pypi|xai|pplx|nvapi|tvly|GOCSPX)-(?=[\w-]{0,200}\d)[\w-]{12,}"
    r"|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
)
# A pattern is tried only on a text that has one of its words, which are far quicker to look for.
_IN_CONTEXT = {
    words: re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for words, pattern in {
        ("private key",): r"PRIVATE KEY(?: BLOCK)?-----\s*(?P<secret>[\w+/=](?:[\w+/=]"
        r"|\s+(?=[\w+/=]{16}|\S+\s+--))+)",
        # The password runs to the last "@" before the host, since people leave one unescaped.
        ("://",): r"://[^\s:/@]{0,200}:(?!\d{1,5}/)(?P<secret>[^\s\"'`]{1,400})@(?=[\w\[])",
        ("bearer", "authorization:"): r"\b(?:bearer|authorization:\s*(?:basic|token))\s+"
        r"(?=\S{0,200}[\d=])(?P<secret>[\w.~+/=-]{12,})",
        ("hooks",): r"\b(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/"
        r"(?P<secret>[\w/-]{16,})",
        ("-u",): r"\s(?:-u|--user)[ =][\"']?[\w.@-]{1,80}:(?!\d+\b)(?P<secret>[^\s\"']{4,})",
        ("--",): r"--(?:password|token|api-key)[ =][\"']?(?P<secret>[^\s\"'-][^\s\"']{3,})",
    }.items()
}
_NAMES = "pass", "pw", "key", "secret", "token"
_NAMED = re.compile(
    # The lookahead rules out most places at their first letter.
    r"(?=[alpst_]| k)(?:(?P<password>pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd?)|\bpwd?)"
    r"|(?:api|access|secret|private|licen[cs]e|account|auth|admin)[ _-]?key|secret|token|[_ ]key)"
    r"(?: (?:for|to|on) (?:[\w.-]{1,30} ){0,2}[\w.-]{1,30})?[\"'*]{0,2}"
    r"(?:[ \t]{0,4}[:=]>?[ \t]{0,4}| (?:(?:is|was|to|now|changed|still):? ){1,3}|(?P<bare> ))"
    r"(?P<quote>[\"'`“]?)(?P<secret>[^\s\"'`“”]{4,400})",
    re.IGNORECASE,
)
# Code that reads a secret from elsewhere, and a placeholder, hold none.
_NOT_LITERAL = re.compile(
    r"[$<%\[(=]?\{|[<\[(=]|\$[A-Z_(]|(?i:your|my)[_-]|[*x.•]+$|\w+://|[~.]?/"
    r"|[A-Za-z_][\w.]*[(\[]|[a-z_]+(?:\.[A-Za-z_]+)+$|[A-Z]+(?:_[A-Z]+)+$|[a-z]+(?:_[a-z]+)+$"
)
# A guest password is shared on purpose, and is asked for by name.
_WIFI = re.compile(r"\bwi-?fi\b[^.\n]{0,24}$", re.IGNORECASE)
_QUERY_END = re.compile(r"[&;,]\w+=")
MIN_KEY_CHARS = 16


def masked(text: str) -> str:
    return with_masks(filled(text))


def filled(text: str) -> str:
    """The text at the same length, with its secrets overwritten. Cut it, then use `with_masks`."""
    parts, done = [], 0
    for start, end in sorted(secrets_in(text)):
        if end > done:
            start = max(start, done)
            parts += [text[done:start], _FILLER * (end - start)]
            done = end
    return "".join([*parts, text[done:]])


def with_masks(text: str) -> str:
    return _FILLED.sub(MASK, text) if _FILLER in text else text


def secrets_in(text: str) -> Iterator[Span]:
    holds = text.casefold().__contains__
    yield from (match.span("secret") for match in _KNOWN_FORMAT.finditer(text))
    for words, pattern in _IN_CONTEXT.items():
        for match in pattern.finditer(text) if any(map(holds, words)) else ():
            if not _is_placeholder(match["secret"]):
                yield match.span("secret")
    for match in _NAMED.finditer(text) if any(map(holds, _NAMES)) else ():
        value = _QUERY_END.split(match["secret"])[0].rstrip(".,;:)}?")
        if not _NOT_LITERAL.match(value) and _is_secret(match, value):
            yield match.start("secret"), match.start("secret") + len(value)


def _is_placeholder(value: str) -> bool:
    return bool(re.fullmatch(r"\$\{?[A-Z_]+\}?|<[^>]*>|\{+[^}]*\}+|\[secret\]|\*+", value))


def _is_secret(match: re.Match[str], value: str) -> bool:
    """In "the password is wrong" and "the token is expired", the value is only a word."""
    has_digit, has_letter = (any(map(test, value)) for test in (str.isdigit, str.isalpha))
    if not match["password"]:
        return len(value) >= MIN_KEY_CHARS and has_digit and has_letter
    if _WIFI.search(match.string, max(0, match.start() - 32), match.start()):
        return False
    if match["bare"]:
        return has_digit and has_letter and len(value) >= 8
    is_assigned = match.string[match.start("quote") - 1] == "="
    is_odd = has_digit or bool(re.search(r"[!@#$%^&*+]\w|\w-\w+-\w|[a-z][A-Z]", value))
    return len(value) >= 4 and (is_odd or bool(match["quote"]) or is_assigned)
