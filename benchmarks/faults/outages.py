"""A disk that fills, and an embedder that hangs. The service must say so, and get over it."""

import hashlib
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from neo4j.exceptions import Neo4jError
from pydantic import SecretStr

from benchmarks.faults.checks import Check, errors_in, none_of, sentence
from benchmarks.support import harness
from graphsvc.settings import Settings
from graphsvc.store.managed.folder import DataFolder

FULL_SECONDS = 45
HANG_SECONDS = 3

_COUNT = '{ memories(scope: {userId: "u"}, filter: {kinds: ["turn"]}) { totalCount } }'


def full_disk(folder: Path) -> Iterator[Check]:
    """On Linux, in a namespace of its own, where a small disk can be mounted with no privileges."""
    script = 'mount -t tmpfs -o size=400m tmpfs "$1" && exec "$0" -m benchmarks.faults.outages "$1"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, sys.executable]
    for line in subprocess.check_output([*command, str(folder)], timeout=900).splitlines():
        yield Check(**json.loads(line))


def _on_a_small_disk(folder: Path) -> Iterator[Check]:
    chance, stop, answers = random.Random(1), threading.Event(), Counter[str]()
    with harness.service(Settings(data_dir=folder)) as client, ThreadPoolExecutor() as pool:

        def write() -> None:
            while not stop.wait(0.02):
                reply = client.send(
                    harness.RECORD, s={"userId": "u"}, t=[{"text": sentence(chance)}]
                )
                answers[" ".join(min(errors_in(reply), default=["OK"]))] += 1

        jobs = [pool.submit(write) for _ in range(2)]
        try:
            harness.wait_for(lambda: answers["OK"] > 50, 120)
            # At once and to the last byte, and for longer than Neo4j goes between checkpoints.
            with (folder / "ballast").open("wb", buffering=0) as ballast:
                room = os.statvfs(folder)
                with suppress(OSError):
                    os.posix_fallocate(ballast.fileno(), 0, room.f_bavail * room.f_frsize - 2**20)
                ballast.seek(0, os.SEEK_END)
                end, broke = time.monotonic() + FULL_SECONDS, False
                while time.monotonic() < end:
                    if not broke and not os.statvfs(folder).f_bavail:
                        broke = _write_past_the_guard(folder)
                    try:
                        ballast.write(bytes(4096))
                    except OSError:
                        time.sleep(0.01)
            refusals = {text: count for text, count in answers.items() if text != "OK"}
            read = client.send(harness.CONTEXT, s={"userId": "u"}, q="Where do I live?", r=False)
            (folder / "ballast").unlink()
            before = answers["OK"]
            seconds = harness.wait_for(lambda: answers["OK"] > before, 180)
            harness.wait_for(lambda: answers["OK"] > before + 50, 180)
        finally:
            stop.set()
        for job in jobs:
            job.result()
        stored = client.call(_COUNT)["memories"]["totalCount"]
    yield Check("Neo4j itself met the full disk", str(broke), broke)
    unclear = sum(n for text, n in refusals.items() if "disk is full" not in text)
    yield none_of("Refusals that do not name the disk", unclear, sum(refusals.values()))
    said = " ".join(min(errors_in(read), default=["answered"]))
    yield Check("A read meanwhile", said, "INTERNAL" not in said)
    yield Check("From room on the disk to a stored write", f"{seconds:.1f} s")
    yield none_of("Acknowledged writes lost", max(0, answers["OK"] - stored), answers["OK"])


def _write_past_the_guard(folder: Path) -> bool:
    """As a write would that was under way when the disk filled. True if it failed."""
    data = DataFolder(folder)
    server = data.server_info()
    assert server
    settings = Settings(neo4j_uri=server.uri, neo4j_password=SecretStr(data.password()))
    with harness.driver(settings) as driver, driver.session() as session:
        try:
            session.run("CREATE (:Ballast {text: $text})", text="x" * 100_000).consume()
        except Neo4jError:
            return True
    return False


def hanging_embedder(folder: Path) -> Iterator[Check]:
    answering = threading.Event()
    answering.set()

    def embed(_: object, body: bytes) -> bytes:
        answering.wait(120)
        vectors = (hashlib.sha256(text.encode()).digest() for text in json.loads(body)["input"])
        data = [{"index": n, "embedding": [b - 128 for b in v]} for n, v in enumerate(vectors)]
        return json.dumps({"data": data}).encode()

    def call(number: int) -> tuple[str, float]:
        start, scope = time.perf_counter(), {"userId": "u"}
        if number % 2:
            reply = client.send(harness.RECORD, s=scope, t=[{"text": f"Note {number}"}])
        else:
            reply = client.send(harness.CONTEXT, s=scope, q="Any notes?", r=False)
        return " ".join(min(errors_in(reply), default=["OK"])), time.perf_counter() - start

    with (
        harness.loopback(embed) as url,
        harness.service(
            Settings(data_dir=folder),
            embedding_url=url,
            embedding_model="hashes",
            embedding_timeout_seconds=HANG_SECONDS,
        ) as client,
        ThreadPoolExecutor(32) as pool,
    ):
        answering.clear()
        during = list(pool.map(call, range(64)))
        was_ready, stored = client.is_ready(), client.call(_COUNT)["memories"]["totalCount"]
        answering.set()
        after = list(pool.map(call, range(64)))
    unclear = sum("GRAPHSVC_EMBEDDING_URL did not answer" not in text for text, _ in during)
    yield none_of("Replies that do not name the embedder", unclear, len(during))
    slowest = max(seconds for _, seconds in during) / HANG_SECONDS
    yield Check("Slowest refusal, over the time limit", f"{slowest:.2f}", slowest < 2)
    yield Check(
        "Meanwhile: ready, and turns stored", f"{was_ready}, {stored}", not (was_ready or stored)
    )
    yield none_of(
        "Errors once it answers again", sum(text != "OK" for text, _ in after), len(after)
    )


if __name__ == "__main__":
    for check in _on_a_small_disk(Path(sys.argv[1])):
        print(json.dumps(asdict(check)))
