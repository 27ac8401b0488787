"""Requests past each limit under a cap on memory, then a flood, then a bulk import."""

import asyncio
import json
import random
import resource
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.faults.checks import Check, errors_in, none_of, sentence
from benchmarks.support import harness
from graphsvc.settings import Settings
from graphsvc.shared import limits

CAP_BYTES = 2**30
CAP_SECONDS = 10
FLOOD = 900

_USER = {"userId": "u"}


def run(folder: Path) -> Iterator[Check]:
    chance = random.Random(1)
    with harness.service(Settings(data_dir=folder)) as client:
        client.call(harness.RECORD, s=_USER, t=[{"text": sentence(chance)} for _ in range(1000)])
        for _ in range(30):
            client.save_workflow(steps=0)
        usual = _latencies(client, 500)[200:]
        for process in (client.process, *client.process.children()):
            if process.name() != "java":
                cap = process.memory_info().data + CAP_BYTES
                process.rlimit(resource.RLIMIT_DATA, (cap, cap))
        start = time.perf_counter()
        longest = [{"text": "I saw Robin " * (limits.MAX_TEXT_CHARS // 12)}] * 10
        errors = errors_in(client.send(harness.RECORD, s={"userId": "long"}, t=longest))
        figure = f"{errors or 'stored'} in {time.perf_counter() - start:.0f} s"
        yield Check("The largest write, with no full stop in it", figure, not errors)

        for name, (query, variables) in _excesses().items():
            start = time.perf_counter()
            codes = {code for code, _ in errors_in(client.send(query, **variables))}
            seconds = time.perf_counter() - start
            passed = codes == {"LIMIT_EXCEEDED"} and seconds < CAP_SECONDS
            yield Check(name, f"{' '.join(codes) or 'answered'} in {seconds:.2f} s", passed)

        statuses = asyncio.run(_flood(client.port))
        figure = f"{statuses[200]} answered, {statuses[503]} shed"
        yield Check(f"{FLOOD} questions at once", figure, statuses.keys() == {200, 503})

        def bulk() -> int:
            turns = [{"text": " ".join(sentence(chance) for _ in range(3))} for _ in range(1000)]
            return len(errors_in(client.send(harness.RECORD, s=_USER, t=turns)))

        with ThreadPoolExecutor(2) as pool:
            jobs, during = [pool.submit(bulk) for _ in range(2)], []
            while not all(job.done() for job in jobs):
                during += _latencies(client, 1)
                time.sleep(0.02)
        yield none_of("Bulk writes that failed", sum(job.result() for job in jobs), len(jobs))
        for rank in (50, 95):
            before, now = np.percentile(usual, rank), np.percentile(during, rank)
            figure = f"{now:.0f} ms, {now / before:.1f} times the usual"
            yield Check(
                f"`context` p{rank} during two bulk writes", figure, bool(now < 10 * before)
            )


def _excesses() -> dict[str, tuple[str, dict[str, Any]]]:
    def nested(first: int, levels: int) -> str:
        inner = f"memories(first: {first}) {{ nodes {{ text entities {{ " * levels
        top = 'entities(scope: {userId: "u"}, first: 10)'
        return f"{{ {top} {{ nodes {{ {inner} id {'} } }' * levels} }} }} }}"

    def turns(*given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        return harness.RECORD, {"s": _USER, "t": given}

    halves = " ".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(60))
    texts = "fragment t on Memory { " + "".join(f"t{n}: text " for n in range(99)) + "}"
    return {
        "Body size": turns({"text": "x" * limits.MAX_BODY_BYTES}),
        "Text length": turns({"text": "x" * 15_000_000}),
        "Batch size": turns(*[{"text": "x"}] * 1_000_000),
        "Metadata size": turns({"text": "x", "metadata": {"a": [0] * 5_000_000}}),
        "Metadata nesting": turns(
            {"text": "x", "metadata": json.loads('{"a":' * 500 + "1" + "}" * 500)}
        ),
        "Page size": ('{ memories(scope: {userId: "u"}, first: 2000000000) { totalCount } }', {}),
        "Query depth": ('{ memory(id: "x") {' + " sources {" * 20_000 + " id " + "}" * 20_002, {}),
        "Aliases": ("{" + "".join(f" a{n}: __typename" for n in range(30_000)) + "}", {}),
        "Repeated fields": ("{" + " __typename" * 9_000 + "}", {}),
        "Doubling fragments": ("{ ...f0 } " + halves, {}),
        "Nested pages, on their face": (nested(1000, 3), {}),
        "Nested pages, as they are read": (nested(700, 2), {}),
        "Nested lists with no pages": (
            '{ agent(id: "benchmark") {' + " workflows { agent {" * 5 + " id " + "}" * 12,
            {},
        ),
        "Long texts, many times": (
            '{ memories(scope: {userId: "long"}) { nodes { ...t } } } ' + texts,
            {},
        ),
    }


def _latencies(client: harness.Client, count: int) -> list[float]:
    chance = random.Random(time.perf_counter_ns())
    return [1000 * client.ask("u", sentence(chance)).seconds for _ in range(count)]


async def _flood(port: int) -> Counter[int]:
    """Over bare sockets, since an HTTP client would be slower than the service."""
    variables = {"s": _USER, "q": "Where do I live?", "r": False}
    body = json.dumps({"query": harness.CONTEXT, "variables": variables})
    head = "POST /graphql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"

    async def ask() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        status = int((await reader.readline()).split()[1])
        writer.close()
        return status

    return Counter(await asyncio.gather(*(ask() for _ in range(FLOOD))))
