"""Slack's export: a folder for each channel, with a file for each day, and lists of names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.sax.saxutils import unescape

from pydantic import Field

from graphsvc.chatlog.exports.message import Entry, ExportedMessage, without_emphasis
from graphsvc.chatlog.rows import plain

DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
DIRECTORY = r"(users|org_users|channels|groups)\.json"

_TIMESTAMP = r"\d{9,10}(\.\d+)?"
_LINK = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
# The other subtypes are notices, as of someone joining, or records of edits.
_SPOKEN = "", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share"


class _Profile(Entry):
    real_name: str = ""
    display_name: str = ""
    name: str = ""

    def best_name(self) -> str:
        return self.real_name or self.display_name or self.name


class _Listed(_Profile):
    """A member or a channel."""

    id: str
    is_bot: bool = False
    profile: _Profile = Field(default_factory=_Profile)


class _Attachment(Entry):
    text: str = ""
    fallback: str = ""


class _Message(Entry):
    ts: str = Field(pattern=f"^{_TIMESTAMP}$")
    thread_ts: str = Field("", pattern=f"^{_TIMESTAMP}$")
    subtype: str = ""
    text: str = ""
    user: str = ""
    username: str = ""
    bot_id: str = ""
    user_profile: _Profile = Field(default_factory=_Profile)
    bot_profile: _Profile = Field(default_factory=_Profile)
    attachments: list[_Attachment] = Field(default_factory=list)

    def marked_text(self, is_bot: bool) -> str:
        """A bot may put all its words in attachments. A person's are previews of links."""
        attached = (each.text or each.fallback for each in self.attachments if is_bot)
        return (self.text or "\n".join(attached)) if self.subtype in _SPOKEN else ""


class Workspace:
    def __init__(self) -> None:
        self._names = {"USLACKBOT": "Slackbot"}
        self._people: dict[str, bool] = {"USLACKBOT": False}
        self._faults: list[ExportedMessage] = []
        self._messages: list[tuple[str, str, _Message]] = []

    def add_names(self, entries: Sequence[object]) -> None:
        for number, entry in enumerate(entries, 1):
            if each := _Listed.unless_odd(f"row {number} of the names", entry, self._faults):
                self._names[each.id] = each.real_name or each.profile.best_name() or each.name
                self._people.setdefault(each.id, not each.is_bot)

    def add_messages(self, entries: Sequence[object], channel: str = "", file: str = "") -> None:
        for number, entry in enumerate(entries, 1):
            if not (message := _Message.unless_odd(f"{file}row {number}", entry, self._faults)):
                continue
            self._messages.append((channel, f"{file}row {number}", message))
            if name := message.user_profile.best_name():
                self._names.setdefault(message.user, name)
            if message.user and (name or not (message.bot_id or message.subtype)):
                self._people.setdefault(message.user, True)

    def messages(self) -> Iterator[ExportedMessage]:
        """A channel is a thread, in which replies follow the message that they answer."""
        ordered = sorted(
            self._messages, key=lambda e: (e[0], float(e[2].thread_ts or e[2].ts), float(e[2].ts))
        )
        for channel, place, each in ordered:
            # What a person posts through an app has that app's `bot_id` too.
            is_bot = each.subtype == "bot_message" or not self._people.get(
                each.user, not each.bot_id
            )
            name = self._names.get(each.user) or each.username or each.bot_profile.name
            yield ExportedMessage(
                place=place,
                text=unescape(
                    _LINK.sub(self._words_of, without_emphasis(each.marked_text(is_bot)))
                ),
                role="assistant" if is_bot else "user",
                speaker=name or each.user,
                time=each.ts,
                thread=channel,
                id=each.ts,
                metadata={"thread_ts": each.thread_ts},
            )
        yield from self._faults

    def _words_of(self, link: re.Match[str]) -> str:
        target, label = link[1], link[2]
        if target[0] in "@#":
            return target[0] + (self._names.get(target[1:]) or label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        address = target.removeprefix("mailto:").removeprefix("tel:")
        is_bare = not label or label in (address, address.partition("://")[2])
        return label or address if is_bare else f"{label} ({address})"


def is_export(entry: Mapping[str, Any]) -> bool:
    is_message = plain(str(entry.get("type"))) == "message"
    return is_message and bool(re.fullmatch(_TIMESTAMP, str(entry.get("ts"))))


def read(entries: Sequence[object]) -> Iterator[ExportedMessage]:
    """One day's file, away from its export. Names come from the messages themselves."""
    workspace = Workspace()
    workspace.add_messages(entries)
    return workspace.messages()
