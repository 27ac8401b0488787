"""SIGKILL for the service, for Neo4j and for both, while four writers and their runs go on.

Each run waits for a time, retries each entry of a loop, and waits for one of two resumers.
It ends with a notification, for a subscriber that opens its subscription once.
"""

import itertools
import json
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from email.message import Message
from pathlib import Path
from typing import Any

import httpx

from benchmarks.faults.checks import Check, errors_in, none_of, sentence
from benchmarks.support import harness
from graphsvc.client import Client
from graphsvc.client.replies import Notification
from graphsvc.settings import Settings
from graphsvc.store.managed.folder import DataFolder

KILLS = 20
WRITERS = 4
BATCH = 5
ENTRIES = [0, 1, 2]

_TURNS = """query($u: String!, $after: String) {
  memories(scope: {userId: $u}, filter: {kinds: ["turn"]}, first: 1000, after: $after) {
    nodes { metadata } pageInfo { endCursor } } }"""
_WAITING = "{ runs(status: WAITING, first: 30) { nodes { id waitingFor } } }"
_RESUME = """mutation($r: ID!, $o: JSON) { resumeRun(runId: $r, output: $o, step: "ask") { id } }"""
_STEPS = "query($r: ID!) { run(id: $r) { status steps { name output error } } }"


class _Writers:
    def __init__(self, client: harness.Client, workflow: str) -> None:
        self.client = client
        self.stop = threading.Event()
        self.batches: list[str] = []
        self.runs: list[str] = []
        self.resumed: list[tuple[str, str]] = []
        self.codes: Counter[str] = Counter()
        self._workflow = workflow

    def write(self, user: str) -> None:
        chance = random.Random(user)
        for number in itertools.takewhile(lambda _: not self.stop.is_set(), itertools.count()):
            name = f"{user}-{number}"
            turns = [{"text": sentence(chance), "metadata": {"batch": name}} for _ in range(BATCH)]
            if self._send(harness.RECORD, s={"userId": user}, t=turns):
                self.batches.append(name)
            if started := self._send(harness.START, w=self._workflow, u=user):
                self.runs.append(started["startRun"]["id"])

    def resume(self, caller: str, is_done: threading.Event) -> None:
        while not is_done.wait(0.5):
            for run in (self._send(_WAITING) or {"runs": {"nodes": []}})["runs"]["nodes"]:
                if run["waitingFor"] == "ask" and self._send(_RESUME, r=run["id"], o=caller):
                    self.resumed.append((run["id"], caller))

    def _send(self, query: str, **variables: Any) -> Any:
        try:
            reply = self.client.send(query, **variables)
            code = min(errors_in(reply), default=["OK"])[0]
        except httpx.TransportError:
            reply, code = {}, "no answer"
        self.codes[code] += 1
        time.sleep(0.3 * (code not in ("OK", "CONFLICT")))
        return reply.get("data")


class _Subscriber(httpx.HTTPTransport):
    """The product's client, with a transport that follows the service to each new port."""

    def __init__(self, writers: _Writers) -> None:
        super().__init__()
        self.runs: list[str] = []
        self._writers = writers
        events = Client("http://127.0.0.1", transport=self).notifications(after="ntf-0")
        threading.Thread(target=self._listen, args=[events], daemon=True).start()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.url = request.url.copy_with(port=self._writers.client.port)
        return super().handle_request(request)

    def _listen(self, events: Iterator[Notification]) -> None:
        for each in events:
            self.runs.append(each.run.id)


def run(folder: Path) -> Iterator[Check]:
    heard: dict[str, str] = {}
    calls: Counter[str] = Counter()
    is_done = threading.Event()
    users, chance = [f"writer-{number}" for number in range(WRITERS)], random.Random(1)

    def hear(headers: Message, body: bytes) -> bytes:
        # Slow, so that kills find deliveries in flight.
        time.sleep(0.2)
        heard[headers["webhook-id"]] = json.loads(body)["data"]["run"]["id"]
        return b""

    def fail_once(headers: Message, body: bytes) -> bytes | None:
        calls[headers["webhook-id"]] += 1
        return body if calls[headers["webhook-id"]] > 1 else None

    with (
        harness.loopback(hear) as url,
        harness.loopback(fail_once) as flaky_url,
        ExitStack() as stack,
        ThreadPoolExecutor(WRITERS + 2) as pool,
        ExitStack() as stopping,
    ):
        stopping.callback(is_done.set)

        def start() -> harness.Client:
            stack.close()
            more = {"webhook_allow": "127.0.0.1", "max_attempts": KILLS + 1}
            return stack.enter_context(harness.service(Settings(data_dir=folder), **more))

        client = start()
        client.add_webhook(workflow := _save_workflow(client, flaky_url), url)
        writers = _Writers(client, workflow)
        subscriber = _Subscriber(writers)
        jobs = [pool.submit(writers.write, user) for user in users]
        resumers = [pool.submit(writers.resume, caller, is_done) for caller in "ab"]
        try:
            for number in range(KILLS):
                wanted = len(writers.batches) + chance.randint(10, 60)
                harness.wait_for(lambda n=wanted: len(writers.batches) >= n, 300)  # type: ignore[misc]
                time.sleep(chance.random())
                (database,) = DataFolder(folder).neo4j_processes()
                victims = [[client.process], [database], [client.process, database]][number % 3]
                for victim in victims:
                    victim.kill()
                if client.process in victims:
                    writers.client = client = start()
        finally:
            writers.stop.set()
        for job in jobs:
            job.result()
        harness.wait_for(client.is_ready, 300)

        def is_quiet() -> bool:
            waiting = client.call("{ deliveries(status: PENDING) { totalCount } }")["deliveries"]
            open_runs = any(
                client.run_count(workflow, e) for e in ("PENDING", "RUNNING", "WAITING")
            )
            return not (open_runs or waiting["totalCount"])

        # A run that moves between the states can be missed by one look.
        harness.wait_for(lambda: all(is_quiet() for _ in range(3)), 300)
        is_done.set()
        for job in resumers:
            job.result()
        ended = {id: client.call(_STEPS, r=id)["run"] for id in writers.runs}
        sizes = Counter(
            turn["metadata"]["batch"] for user in users for turn in _turns(client, user)
        )
        succeeded = client.run_count(workflow, "SUCCESS")
        with suppress(TimeoutError):
            harness.wait_for(lambda: len(subscriber.runs) >= succeeded, 30)

    lost = sum(sizes[name] == 0 for name in writers.batches)
    yield none_of(f"Acknowledged batches lost in {KILLS} kills", lost, len(writers.batches))
    yield none_of("Batches stored in part", sum(n != BATCH for n in sizes.values()), len(sizes))
    unheard = len(set(writers.runs) - set(heard.values()))
    yield none_of("Acknowledged runs whose hook was never heard", unheard, len(writers.runs))
    yield none_of("Deliveries lost, or made under two ids", abs(succeeded - len(heard)), succeeded)
    told = set(subscriber.runs)
    yield none_of("Notifications that were never heard", succeeded - len(told), succeeded)
    yield none_of("Notifications heard twice", len(subscriber.runs) - len(told), succeeded)
    yield from _checks_of_waits(ended, writers.resumed)
    yield none_of(
        "Loops' entries that were left out, or retried under another id",
        abs(succeeded * len(ENTRIES) - len(calls)),
        succeeded * len(ENTRIES),
    )
    yield none_of("INTERNAL errors", writers.codes["INTERNAL"], writers.codes.total())


def _save_workflow(client: harness.Client, flaky_url: str) -> str:
    retry = {"attempts": 25, "gapSeconds": 1}
    call = {"type": "WEBHOOK", "url": flaky_url, "body": "{{json item}}"}
    steps = [
        {"name": "pause", "action": {"type": "WAIT", "seconds": 2}},
        {"name": "call", "action": call, "retry": retry, "forEach": str(ENTRIES)},
        {"name": "ask", "action": {"type": "WAIT"}},
        {"name": "tell", "action": {"type": "NOTIFY", "text": "Resumed by {{output}}"}},
    ]
    workflow = {"name": "Kills", "agentId": "benchmark", "steps": steps}
    return str(client.call(harness.SAVE, w=workflow)["saveWorkflow"]["id"])


def _checks_of_waits(ended: dict[str, Any], resumed: list[tuple[str, str]]) -> Iterator[Check]:
    done = {id: [e for e in run["steps"] if not e["error"]] for id, run in ended.items()}
    wrong = sum(
        [e["name"] for e in each] != ["pause", "call", "ask", "tell"] for each in done.values()
    )
    yield none_of("Runs with a wait or step that was lost or recorded twice", wrong, len(ended))
    loops = [e["output"] for each in done.values() for e in each if e["name"] == "call"]
    yield none_of("Loops with a wrong output", sum(e != ENTRIES for e in loops), len(loops))
    twice = len(resumed) - len(dict(resumed))
    yield none_of("Waits that were resumed twice", twice, len(resumed))
    outputs = {id: e["output"] for id, each in done.items() for e in each if e["name"] == "ask"}
    lost = sum(outputs.get(id, caller) != caller for id, caller in resumed)
    yield none_of("Acknowledged answers that are not the step's output", lost, len(resumed))


def _turns(client: harness.Client, user: str) -> Iterator[Any]:
    after = None
    while (page := client.call(_TURNS, u=user, after=after)["memories"])["nodes"]:
        yield from page["nodes"]
        after = page["pageInfo"]["endCursor"]
