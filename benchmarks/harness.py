"""A Neo4j and real `graphsvc serve` processes on loopback, and an HTTP client for them."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import neo4j
import psutil

from benchmarks.locomo import Answer, Conversation, Turn
from graphsvc.settings import Settings
from graphsvc.store.managed.server import free_port, managed_server

RECORD = "mutation($s: ScopeInput!, $t: [TurnInput!]!) { recordTurns(scope: $s, turns: $t) { id } }"
SAVE = "mutation($w: WorkflowInput!) { saveWorkflow(workflow: $w) { id } }"
CONTEXT = """query($s: ScopeInput!, $q: String!, $r: Boolean!) {
  context(scope: $s, query: $q, rerank: $r) {
    text items { memory { externalId kind sources { externalId } } }
  }
}"""


class Client:
    def __init__(self, port: int, process: psutil.Process) -> None:
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)
        self.process = process

    def call(self, query: str, **variables: Any) -> Any:
        reply = self.http.post("/graphql", json={"query": query, "variables": variables}).json()
        if "errors" in reply:
            raise RuntimeError(reply["errors"])
        return reply["data"]

    def save_workflow(self, steps: int) -> str:
        action = {"type": "LOG", "text": "Run {{run.id}}"}
        listed = [{"name": f"step {number}", "action": action} for number in range(steps)]
        workflow = {"name": "Benchmark", "agentId": "benchmark", "steps": listed}
        return str(self.call(SAVE, w=workflow)["saveWorkflow"]["id"])

    def record(self, user: str, thread: str, turns: Sequence[Turn]) -> None:
        rows = [
            {"text": t.text, "speaker": t.speaker, "externalId": t.id, "occurredAt": str(t.at)}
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

    def ask(self, user: str, question: str, *, rerank: bool = False) -> Answer:
        start = time.perf_counter()
        context = self.call(CONTEXT, s={"userId": user}, q=question, r=rerank)["context"]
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
        server = managed_server(Settings(data_dir=folder), guest=False)
        address = runner.run(stack.enter_async_context(server))
        try:
            yield Settings(data_dir=folder, neo4j_uri=address.uri, neo4j_password=address.password)
        finally:
            runner.run(stack.aclose())


def driver(settings: Settings) -> neo4j.Driver:
    auth = settings.neo4j_user, settings.neo4j_password.get_secret_value()
    return neo4j.GraphDatabase.driver(
        settings.neo4j_uri or "",
        auth=auth,
        telemetry_disabled=True,
        notifications_min_severity="OFF",
    )


@contextmanager
def service(settings: Settings, **more: object) -> Iterator[Client]:
    """`more` are further settings. Its log is service.log in the data folder."""
    port = free_port()
    more |= {
        "neo4j_uri": settings.neo4j_uri,
        "neo4j_password": settings.neo4j_password.get_secret_value(),
    }
    environment = os.environ | {f"GRAPHSVC_{name.upper()}": str(more[name]) for name in more}
    command = [sys.executable, "-m", "graphsvc", "serve", "--port", str(port)]
    path = settings.data_dir / "service.log"
    with path.open("a") as log, subprocess.Popen(command, env=environment, stderr=log) as process:
        try:
            client = Client(port, psutil.Process(process.pid))
            while not _is_ready(client):
                if process.poll() is not None:
                    raise RuntimeError(f"The service stopped as it started: {path.read_text()}")
                time.sleep(0.2)
            yield client
        finally:
            process.terminate()


def _is_ready(client: Client) -> bool:
    with suppress(httpx.TransportError):
        return client.http.get("/readyz").is_success
    return False
