"""A Neo4j and real `graphsvc serve` processes on loopback, and an HTTP client for them."""

import asyncio
import io
import os
import subprocess
import sys
import tarfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx
import neo4j
import psutil

from benchmarks.support.chats import Answer, Conversation, Turn
from graphsvc.settings import Settings
from graphsvc.store.managed.server import free_port, managed_server

ROOT = Path(__file__).parents[2]
RECORD = "mutation($s: ScopeInput!, $t: [TurnInput!]!) { recordTurns(scope: $s, turns: $t) { id } }"
SAVE = "mutation($w: WorkflowInput!) { saveWorkflow(workflow: $w) { id } }"
HOOK = "mutation($h: HookInput!) { createHook(hook: $h) { id } }"
START = "mutation($w: ID!, $u: String) { startRun(workflowId: $w, userId: $u) { id } }"
RUN_COUNT = """query($w: ID!, $s: RunStatus) {
  runs(workflowId: $w, status: $s, first: 0) { totalCount } }"""
WITH_PROFILE = """query($s: ScopeInput!, $q: String!) {
  context(scope: $s, query: $q, profileChars: 1800) {
    text profile items { memory { externalId kind sources { externalId } } }
  }
}"""
CONTEXT = """query($s: ScopeInput!, $q: String!, $r: Boolean!, $c: Boolean! = true) {
  context(scope: $s, query: $q, rerank: $r, countAccess: $c) {
    text items { memory { externalId kind sources { externalId } } }
  }
}"""


class Client:
    def __init__(self, port: int, process: psutil.Process, key: object = None) -> None:
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            limits=httpx.Limits(max_keepalive_connections=100),
            timeout=600,
            trust_env=False,
        )
        self.port = port
        self.process = process

    def send(self, query: str, **variables: Any) -> Any:
        return self.http.post("/graphql", json={"query": query, "variables": variables}).json()

    def is_ready(self) -> bool:
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success
        return False

    def call(self, query: str, **variables: Any) -> Any:
        reply = self.send(query, **variables)
        if "errors" in reply:
            raise RuntimeError(reply["errors"])
        return reply["data"]

    def save_workflow(self, steps: int) -> str:
        action = {"type": "LOG", "text": "Run {{run.id}}"}
        listed = [{"name": f"step {number}", "action": action} for number in range(steps)]
        workflow = {"name": "Benchmark", "agentId": "benchmark", "steps": listed}
        return str(self.call(SAVE, w=workflow)["saveWorkflow"]["id"])

    def add_webhook(self, workflow: str, url: str) -> None:
        action = {"type": "WEBHOOK", "url": url, "secret": "benchmark"}
        self.call(HOOK, h={"workflowId": workflow, "event": "ON_COMPLETE", "action": action})

    def run_count(self, workflow: str, status: str) -> int:
        return int(self.call(RUN_COUNT, w=workflow, s=status)["runs"]["totalCount"])

    def record(self, user: str, thread: str, turns: Sequence[Turn]) -> None:
        rows = [
            {
                "text": t.text,
                "role": t.role,
                "speaker": t.speaker,
                "externalId": t.id,
                "occurredAt": str(t.at),
            }
            for t in turns
        ]
        self.call(RECORD, s={"userId": user, "threadId": thread}, t=rows)

    def load(self, conversations: Sequence[Conversation]) -> float:
        """Store a thread a call, and return turns a second."""
        start = time.perf_counter()
        for conversation in conversations:
            for name, turns in conversation.threads.items():
                self.record(conversation.user, name, turns)
        return sum(len(each.turns) for each in conversations) / (time.perf_counter() - start)

    def ask(self, user: str, question: str, *, rerank: bool = False, counts: bool = True) -> Answer:
        scope, start = {"userId": user, "threadId": "asking"}, time.perf_counter()
        context = self.call(CONTEXT, s=scope, q=question, r=rerank, c=counts)["context"]
        seconds = time.perf_counter() - start
        memories = [item["memory"] for item in context["items"]]
        # A fact stands for its turn. A summary stands for none of its many.
        ids = [(m["sources"][0] if m["kind"] == "fact" else m)["externalId"] for m in memories]
        return Answer(context["text"], ids, seconds)


@contextmanager
def database(folder: Path) -> Iterator[Settings]:
    """Run the managed server with its default settings, and give the settings that reach it."""
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        server = managed_server(Settings(data_dir=folder), join=False)
        address = runner.run(stack.enter_async_context(server))
        try:
            yield Settings(data_dir=folder, neo4j_uri=address.uri, neo4j_password=address.password)
        finally:
            runner.run(stack.aclose())


def checkout(commit: str | None, folder: Path) -> Path:
    """The folder to work in, since `python -m graphsvc` runs the package in the current one."""
    if commit is None:
        return ROOT
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def driver(settings: Settings) -> neo4j.Driver:
    auth = settings.neo4j_user, settings.neo4j_password.get_secret_value()
    return neo4j.GraphDatabase.driver(
        settings.neo4j_uri or "",
        auth=auth,
        telemetry_disabled=True,
        notifications_min_severity="OFF",
    )


@contextmanager
def service(settings: Settings, *options: str, **more: object) -> Iterator[Client]:
    """`more` are further settings. With no URI it runs Neo4j itself. It logs to service.log."""
    port = free_port()
    more |= {
        "data_dir": settings.data_dir,
        "neo4j_uri": settings.neo4j_uri or "",
        "neo4j_password": settings.neo4j_password.get_secret_value(),
    }
    environment = os.environ | {f"GRAPHSVC_{name.upper()}": str(more[name]) for name in more}
    command = [sys.executable, "-m", "graphsvc", "serve", "--port", str(port), *options]
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    path = settings.data_dir / "service.log"
    with path.open("a") as log, subprocess.Popen(command, env=environment, stderr=log) as process:
        try:
            client = Client(port, psutil.Process(process.pid), more.get("admin_key"))
            while not client.is_ready():
                if process.poll() is not None:
                    raise RuntimeError(f"The service stopped as it started: {path.read_text()}")
                time.sleep(0.2)
            yield client
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            process.kill()


@contextmanager
def loopback(
    answer: Callable[[Message, bytes], bytes | None], content_type: str = "application/json"
) -> Iterator[str]:
    """The URL of a server that gives each POST's headers and body to `answer`. None is a 503."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(length := int(self.headers["Content-Length"]))
            # The sender may have been killed meanwhile.
            reply = answer(self.headers, body) if len(body) == length else None
            with suppress(OSError):
                self.send_response_only(503 if reply is None else 200)
                self.send_header("Content-Length", str(len(reply or b"")))
                self.send_header("Content-Type", content_type)
                self.end_headers()
                self.wfile.write(reply or b"")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(256)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def wait_for(condition: Callable[[], object], seconds: float) -> float:
    """Gives how long it took."""
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > seconds:
            raise TimeoutError(f"Nothing came of waiting {seconds} seconds.")
        time.sleep(0.2)
    return time.monotonic() - start


def idle_cpu(*processes: psutil.Process) -> list[float]:
    """Of each, in percent of a core, over 20 seconds, once it has had 20 to settle."""
    time.sleep(20)
    for process in processes:
        process.cpu_percent()
    time.sleep(20)
    return [process.cpu_percent() for process in processes]


def cpu_seconds(*roots: psutil.Process) -> Counter[str]:
    """What these processes and their children have spent so far, as "Neo4j" and "Python"."""
    spent: Any = Counter()
    for process in (each for root in roots for each in (root, *root.children(recursive=True))):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            spent[part_of(process)] += times.user + times.system
            spent["Ended"] += times.children_user + times.children_system
    return Counter(spent)


def part_of(process: psutil.Process) -> str:
    return "Neo4j" if process.name() == "java" else "Python"


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
