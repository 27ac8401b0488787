"""What the hook and the proxy add to a turn, and how much of each prompt a provider can cache.

uv run --group dev python -m benchmarks.performance.plug_in PATH/TO/DATA
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import typer
from langchain_core.messages import SystemMessage, convert_to_messages, convert_to_openai_messages
from langchain_core.runnables import RunnableLambda

from benchmarks.support import datasets, harness
from benchmarks.support.chats import Conversation
from benchmarks.support.results import table
from graphsvc.adapters.langgraph import MemoryHook
from graphsvc.client import Client, Turn

TURNS = 20
ROUNDS = 3
WARM_UP_QUESTIONS = 300
SYSTEM = {"role": "system", "content": "You are a helpful assistant."}

Messages = list[dict[str, Any]]
Exchanges = Sequence[tuple[str, str]]
# It adds memory to the messages for one call of the model.
Informer = Callable[[Any], Any]


def main(data: Path) -> None:
    chats = datasets.read_all(data)["PrefEval"]
    stored, exchanges = chats[0], _exchanges(chats[1:])
    sent: list[Messages] = []
    replies = dict(exchanges)

    def model(_: object, body: bytes) -> bytes:
        sent.append(messages := json.loads(body)["messages"])
        text = next(a for q, a in replies.items() if messages[-1]["content"].startswith(q))
        choice = {"delta": {"content": text}, "finish_reason": "stop"}
        return f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()

    with (
        tempfile.TemporaryDirectory() as name,
        harness.loopback(model, "text/event-stream") as upstream,
        harness.database(Path(name, "data")) as settings,
        harness.service(settings, proxy=True, llm_url=upstream) as service,
    ):
        service.load([stored])
        for question in (WARM_UP_QUESTIONS * stored.questions)[:WARM_UP_QUESTIONS]:
            service.ask(question.user, question.text)
        url = str(service.http.base_url)
        client = Client(url, user_id=stored.user)
        times: dict[str, list[float]] = {}
        for number in range(ROUNDS):
            # Each is of a new thread, whose turns are forgotten before the next.
            own = client.within(thread_id=f"round {number}")
            direct = _first_tokens(upstream, own, exchanges)
            sent.clear()
            proxied = _first_tokens(f"{url}/v1/", own, exchanges)
            own.forget_scope()
            found = _hook_times(url, Path(name), own, exchanges)
            own.forget_scope()
            added = np.subtract(proxied, direct).tolist()
            found["The proxy, before a thread's first token"] = added[:1]
            found["The proxy, before each later one"] = added[1:]
            found["`context` alone"] = [service.ask(stored.user, q).seconds for q, _ in exchanges]
            times = {each: times.get(each, []) + some for each, some in found.items()}
        prompts = {
            "The block in the system message": _prompts(_in_system_message, client, exchanges),
            "LangGraph's hook": _prompts(
                lambda each: MemoryHook(each).with_block, client, exchanges
            ),
            "The proxy": sent,
        }
    rows = (
        [k, *(f"{1000 * np.percentile(v, at):.0f}" for at in (50, 95))] for k, v in times.items()
    )
    print(table(["Added, ms", "p50", "p95"], rows))
    shares = ([each, f"{_repeated_share(some):.0%}"] for each, some in prompts.items())
    print(table(["", "Of all prompts, repeats the last one's prefix"], shares))


def _exchanges(chats: Sequence[Conversation]) -> Exchanges:
    pairs = (pair for chat in chats for pair in pairwise(chat.turns))
    found = {a.text: b.text for a, b in pairs if (a.role, b.role) == ("user", "assistant")}
    return list(found.items())[:TURNS]


def _histories(exchanges: Exchanges) -> list[Messages]:
    roles = "user", "assistant"
    said = [{"role": r, "content": t} for e in exchanges for r, t in zip(roles, e, strict=True)]
    return [[SYSTEM, *said[:end]] for end in range(1, len(said), 2)]


def _first_tokens(base: str, client: Client, exchanges: Exchanges) -> list[float]:
    headers = {f"X-Graphsvc-{k.removesuffix('_id')}": str(v) for k, v in client.scope.items()}
    times = []
    with httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=60) as http:
        for messages in _histories(exchanges):
            body = {"model": "m", "messages": messages, "stream": True}
            request = http.build_request("POST", "chat/completions", json=body)
            start = time.perf_counter()
            next(chunks := http.send(request, stream=True).raise_for_status().iter_bytes())
            times.append(time.perf_counter() - start)
            list(chunks)
    return times


def _hook_times(
    url: str, home: Path, client: Client, exchanges: Exchanges
) -> dict[str, list[float]]:
    """Whole processes, as they are installed. The model and the user each take a second."""
    own = {"GRAPHSVC_URL": url, "GRAPHSVC_USER": str(client.scope["user_id"])}
    environment = os.environ | own | {"XDG_STATE_HOME": str(home)}

    def timed(name: str, **fields: str) -> float:
        event = {"session_id": client.scope["thread_id"], "cwd": str(home), "hook_event_name": name}
        program, given = Path(sys.executable).with_name("graphsvc-hook"), json.dumps(event | fields)
        run = partial(
            subprocess.run, [program, "--background"], input=given.encode(), env=environment
        )
        return harness.timed(partial(run, capture_output=True, check=True))

    start, before, after = timed("SessionStart", source="startup"), [], []
    for question, reply in exchanges:
        before.append(timed("UserPromptSubmit", prompt=question))
        time.sleep(1)
        after.append(timed("Stop", last_assistant_message=reply))
        time.sleep(1)
    return {
        "The hook, as a conversation starts": [start],
        "The hook, before the model starts": before,
        "The hook, after the reply": after,
        "The hook, in all for a turn": np.add(before, after).tolist(),
    }


def _in_system_message(client: Client) -> Informer:
    def inform(messages: Any) -> Any:
        block = client.context(messages[-1].text).text
        return [SystemMessage(f"{messages[0].text}\n\n{block}"), *messages[1:]]

    return inform


def _prompts(
    informer: Callable[[Client], Informer], client: Client, exchanges: Exchanges
) -> list[Messages]:
    client, prompts = client.within(thread_id="adapter"), []
    informed = RunnableLambda(informer(client))
    for messages, exchange in zip(_histories(exchanges), exchanges, strict=True):
        given = convert_to_messages([each | {"id": f"m{n}"} for n, each in enumerate(messages)])
        prompts.append(list(convert_to_openai_messages(informed.invoke(given))))
        ids = f"m{len(given) - 1}", f"m{len(given)}"
        turns = zip(exchange, ("user", "assistant"), ids, strict=True)
        client.record_turns(*(Turn(text, role, external_id=id) for text, role, id in turns))
    client.forget_scope()
    return prompts


def _repeated_share(prompts: Sequence[Messages]) -> float:
    """In characters, with each prompt written out as a chat template does."""
    texts = ["".join(f"<{m['role']}>{m['content']}</>" for m in each) for each in prompts]
    pairs = (zip(one, other, strict=False) for one, other in pairwise(texts))
    same = sum(1 for each in pairs for _ in takewhile(lambda pair: pair[0] == pair[1], each))
    return same / sum(map(len, texts))


if __name__ == "__main__":
    typer.run(main)
