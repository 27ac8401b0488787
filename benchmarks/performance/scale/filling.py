"""Fills a store directly, with copies of real users' subgraphs whose vectors are perturbed."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count, cycle
from typing import Any

import neo4j
import numpy as np

from benchmarks.support import harness
from graphsvc.admin.migrations import describe_store, make_indexes
from graphsvc.application.bootstrap import open_store
from graphsvc.language.models.quantized import quantize
from graphsvc.memory.hashes import digest
from graphsvc.memory.scope import Scope
from graphsvc.settings import Settings

# A copy's cosine with its original is about 0.93, as for two people's words on one subject.
NOISE = 0.02

_NODES = """
MATCH (s:Scope {userId: $user})<-[:RECORDED_IN]-(m)
WITH DISTINCT m ORDER BY m.id
RETURN m, [(m)-[:HAS_STATEMENT|MENTIONS|SAID_BY|IN_THREAD|RECORDED_IN]->(n) | n] AS around"""
_LINKS = """
MATCH (a) WHERE elementId(a) IN $ids
MATCH (a)-[r]->(b)
RETURN elementId(a) AS a, type(r) AS type, properties(r) AS values, elementId(b) AS b"""
_CREATE = """
MERGE (user:User {id: $user})
WITH user
CALL (user) {
  UNWIND $nodes AS node
  CREATE (n:$(node[0])) SET n = node[1]
  FOREACH (_ IN CASE WHEN node[0] = 'Scope' THEN [1] ELSE [] END | CREATE (n)-[:OF_USER]->(user))
  CALL (n, node) {
    FILTER node[2] IS NOT NULL
    CALL db.create.setNodeVectorProperty(n, 'embedding', node[2])
  }
  RETURN collect(n) AS made
}
UNWIND $links AS link
WITH made[link[0]] AS a, made[link[3]] AS b, link
CREATE (a)-[r:$(link[1])]->(b) SET r = link[2]"""


@dataclass(frozen=True)
class Original:
    """`groups` has each memory with the nodes that it refers to, oldest first."""

    groups: Sequence[Sequence[neo4j.graph.Node]]
    links: Sequence[neo4j.Record]

    @classmethod
    def read(cls, driver: neo4j.Driver, user: str) -> "Original":
        groups = [[m, *around] for m, around in driver.execute_query(_NODES, user=user).records]
        ids = list({node.element_id for group in groups for node in group})
        return cls(groups, driver.execute_query(_LINKS, ids=ids).records)

    def copy(self, user: str, size: int, number: int) -> dict[str, Any]:
        """The parameters that create its first `size` memories for the user, in new threads."""
        nodes = {node.element_id: node for group in self.groups[:size] for node in group}
        places, mark = {id: at for at, id in enumerate(nodes)}, f"x{number}"
        scopes = (Scope.of(dict(n)) for n in nodes.values() if "Scope" in n.labels)
        threads = {each.thread_key: f"{each.thread_id}{mark}" for each in scopes}
        keys = {key: Scope(user, thread_id=name).thread_key for key, name in threads.items()}
        chance, scope_key = np.random.default_rng(number), Scope(user).key

        def copied(node: neo4j.graph.Node) -> list[Any]:
            (label,), values, vector = node.labels, dict(node), None
            for name in values.keys() & {
                "id",
                "identity",
                "threadId",
                "name" * (label == "Thread"),
            }:
                values[name] += mark
            same = {"userId": user, "scopeKey": scope_key}
            values |= {name: value for name, value in same.items() if name in values}
            if label == "Scope":
                scope = Scope.of(values)
                values |= {"key": scope.key, "stripe": scope.stripe}
            elif "key" in values:
                values["key"] = keys.get(values["key"]) or digest(values["key"], mark)
            if "threadKey" in values:
                values["threadKey"] = keys[values["threadKey"]]
            if original := values.pop("embedding", None):
                moved = np.array(original) + chance.normal(0, NOISE, len(original))
                vector = (moved / np.linalg.norm(moved)).astype(np.float32)
                values |= {"sketch": quantize(vector)} if label == "Memory" else {}
            return [label, values, None if vector is None else vector.tolist()]

        links = [
            [
                places[a],
                type,
                {k: v + mark if k == "memoryId" else v for k, v in of.items()},
                places[b],
            ]
            for a, type, of, b in self.links
            if a in places and b in places
        ]
        return {"user": user, "nodes": list(map(copied, nodes.values())), "links": links}


def fill(settings: Settings, originals: Sequence[str], sizes: dict[str, int]) -> None:
    """Give each user that many memories. The search indexes are built afterwards, in one pass."""
    with harness.driver(settings) as driver:
        listed = "SHOW INDEXES YIELD name, type WHERE type IN ['VECTOR', 'FULLTEXT'] RETURN name"
        for (name,) in driver.execute_query(listed).records:
            driver.execute_query(f"DROP INDEX {name}")
        read = [Original.read(driver, each) for each in originals]

        def store(job: tuple[Original, str, int, int]) -> None:
            driver.execute_query(_CREATE, job[0].copy(*job[1:]))

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(store, _jobs(read, sizes)))
    asyncio.run(_index(settings))


def _jobs(
    originals: Sequence[Original], sizes: dict[str, int]
) -> Iterator[tuple[Original, str, int, int]]:
    turns, numbers = cycle(originals), count()
    for user, left in sizes.items():
        while left:
            size = min(left, len((original := next(turns)).groups))
            yield original, user, size, next(numbers)
            left -= size


async def _index(settings: Settings) -> None:
    async with open_store(settings) as database:
        await make_indexes(database, (await describe_store(database))["dimensions"])
