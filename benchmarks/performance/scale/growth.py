"""What should cost the same at ten times the size: filters, reaches, keys and a thread's size."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any

from benchmarks.support import harness
from benchmarks.support.harness import Client
from benchmarks.support.results import table

THREAD_TURNS = 100, 1_000

_CONTEXT = """query($s: ScopeInput!, $q: String!, $f: MemoryFilter) {
  context(scope: $s, query: $q, filter: $f, countAccess: false) { text } }"""
_WITHIN = """query($s: ScopeInput!, $q: String!) {
  search(scope: $s, query: $q, reach: WITHIN) { score } }"""
_PAGE = """query($s: ScopeInput!, $f: MemoryFilter) {
  memories(scope: $s, filter: $f, first: 50) { nodes { id } } }"""
_KEY = 'mutation($s: ScopeInput!) { createApiKey(name: "t", role: READER, scope: $s) { secret } }'
_TOKENS = "query($s: ScopeInput!) { thread(scope: $s) { tokens } }"
_WIPE = "mutation($s: ScopeInput!) { safeWipe(scope: $s, contextWindow: 999999) { wiped } }"
_FILTERS: dict[str, Any] = {
    "No filter": None,
    "A filter that 20 pass": {"metadata": {"topic": "garden"}},
    "A filter that nearly all pass": {"kinds": ["turn"]},
    "A filter of one month": {"since": "2023-08-01T00:00Z", "until": "2023-09-01T00:00Z"},
}

Ask = Callable[[str], object]


def measure_growth(client: Client, users: Sequence[str], questions: Sequence[str]) -> str:
    """The second of the users has ten times the memories of the first."""
    scopes = [{"userId": user, "threadId": "growth"} for user in users]
    tagged = [{"text": f"Bed {n} has beans.", "metadata": {"topic": "garden"}} for n in range(20)]
    asks: dict[str, list[Ask]] = {}
    for scope, turns in zip(scopes, THREAD_TURNS, strict=True):
        client.call(harness.RECORD, s=scope, t=tagged)
        user = {"userId": scope["userId"]}
        for name, filter in _FILTERS.items():
            asks.setdefault(name, []).append(partial(_context, client, scope, filter))
            asks.setdefault(f"{name}, in `memories`", []).append(
                partial(_page, client, user, filter)
            )
        asks.setdefault("`search` within a user", []).append(partial(_within, client, user))
        keyed = Client(
            client.port, client.process, client.call(_KEY, s=scope)["createApiKey"]["secret"]
        )
        asks.setdefault("A thread's key", []).append(partial(_context, keyed, scope, None))
        thread = scope | {"threadId": "long"}
        replies = [{"text": f"Step {n} is done.", "role": "assistant"} for n in range(turns)]
        client.call(harness.RECORD, s=thread, t=replies)
        for name, query in (("`thread { tokens }`", _TOKENS), ("An idle `safeWipe`", _WIPE)):
            asks.setdefault(name, []).append(partial(_of_thread, client, thread, query))
    rows = []
    for name, pair in asks.items():
        # The first two rounds are for Java to compile the queries.
        small, large = [[_median(each, questions) for each in pair] for _ in range(3)][-1]
        rows.append([name, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"])
    return table(["p50, ms", "Small", "Ten times the size", "Ratio"], rows)


def _context(client: Client, scope: dict[str, str], filter: Any, question: str) -> None:
    client.call(_CONTEXT, s=scope, q=question, f=filter)


def _page(client: Client, scope: dict[str, str], filter: Any, _: str) -> None:
    client.call(_PAGE, s=scope, f=filter)


def _within(client: Client, scope: dict[str, str], question: str) -> None:
    client.call(_WITHIN, s=scope, q=question)


def _of_thread(client: Client, scope: dict[str, str], query: str, _: str) -> None:
    client.call(query, s=scope)


def _median(ask: Ask, questions: Sequence[str]) -> float:
    return 1000 * median(harness.timed(partial(ask, each)) for each in questions)
