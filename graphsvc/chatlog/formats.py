"""Tells which kind of chat log a file, a zip or a folder is, and has it read."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from graphsvc.chatlog import mem0
from graphsvc.chatlog.exports import chatgpt, claude, slack, telegram, transcripts, whatsapp
from graphsvc.chatlog.exports.message import ExportedMessage
from graphsvc.chatlog.files import File, check_total, files_in, members_of, naming_read_errors
from graphsvc.chatlog.rows import Row, csv_rows, json_rows, json_values
from graphsvc.chatlog.times import Order
from graphsvc.chatlog.turns import Message, read_messages
from graphsvc.shared.errors import GraphsvcError, InvalidInputError

# An export is known by any of its first so many entries, since some may be empty or odd.
MAX_OPENING_ENTRIES = 100

_JSON = ".json", ".jsonl", ".ndjson"
_CSV = ".csv", ".tsv"
# The files that hold the chats in each app's export. A large one of ChatGPT's has several.
_CHATS = r"conversations(-\d+)?\.json", r"result\.json", r"_chat\.txt", r".*WhatsApp.*\.txt"
# OpenAI's privacy portal puts the chats' zip in another, and Claude's come in parts.
_INNER_ZIP = r"(?i)conversations.*\.zip"


@dataclass(frozen=True)
class Log:
    """`app` is the one that exported it, if any. `skipped` counts its messages with no text.

    `faults` has the place and the reason of each of its messages that could not be read.
    """

    rows: list[Row]
    app: str | None = None
    skipped: int = 0
    warnings: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @classmethod
    def exported(cls, app: str, given: Iterable[ExportedMessage]) -> "Log":
        try:
            messages = list(given)
        except RecursionError:
            raise InvalidInputError("is nested too deeply.") from None
        rows = [each.rows() for each in messages if not each.fault]
        faults = [each.fault for each in messages if each.fault]
        return cls([row for each in rows for row in each], app, rows.count([]), faults=faults)

    @property
    def is_transcript(self) -> bool:
        return any(each.agent for each in self.rows[:1])

    def messages(self, order: Order | None = None, thread: str | None = None) -> list[Message]:
        """A plain log can be mended, so it is refused at its first fault. An export cannot."""
        found = read_messages(self.rows, order, thread, self.faults if self.app else None)
        if not found:
            raise InvalidInputError(next(iter(self.faults), "has no messages."))
        return found


def read_log(path: Path, encoding: str = "utf-8") -> Log:
    if path.is_dir() or path.suffix.lower() == ".zip":
        with files_in(path, encoding) as files, ExitStack() as stack:
            days = [each for each in files if slack.DAY.fullmatch(each.path.name)]
            if days and (directories := _named(files, slack.DIRECTORY)):
                return _read_slack(days, directories)
            check_total(inner := [] if _named(files, _CHATS[0]) else _named(files, _INNER_ZIP))
            for each in inner:
                files += stack.enter_context(members_of(each))
            return (
                _read_folder_around(path, days, encoding)
                or _read_transcripts(files)
                or _read_chats(files)
            )
    with naming_read_errors():
        file = File.at(path, path.parent, encoding)
    days = [file] if slack.DAY.fullmatch(path.name) else []
    return (
        _read_folder_around(path.parent, days, encoding)
        or _read_transcripts([file], any_name=True)
        or _read_file(file)
    )


def _read_transcripts(files: list[File], *, any_name: bool = False) -> Log | None:
    """A tool's folder has many other files, which are passed over."""
    named = (each for each in files if any_name or each.path.suffix.lower() == ".jsonl")
    found = [(each, app) for each in named if (app := transcripts.app_of(each))]
    apps = " and ".join(sorted({app for _, app in found}))
    return Log.exported(apps, transcripts.read(found)) if found else None


def _read_folder_around(channel: Path, days: list[File], encoding: str) -> Log | None:
    """Part of an unpacked Slack export gets its names from the folder above its channel's."""
    if not days:
        return None
    channel = channel.absolute()
    with naming_read_errors():
        around = [each for each in channel.parent.glob("*.json") if each.is_file()]
        directories = _named(
            [File.at(e, channel.parent, encoding) for e in around], slack.DIRECTORY
        )
    inside = [replace(each, path=channel.name / each.path) for each in days]
    return _read_slack(inside, directories) if directories else None


def _read_slack(days: list[File], directories: list[File]) -> Log:
    check_total(days + directories)
    workspace = slack.Workspace()
    # Enterprise Grid has a folder for each workspace, whose channels may have the same names.
    workspaces = {each.path.parent for each in directories}
    for file in (*directories, *days):
        with _naming(file):
            entries = _entries(json_values(file.text()))
            if slack.DAY.fullmatch(file.path.name):
                folder = file.path.parent
                is_top = all(each.is_relative_to(folder.parent) for each in workspaces)
                channel = folder.name if is_top else "/".join(folder.parts[-2:])
                workspace.add_messages(entries, channel, f"{file.path}, ")
            else:
                workspace.add_names(entries)
    return Log.exported("Slack", workspace.messages())


def _read_chats(files: list[File]) -> Log:
    chats = next(filter(None, (_named(files, each) for each in _CHATS)), None)
    chats = chats or [each for each in files if each.path.suffix.lower() in (*_JSON, *_CSV, ".txt")]
    if not chats:
        raise InvalidInputError(
            "has no chats as JSON, CSV or text. In Telegram, export as JSON and not as HTML."
        )
    check_total(chats)
    if len(chats) > 1 and len(_named(chats, _CHATS[0])) < len(chats):
        names = ", ".join(str(each.path) for each in chats[:3])
        raise InvalidInputError(f"has several files, such as {names}. Import them one at a time.")
    logs = []
    for file in chats:
        with _naming(file):
            logs.append(_read_file(file))
    pairs = zip(chats, logs, strict=True)
    rows = [replace(row, place=f"{f.path}, {row.place}") for f, log in pairs for row in log.rows]
    skipped, faults = sum(e.skipped for e in logs), [each for e in logs for each in e.faults]
    app = next(filter(None, (each.app for each in logs)), None)
    return replace(logs[0], rows=rows, app=app, skipped=skipped, faults=faults)


def _read_file(file: File) -> Log:
    text, suffix = file.text(), file.path.suffix.lower()
    if suffix not in (*_JSON, *_CSV) and whatsapp.is_export(text):
        return Log.exported("WhatsApp", whatsapp.read(text))
    if suffix in _CSV or not (suffix in _JSON or text.lstrip().startswith(("[", "{"))):
        return Log(list(csv_rows(text)))
    values = list(json_values(text))
    entries = _entries(values)
    objects = [each for each in entries if isinstance(each, dict)]
    for app, reader in {
        "ChatGPT": chatgpt,
        "Claude": claude,
        "Telegram": telegram,
        "Slack": slack,
    }.items():
        if any(map(reader.is_export, objects[:MAX_OPENING_ENTRIES])):
            return Log.exported(app, reader.read(entries))
    claude.check_not_manifest(next(iter(objects), {}))
    return Log(list(json_rows(values)), warnings=mem0.missing_pages(entries))


def _entries(values: Iterable[tuple[int, Any]]) -> list[Any]:
    return [each for _, value in values for each in (value if isinstance(value, list) else [value])]


def _named(files: list[File], pattern: str) -> list[File]:
    return [each for each in files if re.fullmatch(pattern, each.path.name)]


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except GraphsvcError as error:
        raise type(error)(str(error), str(file.path)) from None
