"""Reads the model's reply as it passes through, and tells whether it came whole."""

import json
import re

from graphsvc.api.proxy.messages import spoken_text
from graphsvc.shared.limits import MAX_BODY_BYTES, MAX_ID_BYTES, MAX_TEXT_CHARS

_CUT_OFF = "length", "content_filter", "error"


class ReplyReader:
    """It reads the first choice. A stream `has_ended` once its last event has been fed."""

    def __init__(self, *, is_stream: bool) -> None:
        self._is_stream = is_stream
        self._unread = b""
        self._text = ""
        self._is_finished = self._is_broken = self.has_ended = False
        self.model = ""

    def feed(self, chunk: bytes) -> None:
        self._is_broken |= len(self._unread) > MAX_BODY_BYTES
        self._unread = b"" if self._is_broken else self._unread + chunk
        if self._is_stream:
            *lines, self._unread = re.split(b"[\r\n]", self._unread)
            for line in lines:
                self._read_line(line)

    def close(self) -> None:
        """The response has ended as HTTP says it should."""
        (self._read_line if self._is_stream else self._read)(self._unread)
        self._unread, self.has_ended = b"", True

    @property
    def whole_text(self) -> str | None:
        """Empty for a reply that only calls tools, and None for one that was cut off."""
        is_whole = self.has_ended and self._is_finished and not self._is_broken
        return spoken_text({"role": "assistant", "content": self._text}) if is_whole else None

    def _read_line(self, line: bytes) -> None:
        name, _, value = line.partition(b":")
        if name == b"data" and value.strip() == b"[DONE]":
            self.has_ended = True
        elif name == b"data" and value.strip():
            self._read(value)
        self._is_broken |= (name, value.strip()) == (b"event", b"error")

    def _read(self, data: bytes) -> None:
        try:
            reply = json.loads(data)
            self._is_broken |= bool(reply.get("error"))
            model = str(reply.get("model") or self.model)
            self.model = model.encode(errors="replace")[:MAX_ID_BYTES].decode(errors="ignore")
            for choice in (e for e in reply.get("choices") or () if not e.get("index")):
                content = (choice.get("delta") or choice.get("message") or {}).get("content")
                if isinstance(content, list):
                    content = "".join(e["text"] for e in content if e["type"] == "text")
                # A thought may be long, and is cut out only at the end.
                self._text += (content or "") if len(self._text) < 10 * MAX_TEXT_CHARS else ""
                self._is_broken |= (reason := choice.get("finish_reason")) in _CUT_OFF
                self._is_finished |= bool(reason) or not self._is_stream
        except (ValueError, AttributeError, LookupError, TypeError, RecursionError):
            self._is_broken = True
