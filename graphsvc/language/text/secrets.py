"""Finds credentials in a text, and masks them."""

import re
from collections.abc import Iterable, Iterator

from graphsvc.language.text.lexicon import FILLER, STOP_WORDS
from graphsvc.language.text.segments import Span, plain_spaces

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
        ("mysql", "mariadb", "sshpass", "mongo"): r"\b(?:(?:mysql|mariadb)[\w-]{0,12} "
        r"(?:[^\n]{0,200}? )?(?-i:-p)|(?:sshpass|mongo\w{0,8}) (?:[^\n]{0,200}? )?(?-i:-p) ?)"
        r"[\"']?(?P<secret>[^\s\"'`]+)",
        ("pin", "cv", "code"): r"\b(?:pin|cv[vc]2?|passcode|security code)(?: (?:code|number))?"
        r"(?: (?:for|to|of|on) (?:\w{1,30} ){0,2}\w{1,30})?(?: ?[:=] ?| (?:is|ist|es|est) )"
        r"(?P<secret>\d{3,8})\b",
        ("--",): r"--(?:password|token|api-key)[ =][\"']?(?P<secret>[^\s\"'-][^\s\"']{3,})",
    }.items()
}
_NAMES = "pass", "pw", "key", "secret", "token"
_NAMED = re.compile(
    # The lookahead rules out most places at their first letter.
    r"(?=[alpst_]| k)(?:(?P<password>pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd?)|\bpwd?)"
    r"|(?:api|access|secret|private|licen[cs]e|account|auth|admin)[ _-]?key|secret|token"
    r"|(?P<any_key>[_ ]key))"
    r"(?: (?:for|to|on) (?:[\w.-]{1,30} ){0,2}[\w.-]{1,30})?[\"'*]{0,2}"
    r"(?:[ \t]{0,4}[:=]>?[ \t]{0,4}| (?:(?:is|was|to|now|changed|still):? ){1,3}|(?P<bare> ))"
    r"(?P<quote>[\"'`“]?)(?P<secret>[^\s\"'`“”]{4,400})",
    re.IGNORECASE,
)
# Code that reads a secret from elsewhere, and a placeholder, hold none.
_NOT_LITERAL = re.compile(
    r"[$<%\[(=]?\{|[<\[(=]|\$[A-Z_(]|(?i:your[_-]|my[_-][a-z_-]+$)|[*x.•]+$|\w+://|[~.]?/"
    r"|[A-Za-z_][\w.]*[(\[]|[a-z_]+(?:\.[A-Za-z_]+)+$|[A-Z]+(?:_[A-Z]+)+$|[a-z]+(?:_[a-z]+)+$"
)
# A guest password is shared on purpose, and is asked for by name.
_WIFI = re.compile(r"\b(?:wi-?fi|wlan)(?:['’]s| network| guest)?[ _-]?$", re.IGNORECASE)
# What is said of a password, or declared for one, in the place where its value could be.
_DESCRIPTION = re.compile(
    r"[a-z]+(?:ed|ing|ble)|(?:in|un)?(?:correct|valid|secure|safe|known|set)|wrong|weak|strong|long"
    r"|short|empty|blank|optional|mandatory|hidden|forgotten|lost|stolen|different|same|simple|easy"
    r"|hard|right|private|secret|reset|unique|string|bytes|text|null|none|true|false|varchar",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.,;!?)]*[ \t]*(?:\r?\n|\Z)|[.,;!?)]| (?:and|but|so|if)\b")
_PASSWORD_WORDS = (
    *"password passphrase passwort kennwort contraseña contrasena senha wachtwoord".split(),
    *"lösenord adgangskode passord salasana hasło heslo jelszó şifre parola пароль".split(),
    *"密码 密碼 パスワード 비밀번호 पासवर्ड סיסמה รหัสผ่าน".split(),
    *("mot de passe", "palavra-passe", "mật khẩu", "kata sandi", "كلمة المرور", "كلمة السر"),
)
_PASSWORD = "|".join(_PASSWORD_WORDS)
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。！？\n]")
_TOKEN = re.compile(r"(?<![!-~])[!-~]{6,200}(?![!-~])")
_ASSIGNED = re.compile(r"[ \t]{0,2}[:=：][ \t]{0,2}(\w{4,})[.。]?[ \t]*(?:\r?\n|\Z)")
_ASKS = re.compile(
    rf"(?:{_PASSWORD}|\bpin\b|passcode|\bcv[vc]|(?:api|secret|access) key|\btoken)"
    r"(?:[ ,]+(?:[^\W\d]{1,4}|please|again|lautet)\b[^?.\n]{0,40}|[^ -~]{0,12})?\s*[?？:.。؟]\W*\Z",
    re.IGNORECASE,
)
# An ordinary word is the answer only where it stands by itself, unlike that of "I'm vegetarian".
_BEFORE_ANSWER = re.compile(r"(?:\A|[,:]|\bis|\bit['’]?s)\s*\Z", re.IGNORECASE)
# It opens with the digit and not with what precedes that, so that the search can skip ahead.
_CARD = re.compile(r"[2-6](?<![\w.+-].)\d{3}(?:[ -]?\d){11,12}(?![\w-]| \d{4}|\.\d)")
_QUERY_END = re.compile(r"[&;,]\w+=")
MIN_KEY_CHARS = 16
MAX_ANSWER_CHARS = 200
MAX_ANSWER_WORDS = 6
# How far after the word for a password its value is looked for.
NEAR_CHARS = 80


def masked(text: str) -> str:
    return with_masks(filled(text))


def filled(text: str) -> str:
    """The text at the same length, with its secrets overwritten. Cut it, then use `with_masks`."""
    return overwritten(text, secrets_in(text))


def overwritten(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            parts += [text[done:start], _FILLER * (end - start)]
            done = end
    return "".join([*parts, text[done:]])


def with_masks(text: str) -> str:
    return _FILLED.sub(MASK, text) if _FILLER in text else text


def secrets_in(text: str) -> Iterator[Span]:
    text = plain_spaces(text)
    holds = text.casefold().__contains__
    yield from (e.span() for e in _CARD.finditer(text) if _has_check_digit(e[0]))
    held = "|".join(filter(holds, _PASSWORD_WORDS))
    for word in re.finditer(held, text, re.IGNORECASE) if held else ():
        if not _is_wifi(word):
            yield from _values_after(word)
    yield from (match.span("secret") for match in _KNOWN_FORMAT.finditer(text))
    for words, pattern in _IN_CONTEXT.items():
        for match in pattern.finditer(text) if any(map(holds, words)) else ():
            if not _is_placeholder(match["secret"]):
                yield match.span("secret")
    for match in _NAMED.finditer(text) if any(map(holds, _NAMES)) else ():
        value = _QUERY_END.split(match["secret"])[0].rstrip(".,;:)}?")
        if not _NOT_LITERAL.match(value) and _is_secret(match, value):
            yield match.start("secret"), match.start("secret") + len(value)


def asks_for_secret(text: str) -> bool:
    asked = _ASKS.search(plain_spaces(text[-400:]))
    return asked is not None and not _is_wifi(asked)


def bare_answer(text: str) -> Span | None:
    """The word of a short turn that would be the secret, if one had been asked for."""
    if (
        len(text) > MAX_ANSWER_CHARS
        or len(words := [*re.finditer(r"\S+", text)]) > MAX_ANSWER_WORDS
    ):
        return None
    plain = {each: re.sub(r"\W", "", each[0].casefold()) for each in words}
    left = [e for e, word in plain.items() if len(word) > 2 and not _is_common(word)]
    odd = [each for each in left if _is_odd(each[0].rstrip(".,!?"))]
    if odd:
        return odd[-1].span()
    is_bare = len(left) == 1 and _BEFORE_ANSWER.search(text[: left[0].start()])
    return left[0].span() if is_bare else None


def _has_check_digit(card: str) -> bool:
    """Luhn's check."""
    digits = [int(each) for each in reversed(card) if each.isdigit()]
    return sum(digits[::2] + [sum(divmod(2 * each, 10)) for each in digits[1::2]]) % 10 == 0


def _is_common(word: str) -> bool:
    return word in FILLER or word in STOP_WORDS or bool(_DESCRIPTION.fullmatch(word))


def _is_wifi(word: re.Match[str]) -> bool:
    return bool(_WIFI.search(word.string, max(0, word.start() - 32), word.start()))


def _values_after(word: re.Match[str]) -> Iterator[Span]:
    """In any language: what is assigned to it, or in its sentence has the form of a password."""
    text, start = word.string, word.end()
    if (assigned := _ASSIGNED.match(text, start)) and not word[0].casefold().startswith("password"):
        yield assigned.span(1)
    end = _SENTENCE_END.search(text, start, start + NEAR_CHARS + 200)
    for token in _TOKEN.finditer(text, start, end.end() if end else start + NEAR_CHARS + 200):
        value = token[0].rstrip(".,;:)}?*")
        if token.start() - start <= NEAR_CHARS and _has_password_form(value):
            yield token.start(), token.start() + len(value)


def _has_password_form(value: str) -> bool:
    """Capitals, small letters and digits, and none of the marks of code or of an address."""
    has_all = all(any(map(test, value)) for test in (str.isupper, str.islower, str.isdigit))
    return has_all and len(value) >= 8 and not re.search(r"[=:/(.\[{]|^\*\*|Password$", value)


def _is_odd(value: str) -> bool:
    return bool(re.search(r"\d|[!@#$%^&*+]\w|\w-\w+-\w|[a-z][A-Z]", value))


def _is_random(value: str) -> bool:
    """Unlike the key of a table or a ticket, whose numbers stand apart from its words."""
    return len(re.findall(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d", value)) >= 3


def _is_placeholder(value: str) -> bool:
    return bool(re.fullmatch(r"\$\{?[A-Z_]+\}?|<[^>]*>|\{+[^}]*\}+|\[secret\]|\*+", value))


def _is_secret(match: re.Match[str], value: str) -> bool:
    """In "the password is wrong" and "the token is expired", the value is only a word."""
    has_digit, has_letter = (any(map(test, value)) for test in (str.isdigit, str.isalpha))
    if not match["password"]:
        is_key = len(value) >= MIN_KEY_CHARS and has_digit and has_letter
        return is_key and (not match["any_key"] or _is_random(value))
    if _is_wifi(match) or len(value) < 4:
        return False
    if match["bare"]:
        return has_digit and has_letter and len(value) >= 8
    if _is_odd(value) or match["quote"] or match.string[match.start("quote") - 1] == "=":
        return True
    is_last = _CLAUSE_END.match(match.string, match.start("secret") + len(value))
    return bool(is_last) and not _is_common(value.casefold())
