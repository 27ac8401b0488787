"""SIGKILL for the service, for Neo4j and for both, while four writers and their runs go on."""

import itertools
import json
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from email.message import Message
from pathlib import Path
from typing import Any

import httpx

from benchmarks import harness
from benchmarks.faults.checks import Check, errors_in, none_of, sentence
from graphsvc.settings import Settings
from graphsvc.store.managed.folder import DataFolder

KILLS = 20
WRITERS = 4
BATCH = 5

_TURNS = """query($u: String!, $after: String) {
  memories(scope: {userId: $u}, filter: {kinds: ["turn"]}, first: 1000, after: $after) {
    nodes { metadata } pageInfo { endCursor } } }"""


class _Writers:
    def __init__(self, client: harness.Client, workflow: str) -> None:
        self.client = client
        self.stop = threading.Event()
        self.batches: list[str] = []
        self.runs: list[str] = []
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

    def _send(self, query: str, **variables: Any) -> Any:
        try:
            reply = self.client.send(query, **variables)
            code = min(errors_in(reply), default=["OK"])[0]
        except httpx.TransportError:
            reply, code = {}, "no answer"
        self.codes[code] += 1
        time.sleep(0.3 * (code != "OK"))
        return reply.get("data")


def run(folder: Path) -> Iterator[Check]:
    heard: dict[str, str] = {}
    users, chance = [f"writer-{number}" for number in range(WRITERS)], random.Random(1)

    def hear(headers: Message, body: bytes) -> bytes:
        # Slow, so that kills find deliveries in flight.
        time.sleep(0.2)
        heard[headers["webhook-id"]] = json.loads(body)["data"]["run"]["id"]
        return b""

    with harness.loopback(hear) as url, ExitStack() as stack, ThreadPoolExecutor(WRITERS) as pool:

        def start() -> harness.Client:
            stack.close()
            more = {"webhook_allow": "127.0.0.1", "max_attempts": KILLS + 1}
            return stack.enter_context(harness.service(Settings(data_dir=folder), **more))

        client = start()
        client.add_webhook(workflow := client.save_workflow(steps=2), url)
        writers = _Writers(client, workflow)
        jobs = [pool.submit(writers.write, user) for user in users]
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
            open_runs = client.run_count(workflow, "PENDING") + client.run_count(
                workflow, "RUNNING"
            )
            return not (open_runs or waiting["totalCount"])

        harness.wait_for(is_quiet, 300)
        sizes = Counter(
            turn["metadata"]["batch"] for user in users for turn in _turns(client, user)
        )
        succeeded = client.run_count(workflow, "SUCCESS")

    lost = sum(sizes[name] == 0 for name in writers.batches)
    yield none_of(f"Acknowledged batches lost in {KILLS} kills", lost, len(writers.batches))
    yield none_of("Batches stored in part", sum(n != BATCH for n in sizes.values()), len(sizes))
    unheard = len(set(writers.runs) - set(heard.values()))
    yield none_of("Acknowledged runs whose hook was never heard", unheard, len(writers.runs))
    yield none_of("Deliveries lost, or made under two ids", abs(succeeded - len(heard)), succeeded)
    yield none_of("INTERNAL errors", writers.codes["INTERNAL"], writers.codes.total())


def _turns(client: harness.Client, user: str) -> Iterator[Any]:
    after = None
    while (page := client.call(_TURNS, u=user, after=after)["memories"])["nodes"]:
        yield from page["nodes"]
        after = page["pageInfo"]["endCursor"]
