"""WhatsApp's text export. A message starts with its time, written as the phone's locale has it.

Android:  3/14/26, 9:05 AM - Ada: text
iPhone:   [14/03/2026, 09:05:10] Ada: text
"""

import re
from collections.abc import Iterator

from more_itertools import split_before

from graphsvc.chatlog.exports.message import ExportedMessage, without_emphasis
from graphsvc.chatlog.rows import MAX_TITLE_ROWS
from graphsvc.errors import InvalidInputError

# An iPhone puts this before the app's own words, in every language.
_MARK = "\u200e"
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_TIME = (
    r"(?P<date>\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4})\.?[,،]?\s+(?P<before>[^\d\s\]-]{1,8}\s?)?"
    r"(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)(?P<after>[^\d\]–-]{0,24}?)"
)
_ANDROID = re.compile(rf"\s*{_TIME}\s[-–]\s(?P<rest>.*)")
_IPHONE = re.compile(rf"\s*\[{_TIME}\]\s(?P<rest>.*)")
# A notice may quote a group's name, with a colon in it.
_SPEAKER = re.compile(r'(?![^:]* ["“„«][^:"“”»]*:)(?P<name>[^:]{1,100}):(?:\s|$)')
_HALVES = {
    "": ["", "klo", "kl", "uhr", "h", "à", "às"],
    " AM": ["am", "vorm", "上午", "凌晨", "清晨", "早上", "오전", "午前", "ص", "öö"],
    " PM": ["pm", "nachm", "下午", "中午", "傍晚", "晚上", "오후", "午後", "م", "ös"],
}
_PLACEHOLDER = re.compile(
    r"<[^<>=/]*(?: |[^\0-\x7f])[^<>=/]*>|[A-Z]{3}-\d{8}-WA\d+\S* \(.*\)|.* \(file attached\)|null"
    r"|This message was deleted\.?|You deleted this message\.?|Missed (?:voice|video) call"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
)
_EDITED = re.compile(rf" ?(?:<This message was edited>|{_MARK}<[^<>]*>)$")


def is_export(text: str) -> bool:
    return _style_of(text) is not None


def read(text: str) -> Iterator[ExportedMessage]:
    style = _style_of(text) or _ANDROID
    lines = (
        (number, line, style.match(_INVISIBLE.sub("", line)))
        for number, line in enumerate(text.split("\n"), 1)
    )
    for (number, line, head), *more in split_before(lines, lambda each: each[2]):
        if not head:
            continue
        place, name, said = f"line {number}", "", ""
        if speaker := _SPEAKER.match(head["rest"]):
            # The time has no colon that a space follows.
            name, said = speaker["name"], re.split(r":(?:\s|$)", line, maxsplit=1)[-1]
            said = _spoken([said, *(each[1] for each in more)], style, line.startswith(_MARK))
        yield ExportedMessage(
            place=place,
            text=without_emphasis(_INVISIBLE.sub("", said)),
            speaker=" ".join(name.removeprefix("~").split()),
            time=_time(head, place),
        )


def _style_of(text: str) -> re.Pattern[str] | None:
    opening = _INVISIBLE.sub("", text[:10_000]).strip().split("\n")[:MAX_TITLE_ROWS]
    return next(
        (each for line in opening for each in (_ANDROID, _IPHONE) if each.match(line)), None
    )


def _spoken(lines: list[str], style: re.Pattern[str], has_attachment: bool) -> str:
    """Without what stands for a picture, a call or a deletion. A picture's caption stays."""
    text = _EDITED.sub("", "\n".join(map(str.rstrip, lines)).rstrip())
    if style is _IPHONE and (has_attachment or text.startswith(_MARK)):
        # A document is given as "NAME • PAGES", before the mark.
        caption = text.partition(_MARK)[0].rstrip()
        text = "" if caption.endswith("•") else caption
    first, _, rest = text.partition("\n")
    return rest if _PLACEHOLDER.fullmatch(_INVISIBLE.sub("", first).strip()) else text


def _time(head: re.Match[str], place: str) -> str:
    words = re.sub(r"[\s.]", "", f"{head['before'] or ''}{head['after']}").casefold()
    for half, spellings in _HALVES.items():
        if words in spellings:
            return f"{head['date'].replace(' ', '')} {head['clock'].replace('.', ':')}{half}"
    raise InvalidInputError(
        f"has {words!r} in its time, which is not known. Export it with a 24-hour clock.", place
    )
