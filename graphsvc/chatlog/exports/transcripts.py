"""The transcripts of Claude Code and Codex: JSON Lines, with a file for each conversation.

A prompt and its last reply are read, as the hook would have recorded them.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from pydantic import AliasPath, AwareDatetime, Field

from graphsvc.chatlog.exports.message import Entry, ExportedMessage
from graphsvc.chatlog.files import File
from graphsvc.coding_agents.conversation import Conversation
from graphsvc.coding_agents.repository import name_of_remote
from graphsvc.shared.errors import GraphsvcError

CLAUDE_CODE, CODEX = "Claude Code", "Codex"
# Either opens with a few records that are no messages.
OPENING_LINES = 50

_COMMAND = re.compile(
    r"<command-name>/?(.*?)</command-name>.*?<command-args>(.*)</command-args>", re.S
)
_NOT_TYPED = "[Request interrupted by user", "<bash-input>", "Caveat: The messages below"


class _Said(NamedTuple):
    """A user's turn with no text is the host's. `origin` is the same in a copy of the history."""

    place: str
    role: str
    text: str
    time: datetime
    thread: str
    folder: str
    origin: object
    remote: str = ""


class _Block(Entry):
    type: str = "text"
    text: str = ""


def _text_of(content: str | list[_Block]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(e.text for e in content if e.type.lower().endswith("text") and e.text)


class _ClaudeMessage(Entry):
    id: str = ""
    model: str = ""
    content: str | list[_Block] = ""


class _ClaudeRecord(Entry):
    type: str
    uuid: str = ""
    timestamp: AwareDatetime
    session: str = Field(alias="sessionId")
    cwd: str = ""
    message: _ClaudeMessage = Field(default_factory=_ClaudeMessage)
    is_meta: bool = Field(False, alias="isMeta")
    is_summary: bool = Field(False, alias="isCompactSummary")
    source: str = Field("", alias="promptSource")
    origin: str = Field("human", validation_alias=AliasPath("origin", "kind"))

    def has(self, type: str) -> bool:
        content = self.message.content
        return not isinstance(content, str) and any(each.type == type for each in content)

    def typed_text(self) -> str:
        """A slash command is stored in tags, where the hook sees it as it was typed."""
        text = _text_of(self.message.content).strip()
        is_hosts = self.is_meta or self.is_summary or self.source == "system"
        if is_hosts or self.origin != "human" or text.startswith(_NOT_TYPED):
            return ""
        command = text.startswith("<command-") and _COMMAND.search(text)
        return f"/{command[1]} {command[2]}" if command else text


class _CodexSession(Entry):
    id: str
    cwd: str = ""
    source: Any = None
    remote: str | None = Field(None, validation_alias=AliasPath("git", "repository_url"))


class _CodexItem(Entry):
    type: str = ""
    phase: str = ""
    message: str = ""
    content: list[_Block] = Field(default_factory=list)


class _CodexRecord(Entry):
    timestamp: AwareDatetime
    payload: _CodexItem


def app_of(file: File) -> str | None:
    """The tool whose transcript this is, if it is one."""
    with suppress(GraphsvcError):
        for _, record in islice(_records(file, []), OPENING_LINES):
            if record.get("type") == "session_meta" and "payload" in record:
                return CODEX
            is_message = record.get("type") in ("user", "assistant") and "message" in record
            if "sessionId" in record and (is_message or "parentUuid" in record):
                return CLAUDE_CODE
    return None


def read(files: Sequence[tuple[File, str]]) -> Iterator[ExportedMessage]:
    """Oldest first. A fork opens with a copy of another conversation, which is left out."""
    conversations, faults = [], list[ExportedMessage]()
    for file, app in files:
        reader = _claude_code if app == CLAUDE_CODE else _codex
        if said := list(reader(_records(file, faults), faults)):
            conversations.append(said)
    seen = set[object]()
    for said in sorted(conversations, key=lambda each: (each[0].time, each[-1].time)):
        conversation = Conversation()
        for each in said:
            if each.role == "user" or not conversation.repository:
                conversation.enter(each.folder, name_of_remote(each.remote))
            if words := conversation.words_of(each.role, each.text):
                id = conversation.id_for(each.role, words)
                if (key := (each.origin, each.role, words)) not in seen:
                    seen.add(key)
                    yield ExportedMessage(
                        place=each.place,
                        text=words,
                        role=each.role,
                        time=each.time.astimezone().isoformat(),
                        thread=each.thread,
                        agent=conversation.repository,
                        id=id,
                    )
    yield from faults


def _records(file: File, faults: list[ExportedMessage]) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(file.lines(), 1):
        if line := line.strip("\ufeff \t\r\n"):
            record = None
            with suppress(ValueError, RecursionError):
                record = json.loads(line)
            if isinstance(record, dict):
                yield f"{file.path}, line {number}", record
            else:
                faults.append(
                    ExportedMessage.odd(f"{file.path}, line {number}", "is not a JSON object.")
                )


def _claude_code(
    records: Iterable[tuple[str, dict[str, Any]]], faults: list[ExportedMessage]
) -> Iterator[_Said]:
    reply: _Said | None = None
    reply_id = ""
    for place, given in records:
        attachment = given.get("attachment")
        if isinstance(attachment, dict) and attachment.get("commandMode") == "prompt":
            # A prompt that was typed while the agent worked.
            given |= attachment | {"type": "user", "message": {"content": attachment.get("prompt")}}
        if given.get("isSidechain") or given.get("type") not in ("user", "assistant"):
            continue
        if not (record := _ClaudeRecord.unless_odd(place, given, faults)):
            continue
        text, where = (
            _text_of(record.message.content),
            (record.timestamp, record.session, record.cwd),
        )
        origin = record.uuid or place
        if record.has("tool_use") or record.has("tool_result"):
            reply = None
        elif record.type == "user":
            yield from filter(None, [reply])
            reply = None
            if typed := record.typed_text():
                yield _Said(place, "user", typed, *where, origin)
        elif text.strip() and record.message.model != "<synthetic>":
            # Each block of a message has a record of its own.
            if reply and reply_id and reply_id == record.message.id:
                text = f"{reply.text}\n{text}"
            reply, reply_id = _Said(place, "assistant", text, *where, origin), record.message.id
    yield from filter(None, [reply])


def _codex(
    records: Iterable[tuple[str, dict[str, Any]]], faults: list[ExportedMessage]
) -> Iterator[_Said]:
    """From its events, since the model's input also has all that Codex itself adds."""
    session: _CodexSession | None = None
    reply: _Said | None = None
    folder = turn = asked = ""
    for place, given in records:
        payload: Any = given.get("payload") if isinstance(given.get("payload"), dict) else {}
        folder = str(payload.get("cwd") or folder) if given.get("type") != "event_msg" else folder
        turn = str(payload.get("turn_id") or turn)
        if given.get("type") == "session_meta" and not session:
            session = _CodexSession.unless_odd(place, payload, faults)
        if session and isinstance(session.source, dict) and "subagent" in session.source:
            return
        item = payload.get("item") if payload.get("type") == "item_completed" else payload
        kind = str(item.get("type")).replace("_", "").lower() if isinstance(item, dict) else ""
        if kind in ("turnaborted", "functioncall", "customtoolcall"):
            reply = None
        is_message = given.get("type") == "event_msg" and kind in ("usermessage", "agentmessage")
        if not (session and is_message):
            continue
        if not (record := _CodexRecord.unless_odd(place, given | {"payload": item}, faults)):
            continue
        text = record.payload.message or _text_of(record.payload.content)
        rest = record.timestamp, session.id, folder, turn or place, session.remote or ""
        if kind == "agentmessage":
            is_final = record.payload.phase != "commentary"
            reply, asked = _Said(place, "assistant", text, *rest) if is_final else None, ""
        elif text != asked:
            yield from filter(None, [reply, _Said(place, "user", asked := text, *rest)])
            reply = None
    yield from filter(None, [reply])
