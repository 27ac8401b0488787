"""The log: lines of JSON or of text, with the request's id, and with secrets taken out."""

import atexit
import json
import logging
import os
import queue
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import QueueHandler
from uuid import uuid4

from pydantic import SecretStr

from graphsvc.settings import Settings

MAX_WAITING = 10_000

_request: ContextVar[dict[str, object]] = ContextVar("request")


@contextmanager
def request(id: str) -> Iterator[None]:
    token = _request.set({"requestId": id})
    try:
        yield
    finally:
        _request.reset(token)


def add_fields(**fields: object) -> None:
    """Add fields to every further log line of the current request."""
    _request.get({}).update(fields)


def log_internal(error: BaseException) -> str:
    """Log the error, and return its id, which is all that the caller is told."""
    id = uuid4().hex
    logging.getLogger("graphsvc").error("Internal error %s", id, exc_info=error)
    return id


def start(settings: Settings, *, as_server: bool) -> None:
    usual = "json" if as_server and not sys.stderr.isatty() else "text"
    handler = _NonBlockingHandler() if as_server else logging.StreamHandler()
    handler.setFormatter(_Formatter(settings, (settings.log_format or usual) == "json"))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("graphsvc").setLevel(settings.log_level)
    if not as_server:
        logging.getLogger("graphsvc.requests").setLevel(logging.WARNING)
    # The driver logs each retry and lost connection, which callers already get as UNAVAILABLE.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    # APScheduler warns each time that a periodic job outlasts its interval, which is normal here.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)


class _Formatter(logging.Formatter):
    """Adds a record's `fields`, and redacts secrets. JSON is ASCII, so safe on a terminal."""

    def __init__(self, settings: Settings, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        own = [each.get_secret_value() for _, each in settings if isinstance(each, SecretStr)]
        # Redacting a very short secret would garble the log, and the gaps would reveal it.
        known = [re.escape(each) for each in sorted(own, key=len)[::-1] if len(each) >= 6]
        self._secrets = re.compile("|".join([*known, r"(?:gsk|whsec)_[\w+/=-]{8,}"]))

    def format(self, record: logging.LogRecord) -> str:
        message = self._hidden(super().format(record))
        given = getattr(record, "fields", {}) | _request.get({})
        fields = {name: self._hidden(v) if isinstance(v, str) else v for name, v in given.items()}
        if not self._as_json:
            return f"{message} {json.dumps(fields)}" if fields else message
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname, "logger": record.name, "message": message}
        return json.dumps(line | fields)

    def _hidden(self, text: str) -> str:
        return self._secrets.sub("[secret]", text)


class _NonBlockingHandler(QueueHandler):
    """Drops lines while nothing reads them, where a plain handler would block the event loop."""

    def __init__(self) -> None:
        self._waiting: queue.Queue[str | None] = queue.Queue(MAX_WAITING)
        super().__init__(self._waiting)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()
        atexit.register(self._finish)

    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(record.getMessage())

    def _write(self) -> None:
        while (line := self._waiting.get()) is not None:
            left = f"{line}\n".encode(errors="backslashreplace")
            with suppress(OSError):
                while left:
                    left = left[os.write(sys.stderr.fileno(), left) :]

    def _finish(self) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(None)
        self._writer.join(2)
