"""Generated requests under keys with scopes. None may fail inside, or show what is not its own."""

import random
import secrets
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import graphql
from graphql import ArgumentNode, FieldNode, ObjectFieldNode, Visitor
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis_graphql import from_schema, nodes

from benchmarks.faults.checks import Check, none_of
from benchmarks.faults.world import Send, World, id_for, words_in
from benchmarks.support import harness
from graphsvc.api.graphql.schema import build_schema
from graphsvc.settings import Settings

REQUESTS = 10_000

_NEW_KEY = """mutation($s: ScopeInput) {
  createApiKey(name: "Generated", role: ADMIN, scope: $s) { secret } }"""

# The ids of each key, and the words of the world that it may see.
_IN_GROUP = {"member", "teammate", "passedon"}
KEYS = {
    ("userId",): {"here", "elsewhere", "personal", "myrun", "member"},
    ("userId", "agentId"): {"here", "elsewhere", "myrun", "shared", "member"},
    ("userId", "threadId"): {"here"},
    ("userId", "agentId", "groupId"): {"member", "passedon", "team", "shared", "myrun"},
    ("groupId",): {"team", *_IN_GROUP},
    ("workflowId",): {"myrun", "theirrun", "definition"},
    ("agentId",): {
        *("here", "elsewhere", "neighbour", "myrun", "theirrun", "shared", "definition"),
        *_IN_GROUP,
    },
}

_JSON = st.recursive(
    st.text().map(nodes.String) | st.integers().map(nodes.Int) | st.just(nodes.Null),
    lambda inner: st.lists(inner, max_size=3).map(nodes.List),
)
_TIMES = st.datetimes().map(lambda time: nodes.String(time.isoformat()))


@dataclass
class Outcome:
    codes: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def run(folder: Path) -> Iterator[Check]:
    more = {"admin_key": secrets.token_hex(), "rate_limit": 0, "webhook_allow": "127.0.0.1"}
    with (
        harness.loopback(lambda *_: b"") as url,
        harness.service(Settings(data_dir=folder), **more) as admin,
    ):

        def sender_for(scope: dict[str, str]) -> Send:
            key = admin.call(_NEW_KEY, s=scope)["createApiKey"]["secret"]
            return harness.Client(admin.port, admin.process, key).send

        outcome = fuzz(admin.send, sender_for, url, REQUESTS)
    errors = [line for line in (folder / "service.log").open() if '"level": "ERROR"' in line]
    print(*outcome.faults[:5], *errors[:5], sep="\n", file=sys.stderr)
    total = outcome.codes.total()
    yield none_of("INTERNAL errors, or anything of another scope", len(outcome.faults), total)
    yield Check("Errors in the service's log", str(len(errors)), not errors)
    yield Check("Replies", ", ".join(f"{n:,} {code}" for code, n in outcome.codes.most_common()))


def fuzz(send: Send, sender_for: Callable[[dict[str, str]], Send], url: str, count: int) -> Outcome:
    """`sender_for` makes an ADMIN key with a scope. Every webhook is sent to `url`."""
    outcome, chance, schema = Outcome(), random.Random(7), build_schema().as_str()
    roots = graphql.build_schema(schema)
    assert roots.query_type and roots.mutation_type
    names = [*roots.query_type.fields, *roots.mutation_type.fields]
    scalars: dict[str, Any] = {"JSON": _JSON, "DateTime": _TIMES}
    documents = st.one_of([from_schema(roots, fields=[n], custom_scalars=scalars) for n in names])
    # The keys wear their own part of a world down, so it is made afresh now and then.
    for number in range(0, count, 500):
        world = World(send)
        before = world.foreign_state()
        senders = {ids: sender_for({name: world.mine[name] for name in ids}) for ids in KEYS}
        for text in _examples(documents, min(500, count - number), number):
            ids = chance.choice(list(KEYS))
            query = graphql.print_ast(
                graphql.visit(graphql.parse(text), _Steering(world, ids, url, chance))
            )
            reply = senders[ids](query)
            codes = {error["extensions"]["code"] for error in reply.get("errors", ())}
            outcome.codes[min(codes, default="OK")] += 1
            if "INTERNAL" in codes or words_in(reply) - KEYS[ids]:
                outcome.faults.append(f"With a key for {ids}:\n{query}\n{reply}")
        if (after := world.foreign_state()) != before:
            outcome.faults.append(f"Another scope was changed, from\n{before}\nto\n{after}")
    return outcome


def _examples(documents: st.SearchStrategy[str], count: int, start: int) -> list[str]:
    found: list[str] = []

    @seed(start)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(documents)
    def collect(text: str) -> None:
        found.append(text)

    collect()
    return found[:count]


class _Steering(Visitor):
    """Random text names nothing, so most ids are swapped for real ones, the key's or another's."""

    def __init__(self, world: World, own: tuple[str, ...], url: str, chance: random.Random) -> None:
        super().__init__()
        self._world, self._own, self._url, self._chance = world, own, url, chance
        self._root = ""

    def enter_field(self, node: FieldNode, *_: Any) -> None:
        self._root = self._root or node.name.value

    def leave_argument(self, node: ArgumentNode | ObjectFieldNode, *_: Any) -> Any:
        name = node.name.value
        if name != "url" and self._chance.random() < 0.1:
            return None
        text = self._value(name, graphql.value_from_ast_untyped(node.value))
        return text and type(node)(name=node.name, value=graphql.parse_value(text))

    leave_object_field = leave_argument

    def _value(self, name: str, given: Any) -> str | None:
        world, pick = self._world, self._chance.choice
        ids = pick([world.mine, world.mine, world.neighbours, world.theirs])
        if name == "scope":
            others = self._chance.sample(
                ["userId", "agentId", "workflowId", "threadId", "runId"], 2
            )
            scope = {each: ids[each] for each in others} | {n: world.mine[n] for n in self._own}
            return "{" + " ".join(f'{each}: "{id}"' for each, id in scope.items()) + "}"
        if name in ("first", "limit", "count", "contextWindow", "leaseSeconds"):
            return pick(["1", "5", "20"])
        if name in ("after", "attempt", "timezone") or (name == "secret" and pick([True, False])):
            return "null"
        if name == "action" and pick([True, False]):
            return pick(
                ['{type: MEMORY, text: "{{input}}"}', f'{{type: WEBHOOK, url: "{self._url}"}}']
            )
        values = ids | {
            "url": self._url,
            "id": id_for(self._root, ids),
            "ids": pick([ids["memory"], ids["sharedNote"]]),
            "supersedes": pick([ids["memory"], ids["sharedNote"]]),
            "memoryId": pick([ids["memory"], ids["sharedNote"]]),
            "triggerId": ids["Trigger"],
            "event": f"run.ended:{ids['workflowId']}" if "Trigger" in self._root else "",
            "name": ids["agentId"] if self._root == "emitEvent" else "" if given else "Robin",
            "schedule": "0 0 29 2 *",
            "query": "Where do I live, and what did Robin say?",
            "text": "" if given else "I moved to Oslo.",
        }
        return f'"{values[name]}"' if values.get(name) else None
