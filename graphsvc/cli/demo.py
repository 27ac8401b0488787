"""`graphsvc demo`: the real API on a real database, from a stored conversation to its blocks."""

import tempfile
import textwrap
import time
from contextlib import AsyncExitStack
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx
from rich.console import Console
from rich.text import Text

from graphsvc.api.app import Api
from graphsvc.api.server import listen, serving
from graphsvc.chatlog.rows import read_rows
from graphsvc.chatlog.turns import read_messages
from graphsvc.errors import GraphsvcError
from graphsvc.memory.inputs import Budget
from graphsvc.service import open_service
from graphsvc.settings import Settings

QUESTIONS = [
    "Where do I live?",
    "When did I run the half marathon?",
    "Is there any food that I must avoid?",
    "What is my dog's name?",
    "Any news on HT-20931?",
    "What is the capital of Mongolia?",
]

_RECORD = (
    "mutation($s: ScopeInput!, $t: [TurnInput!]!) { recordTurns(scope: $s, turns: $t) { id } }"
)
_CONTEXT = "query($s: ScopeInput!, $q: String!) { context(scope: $s, query: $q) { text } }"
_FORGET = "mutation($s: ScopeInput!) { forget(scope: $s) }"


async def show_demo(settings: Settings, *, temporary: bool) -> None:
    async with AsyncExitStack() as stack:
        settings = settings.model_copy(update={"admin_key": None})
        if temporary:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="graphsvc-"))
            settings.data_dir = Path(folder)
        service = await stack.enter_async_context(open_service(settings, guest=True))
        listener = stack.enter_context(listen(settings, "127.0.0.1", 0))
        api = Api(settings)
        api.attach(service)
        await stack.enter_async_context(serving(api, listener))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        client = httpx.AsyncClient(base_url=url, timeout=None, trust_env=False)
        await stack.enter_async_context(client)
        # A user of its own, forgotten afterwards, so that a real database is left as it was.
        scope = {"userId": f"demo-{uuid4().hex}"}
        stack.push_async_callback(_call, client, _FORGET, s=scope)
        await _converse(client, scope)


async def _converse(client: httpx.AsyncClient, scope: dict[str, str]) -> None:
    console = Console(highlight=False)
    messages = read_messages(read_rows(Path(__file__).with_name("demo.csv"), "utf-8"))
    for thread, group in groupby(messages, lambda message: message.thread):
        turns = [
            {
                "text": each.turn.text,
                "role": each.turn.role,
                "occurredAt": str(each.turn.occurred_at),
            }
            for each in group
        ]
        await _call(client, _RECORD, s=scope | {"threadId": thread}, t=turns)
    console.print(f"Stored a conversation of {len(messages)} turns.")

    # Neo4j plans each query the first time that it sees it, which takes a second or two.
    await _call(client, _CONTEXT, s=scope, q=QUESTIONS[0])
    for question in QUESTIONS:
        start = time.perf_counter()
        block = (await _call(client, _CONTEXT, s=scope, q=question))["context"]["text"]
        elapsed = (time.perf_counter() - start) * 1000
        size = f"{len(block)} of {Budget.max_chars} characters, {elapsed:.0f} ms"
        console.print(Text.assemble("\n", (question, "bold"), "  ", (size, "dim")))
        print(textwrap.indent(block or "(empty: nothing relevant is known)", "  "), flush=True)


async def _call(client: httpx.AsyncClient, query: str, **variables: Any) -> Any:
    reply = (await client.post("/graphql", json={"query": query, "variables": variables})).json()
    if "errors" in reply:
        raise GraphsvcError(reply["errors"][0]["message"])
    return reply["data"]
