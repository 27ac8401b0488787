"""Loopback servers: a webhook receiver or trace collector, remote models, and a TCP relay."""

import hashlib
import json
import select
import socket
import socketserver
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import numpy as np

NEVER = object()


@dataclass
class ReceivedRequest:
    path: str
    headers: Message
    body: bytes
    method: str

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answer(ReceivedRequest(self.path, self.headers, body, self.command))
        if answer is NEVER:
            with suppress(OSError):
                self.connection.recv(1)
            return
        status, content, headers = (
            (*answer, {})[:3] if isinstance(answer, tuple) else (200, answer, {})
        )
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"


class Receiver(_Server):
    """`answers[path]` are used in turn, and the last for good.

    Each is a body, a tuple of status, body and headers, NEVER, or a function that gives one.
    """

    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.calls = []
        self.answers = defaultdict(lambda: [b""])

    def to(self, path):
        return [call for call in self.calls if call.path == path]

    def answer(self, call):
        self.calls.append(call)
        return _next(self.answers[call.path], call)


class ChatEndpoint(_Server):
    """OpenAI's /v1/chat/completions. Each test makes a model of its own, with its replies."""

    KEY = "chat-key"

    def __init__(self):
        super().__init__()
        self.requests = defaultdict(list)
        self.replies = {}

    def model(self, *replies, name=None):
        name = name or uuid4().hex
        self.replies[name] = list(replies)
        self.requests[name].clear()
        return name

    def answer(self, call):
        request = call.json
        if call.headers["Authorization"] != f"Bearer {self.KEY}":
            return 401, {"error": {"message": "Wrong key"}}
        if call.path != "/v1/chat/completions" or request["model"] not in self.replies:
            return 404, {"error": {"message": "No such model"}}
        if not request.keys().isdisjoint(("max_tokens", "temperature", "stop")):
            return 400, {"error": {"message": "A reasoning model does not take this parameter"}}
        self.requests[request["model"]].append(request)
        reply = _next(self.replies[request["model"]], request)
        if reply is NEVER or isinstance(reply, tuple):
            return reply
        message = {"content": reply} if isinstance(reply, str) else dict(reply)
        finish = message.pop("finish_reason", "tool_calls" if "tool_calls" in message else "stop")
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "model": request["model"],
            "choices": [
                {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish}
            ],
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 30,
                "total_tokens": 130,
                "completion_tokens_details": {"reasoning_tokens": 20},
            },
        }


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "c1", "type": "function", "function": function}]}


class Gate:
    """An answer that is held back until the test opens the gate."""

    def __init__(self, answer=b""):
        self.answer, self.reached, self.open = answer, threading.Event(), threading.Event()

    def __call__(self, _):
        self.reached.set()
        self.open.wait(120)
        return self.answer


def _next(answers, request):
    answer = answers.pop(0) if len(answers) > 1 else answers[0]
    return answer(request) if callable(answer) else answer


@contextmanager
def on_a_thread(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class EmbeddingEndpoint(ThreadingHTTPServer):
    """OpenAI's /v1/embeddings. A text's vector is the sum of a random one for each of its words."""

    def __init__(self, dimensions, key=None):
        super().__init__(("127.0.0.1", 0), _EmbeddingHandler)
        self.dimensions, self.key = dimensions, key
        self.requests = []
        self.tamper = lambda texts, data: data
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def embed(self, text):
        seeds = (
            hashlib.sha256(word.strip(".?").encode()).digest() for word in text.lower().split()
        )
        vectors = (np.random.default_rng(list(seed)).normal(size=self.dimensions) for seed in seeds)
        return sum(vectors).tolist()


class _EmbeddingHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(body)
        if self.path != "/v1/embeddings":
            return self.send_error(404)
        if server.key and self.headers["Authorization"] != f"Bearer {server.key}":
            return self.send_error(401)
        if body["encoding_format"] != "float" or not all(0 < len(t) <= 4096 for t in body["input"]):
            return self.send_error(400)
        data = [
            {"object": "embedding", "index": index, "embedding": server.embed(text)}
            for index, text in enumerate(body["input"])
        ]
        if (data := server.tamper(body["input"], data)) is None:
            return self.send_error(500)
        # The spec orders by `index`, not by position.
        reply = json.dumps({"object": "list", "model": body["model"], "data": data[::-1]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)
        return None

    def log_message(self, *_):
        pass


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes on to a loopback port while `up`, and otherwise drops every connection."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _RelayHandler)
        self.target, self.up = port, True


class _RelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as far:
            other = {self.request: far, far: self.request}
            while self.server.up:
                for end in select.select(list(other), [], [], 0.05)[0]:
                    if not (data := end.recv(65536)) or not self.server.up:
                        return
                    other[end].sendall(data)
