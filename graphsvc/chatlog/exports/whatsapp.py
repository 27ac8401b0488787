"""WhatsApp's text export. A message starts with its time.

Android:        3/14/26, 9:05 AM - Ada: text
iPhone:         [14/03/2026, 09:05:10] Ada: text
Before 2018:    14.03.17 09:05:10: Ada: text
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from more_itertools import split_before

from graphsvc.chatlog.exports.message import ExportedMessage, without_emphasis
from graphsvc.chatlog.exports.whatsapp_times import TIMES, half_of, time_of, words_in
from graphsvc.chatlog.rows import MAX_TITLE_ROWS
from graphsvc.shared.errors import InvalidInputError

# An iPhone puts this before the app's own words, in every language, and before some of people's.
_MARK = "\u200e"
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_ANDROID = [re.compile(rf"\s*{time}\s[-–]\s(?P<rest>.*)") for time in TIMES]
_IPHONE = [re.compile(rf"\s*{e}\s(?P<rest>.*)") for t in TIMES for e in (rf"\[{t}\]", f"{t}:")]
# A notice may quote a group's name, with a colon in it. With no space after it, the colon must
# follow a short name, and be no part of an address or a time.
_SPEAKER = re.compile(
    r'(?![^:]* ["“„«][^:"“”»]*:)(?P<name>[^:]{1,100}(?=:(?:\s|$))'
    r"|[^\s:]{1,40}(?:\s[^\s:]{1,40}){0,3}(?=:(?!//|(?<=\s\d:)\d|(?<=\s\d\d:)\d))):\s?"
)
_ATTACHED = (
    "file attached|archivo adjunto|Datei angehängt|fichier joint|arquivo anexado|ficheiro anexado"
    "|file allegato|bestand bijgevoegd|file terlampir|dosya ekli|файл добавлен"
)
_PLACEHOLDER = re.compile(
    rf"<[^<>=/]*(?: |[^\0-\x7f])[^<>=/]*>|[A-Z]{{3}}-\d{{8}}-WA\d+\S* \(.*\)|null"
    rf"|(?P<file>.*) \((?:{_ATTACHED})\)|Missed (?:voice|video) call|[Ll]ive location shared"
    r"|[^:]{1,30}: https://maps\.google\.com/\?q=[-\d.,]+|ubicación en tiempo real compartida"
    r"|(?:This message was deleted|You deleted this message|Se eliminó este mensaje"
    r"|Eliminaste este mensaje|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Ce message a été supprimé|Vous avez supprimé ce message|Mensagem apagada)\.?"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    r"|(?:imagen|video|audio|sticker|GIF|documento) omitid[oa]"
    r"|Messages and calls are end-to-end encrypted.*"
)
_POLL = re.compile(r"[^\s:]+ ?:\n.+(?:\n[^\s:]+ ?: .+ \([^()\d]*\d+[^()]+\)){2,}")
_EDITED = re.compile(
    rf" ?(?:{_MARK}<[^<>]*>|<[^<>]* (?i:edit|bearbeitet|modifi|bewerkt|изменено)[^<>]*>)$"
)


class _Entry(NamedTuple):
    """With `has_attachment`, an iPhone has marked the whole line."""

    place: str
    head: re.Match[str]
    speaker: str
    text: str
    has_attachment: bool


def is_export(text: str) -> bool:
    return _style_of(text) is not None


def read(text: str) -> Iterator[ExportedMessage]:
    style = _style_of(text) or _ANDROID[0]
    entries = list(_entries(_COLOUR_CODE.sub("", text), style))
    _check_clock(entries)
    notices = _marked_notices(entries) if style in _IPHONE else set()
    has_hangul = bool(re.search("[가-힣]", text))
    for each in entries:
        said = "" if each in notices else _spoken(each, is_iphone=style in _IPHONE)
        try:
            time = time_of(each.head, has_hangul=has_hangul)
        except InvalidInputError as error:
            yield ExportedMessage.odd(each.place, error.reason)
        else:
            said = without_emphasis(_INVISIBLE.sub("", said))
            yield ExportedMessage(place=each.place, text=said, speaker=each.speaker, time=time)


def _style_of(text: str) -> re.Pattern[str] | None:
    opening = _INVISIBLE.sub("", _COLOUR_CODE.sub("", text[:10_000])).strip().split("\n")
    styles = *_ANDROID, *_IPHONE
    return next((e for line in opening[:MAX_TITLE_ROWS] for e in styles if e.match(line)), None)


def _entries(text: str, style: re.Pattern[str]) -> Iterator[_Entry]:
    lines = (
        (number, line, style.match(_INVISIBLE.sub("", line)))
        for number, line in enumerate(text.split("\n"), 1)
    )
    for (number, line, head), *more in split_before(lines, lambda each: each[2]):
        if not head:
            continue
        name = said = ""
        if speaker := _SPEAKER.match(head["rest"]):
            colons = head.string[: head.start("rest")].count(":") + 1
            first = line.split(":", colons)[-1].removeprefix(" ")
            name, said = (
                speaker["name"],
                "\n".join(e.rstrip() for e in (first, *(m[1] for m in more))),
            )
        name = " ".join(name.removeprefix("~").split())
        yield _Entry(f"line {number}", head, name, said.rstrip(), line.startswith(_MARK))


def _check_clock(entries: Sequence[_Entry]) -> None:
    """Words that recur are the locale's, and would cost half of the messages."""
    unknown = [each for each in entries if half_of(each.head) is None]
    if len(unknown) > 1 or 0 < len(unknown) == len(entries):
        raise InvalidInputError(
            f"has {words_in(unknown[0].head)!r} in its time, which is not known. "
            "Export it with a 24-hour clock.",
            unknown[0].place,
        )


def _marked_notices(entries: Sequence[_Entry]) -> set[_Entry]:
    """Of the texts that open with the mark, those that look like the app's in any language.

    They open the chat, are in the name of the group, name their sender, or come more than once.
    """
    marked = [each for each in entries if each.text.startswith(_MARK)]
    texts = Counter(each.text for each in marked)
    speakers = {each.speaker for each in entries if not each.text.startswith(_MARK)}
    groups = {each.speaker for each in entries[:1]} - speakers
    return {
        each
        for each in marked
        if each.has_attachment
        or each.speaker in groups
        or each.speaker in each.text
        or each.text.count(_MARK) > 1
        or texts[each.text] > 1
    }


def _spoken(entry: _Entry, *, is_iphone: bool) -> str:
    """Without what stands for a picture, a poll, a call or a deletion. A caption stays."""
    text = _EDITED.sub("", entry.text)
    if is_iphone and entry.has_attachment:
        # A document is given as "NAME • PAGES", before the mark.
        caption = text.partition(_MARK)[0].rstrip()
        text = "" if caption.endswith("•") else caption
    first, _, rest = (text := _INVISIBLE.sub("", text)).partition("\n")
    if _POLL.fullmatch(text):
        return ""
    if not (placeholder := _PLACEHOLDER.fullmatch(first.strip())):
        return text
    # A document's name is repeated on the next line.
    name = placeholder["file"] or ""
    return "" if rest.strip() in (name, name.rpartition(".")[0]) else rest
