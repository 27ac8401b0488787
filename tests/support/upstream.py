"""A loopback model for the proxy. It follows OpenAI's chat completions, streams included."""

import json
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.remotes import ReceivedRequest

KEY = "upstream-key"
BREAK, HOLD = object(), object()


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion.chunk", "model": "m", "choices": [choice]}


class Upstream(ThreadingHTTPServer):
    """It gives its `replies` in turn, and then "Noted."

    Each is a text, a tuple of status, body and headers, or a list of a stream's events. Among
    those, BREAK drops the connection, and HOLD waits until it is `released` or the caller leaves.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls, self.replies = [], []
        self.released, self.hung_up = threading.Event(), threading.Event()

    @property
    def messages(self):
        return self.calls[-1].json["messages"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.calls.append(ReceivedRequest(self.path, self.headers, b"", "GET"))
        self._send(200, {"object": "list", "data": [{"id": "m", "object": "model"}]}, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append(call := ReceivedRequest(self.path, self.headers, body, "POST"))
        reply = self.server.replies.pop(0) if self.server.replies else "Noted."
        if isinstance(reply, str) and call.json.get("stream"):
            reply = [
                *(chunk(content=each) for each in reply.partition(" ")),
                chunk("stop"),
                "[DONE]",
            ]
        elif isinstance(reply, str):
            message = {"role": "assistant", "content": reply}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            reply = 200, {"id": "c", "model": "m", "choices": [choice]}, {}
        with suppress(OSError):
            self._send(*reply) if isinstance(reply, tuple) else self._stream(reply)

    def _send(self, status, content, headers):
        body = json.dumps(content).encode()
        self._start(
            status, {"Content-Type": "application/json", "Content-Length": len(body)} | headers
        )
        self.wfile.write(body)

    def _stream(self, events):
        self._start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            if event is BREAK or (event is HOLD and self._is_left()):
                self.close_connection = True
                return
            if event is not HOLD:
                data = (
                    f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
                )
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def _is_left(self):
        while not self.server.released.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                self.server.hung_up.set()
                return True
        return False

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
