"""32 clients mix reads and writes on a few shared users, over two replicas of the service."""

import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from benchmarks.faults.checks import Check, errors_in, none_of, sentence
from benchmarks.support import harness
from graphsvc.store.managed.folder import DataFolder

CLIENTS = 32
USERS = 6
MINUTES = 5
FLAT = 1.1

_REMEMBER = """mutation($s: ScopeInput!, $t: String!) {
  remember(scope: $s, memories: [{text: $t}]) { id } }"""
_LIST = """query($s: ScopeInput!) { memories(scope: $s, first: 10) { totalCount nodes {
  id sources { id } entities { name relations(first: 3) { predicate } } } } }"""
_FORGET = "mutation($s: ScopeInput, $ids: [ID!]) { forget(scope: $s, ids: $ids) }"
_WIPE = "mutation($s: ScopeInput!) { safeWipe(scope: $s, contextWindow: 200) { wiped } }"
_EMIT = 'mutation($u: String) { emitEvent(name: "soak", userId: $u) { id } }'
_TRIGGER = "mutation($t: TriggerInput!) { createTrigger(trigger: $t) { id } }"
_CLAIM = "mutation($w: ID!) { claimRun(workflowId: $w) { id } }"
_FINISH = """mutation($r: ID!, $t: String!) {
  reportStep(runId: $r, step: {name: "look"}) { id }
  addCheckpoint(runId: $r, type: INSIGHT, text: $t) { id } finishRun(runId: $r) { id } }"""
_MIX = {"context": 45, "record": 20, "remember": 10, "list": 8, "emit": 5, "work": 4, "wipe": 4}
_MIX |= {"forget some": 3, "forget all": 1}


def run(folder: Path) -> Iterator[Check]:
    with (
        harness.database(folder) as settings,
        harness.loopback(lambda *_: b"") as url,
        harness.service(settings, webhook_allow="127.0.0.1") as first,
        harness.service(settings, webhook_allow="127.0.0.1") as second,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        stepped, tracked = first.save_workflow(steps=2), first.save_workflow(steps=0)
        first.add_webhook(stepped, url)
        for fields in (
            {"workflowId": stepped, "type": "EVENT", "event": "soak"},
            {"workflowId": stepped, "schedule": "every second"},
            {"workflowId": tracked, "type": "EVENT", "event": f"run.succeeded:{stepped}"},
        ):
            first.call(_TRIGGER, t=fields)
        end = time.monotonic() + 60 * MINUTES
        jobs = [pool.submit(_client, [first, second], tracked, n, end) for n in range(CLIENTS)]
        (database,) = DataFolder(folder).neo4j_processes()
        sizes = []
        for _ in range(MINUTES):
            time.sleep(60)
            sizes.append([_size(first.process, second.process), _size(database)])
        answers = sum((job.result() for job in jobs), Counter[str]())
    total, log = answers.total(), (folder / "service.log").read_text()
    for code in ("INTERNAL", "UNAVAILABLE"):
        what = code + " errors" + ", as a deadlock would be" * (code == "UNAVAILABLE")
        yield none_of(what, answers.pop(code, 0), total)
    del answers["OK"]
    yield Check("Other errors", str(dict(answers) or "none"), answers.keys() <= {"CONFLICT"})
    errors = [line for line in log.splitlines() if '"level": "ERROR"' in line]
    print(*errors[:5], sep="\n", file=sys.stderr)
    yield Check("Errors in the services' log", str(len(errors)), not errors)
    for name, series in zip(("both replicas", "Neo4j"), zip(*sizes, strict=True), strict=True):
        figures = ", ".join(f"{size / 2**20:,.0f}" for size in series)
        # Neo4j's memory is capped by its settings, and grows into them.
        is_flat = name == "Neo4j" or series[-1] < FLAT * series[0]
        yield Check(f"Memory of {name} at each minute, MiB", figures, is_flat)


def _client(replicas: list[harness.Client], tracked: str, seed: int, end: float) -> Counter[str]:
    chance, codes = random.Random(seed), Counter[str]()

    def send(query: str, **variables: Any) -> Any:
        reply = chance.choice(replicas).send(query, **variables)
        code, message = min(errors_in(reply), default=("OK", ""))
        codes[code] += 1
        if code == "UNAVAILABLE":
            print(message, query, file=sys.stderr)
        return next(iter((reply.get("data") or {}).values()), None)

    while time.monotonic() < end:
        user, text = f"user-{chance.randrange(USERS)}", sentence(chance)
        scope = {"userId": user, "agentId": "benchmark", "threadId": chance.choice("ab")}
        match chance.choices(list(_MIX), list(_MIX.values()))[0]:
            case "context":
                send(harness.CONTEXT, s=scope, q=text, r=False)
            case "record":
                send(harness.RECORD, s=scope, t=[{"text": sentence(chance)} for _ in range(3)])
            case "remember":
                send(_REMEMBER, s=chance.choice([scope, {"agentId": "benchmark"}]), t=text)
            case "list":
                send(_LIST, s=scope)
            case "emit":
                send(_EMIT, u=user)
            case "work" if claimed := send(_CLAIM, w=tracked):
                send(_FINISH, r=claimed["id"], t=text)
            case "wipe":
                send(_WIPE, s=scope)
            case "forget some" if page := send(_LIST, s=scope):
                send(_FORGET, ids=[each["id"] for each in page["nodes"][:3]])
            case "forget all":
                send(_FORGET, s=chance.choice([scope, {"userId": user}]))
    return codes


def _size(*parents: psutil.Process) -> int:
    return sum(p.memory_info().rss for each in parents for p in (each, *each.children(True)))
