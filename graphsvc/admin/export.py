"""Exports a graph, or one scope of it, while the service runs.

Neo4j has no snapshots. So each scope's memories are read under the lock that its writers take, and
each run under its own lock, and none is exported half changed.
"""

import json
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import IO, Any

from more_itertools import chunked

from graphsvc.admin.export_file import VERSION, ExportWriter, Header, Link, Node, Part
from graphsvc.admin.export_schema import NODE_SPECS, encoded
from graphsvc.admin.migrations import describe_store
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.scope import Scope
from graphsvc.runtime import clock
from graphsvc.shared.errors import UnavailableError
from graphsvc.store.database import Database, Row, Transaction
from graphsvc.workflows.records import reminders_workflow_id, steps_to_json
from graphsvc.workflows.reminders import REMINDER_STEPS

PAGE = 200

# Only the relations below refer to these from another scope or run, so their keys are not kept.
_LOCAL = "Memory", "Entity", "Thread", "Run", "Delivery", "Notification"
_ACROSS_SCOPES = "DERIVED_FROM", "COPY_OF"


async def export(database: Database, scope: Scope | None, target: IO[bytes]) -> Counter[str]:
    """Returns the number of nodes under each label."""
    store = await describe_store(database)
    header = Header(
        graphsvc="export",
        version=VERSION,
        format=store["format"],
        embedding_model=store["model"],
        dimensions=store["dimensions"],
        scope=scope.named if scope else None,
        created_at=clock.now(),
    )
    writer = ExportWriter(target, header)
    exporter = _Exporter(database, KeyScope(header.scope or {}), writer)
    await exporter.run()
    if await describe_store(database) != store:
        raise UnavailableError("The graph's model or format changed meanwhile. Export it again.")
    writer.finish()
    return exporter.counts


class _Exporter:
    def __init__(self, database: Database, key_scope: KeyScope, writer: ExportWriter) -> None:
        self._database = database
        self._key_scope = key_scope
        self._writer = writer
        self._written: dict[str, set[str]] = defaultdict(set)
        self._met_once: set[tuple[str, str, str]] = set()
        self._whole_workflows: set[str] = set()
        self.counts: Counter[str] = Counter()

    async def run(self) -> None:
        # Runs come before memories, so that a run which has ended has its lessons in the file.
        roots = ["Agent", "Workflow", "Trigger", "Pattern", "Tombstone", "Run"]
        for label in roots if self._key_scope.ids else ["ApiKey", *roots]:
            async for keys in self._pages(label):
                await self._unit(label, keys)
        done = set()
        async for rows in self._scope_ids():
            for row in rows:
                if (scope := Scope.of(row["ids"])).key not in done:
                    done.add(scope.key)
                    await self._unit("Memory", [], scope)

    async def _scope_ids(self) -> AsyncIterator[Sequence[Row]]:
        async for keys in self._pages("Scope"):
            yield await self._database.read("export.scope_ids", keys=keys)
        yield await self._database.read("export.shared_scope_ids", keyScope=self._key_scope.ids)

    async def _pages(self, label: str) -> AsyncIterator[list[str]]:
        keys, words = [""], {"label": label, "key": NODE_SPECS[label].key}

        async def page(transaction: Transaction) -> list[str]:
            choice = {"after": keys[-1], "limit": PAGE, "keyScope": self._key_scope.ids}
            return [row["key"] for row in await transaction.fill("export.page", words, **choice)]

        while keys := await self._database.transact(page, only_locks=True):
            yield keys

    async def _unit(self, label: str, keys: list[str], scope: Scope | None = None) -> None:
        lines = self._writer.lines

        async def work(transaction: Transaction) -> None:
            if self._writer.lines != lines:
                raise UnavailableError("The database went away in mid-export. Export it again.")
            wanted = keys
            if scope:
                await transaction.lock([scope.stripe])
                found = await transaction.run(
                    "export.memory_ids", key=scope.key, keyScope=self._key_scope.ids
                )
                wanted = [row["id"] for row in found]
            elif label == "Run":
                await transaction.run("export.lock_runs", ids=keys)
            for part in chunked(wanted, PAGE):
                await self._add(transaction, label, part)

        await self._database.transact(work, only_locks=True)
        self._writer.flush()
        for local in _LOCAL:
            self._written[local].clear()

    async def _add(self, transaction: Transaction, label: str, keys: Sequence[str]) -> None:
        """Write these nodes, after all that they refer to and before their children."""
        spec = NODE_SPECS[label]
        if not (keys := [key for key in dict.fromkeys(keys) if key not in self._written[label]]):
            return
        types = {"outgoing": spec.outgoing, "incoming": spec.incoming, "parts": spec.parts}
        types["children"] = spec.children
        words = {name: "|".join(each) or "NONE" for name, each in types.items()}
        words |= {"label": label, "key": spec.key}
        rows = await transaction.fill("export.nodes", words, keys=keys)
        rows = [row for row in rows if self._belongs(label, row["properties"])]
        ends = [end for row in rows for link in row["links"] for end in link[1:3]]
        await self._add_all(transaction, [end for end in ends if end[0] not in (label, "Run")])
        children: list[list[str]] = []
        for row in rows:
            if (key := row["properties"][spec.key]) not in self._written[label]:
                self._written[label].add(key)
                stub = self._stub(label, row["properties"])
                self._write(label, self._without_steps(row) if label == "Run" else row, stub)
                children += [] if stub else row["children"]
        await self._add_all(transaction, children)

    async def _add_all(self, transaction: Transaction, ends: Sequence[Sequence[str]]) -> None:
        for label in NODE_SPECS:
            await self._add(transaction, label, [key for each, key in ends if each == label])

    def _write(self, label: str, row: Row, stub: Row | None) -> None:
        parts = [
            Part(type=type, properties=encoded(NODE_SPECS[label].parts[type], properties))
            for type, properties in ([] if stub else row["parts"])
        ]
        links = [
            Link(type=type, start=start, end=end, properties=properties)
            for type, start, end, properties in row["links"]
            if self._has_both_ends(type, start, end)
        ]
        properties = encoded(label, stub or row["properties"])
        self._writer.add(Node(node=label, properties=properties, parts=parts, links=links))
        self.counts[label] += 1

    def _has_both_ends(self, type: str, start: Sequence[str], end: Sequence[str]) -> bool:
        """A relation between two scopes' memories is met at each end, and written at the second."""
        link = type, start[1], end[1]
        if link in self._met_once or all(key in self._written[each] for each, key in (start, end)):
            self._met_once.discard(link)
            return True
        if start[0] == end[0] == "Memory" and type in _ACROSS_SCOPES:
            self._met_once.add(link)
        return False

    def _belongs(self, label: str, node: Row) -> bool:
        if label == "Scope" and "groupId" in node:
            # A user's export has the scopes of what they have shared.
            node = {"userId": self._key_scope.ids.get("userId"), **node}
        return label not in ("Scope", "Trigger", "Pattern") or self._key_scope.allows(node)

    def _without_steps(self, row: Row) -> Row:
        """An open run holds its workflow's steps and secrets, and cannot go on without them."""
        run = row["properties"]
        if "plan" not in run or self._may_read_workflow(run["workflowId"], run["agentId"]):
            return row
        while_open = {"plan", "queue", "leaseUntil", "wakeAt", "loop", "answers"}
        kept = {name: run[name] for name in run.keys() - while_open}
        return {**row, "properties": kept | {"status": "CANCELLED", "endedAt": clock.now()}}

    def _may_read_workflow(self, id: str, agent_id: str) -> bool:
        return self._key_scope.allows({"agentId": agent_id, "workflowId": id})

    def _stub(self, label: str, node: Row) -> dict[str, Any] | None:
        """A stub of a node that is outside the scope, with just enough for others to link to it."""
        if label == "Agent" and not self._key_scope.allows({"agentId": node["id"]}):
            return {"id": node["id"]}
        if label == "Workflow":
            if not self._may_read_workflow(node["id"], node["agentId"]):
                stub = {name: node[name] for name in ("id", "name", "agentId")}
                stub["userMay"] = []
                # A user's reminders need their step, which is the same for every agent.
                is_reminders = node["id"] == reminders_workflow_id(node["agentId"])
                return stub | {"plan": steps_to_json(REMINDER_STEPS)} if is_reminders else stub
            self._whole_workflows.add(node["id"])
        if label == "Hook" and node["workflowId"] not in self._whole_workflows:
            kept = {name: node[name] for name in ("id", "workflowId", "event", "priority")}
            action = json.dumps({"type": json.loads(node["action"])["type"]})
            return kept | {"action": action, "enabled": False, "deleted": True}
        return None
