"""Consolidates a short chat with a small local model, and prints its answers and what was kept.

uv run python -m benchmarks.quality.consolidation
"""

import json
import tempfile
from email.message import Message
from pathlib import Path

import transformers
import typer

from benchmarks.quality import cases
from benchmarks.quality.graph import as_chat
from benchmarks.support import harness

MAX_NEW_TOKENS = 320
WRITTEN = "MATCH (m:Memory WHERE m.standing IS NOT NULL) RETURN m.standing AS class, m.text AS text"


def main(model: str = "HuggingFaceTB/SmolLM2-360M-Instruct", store: str = "farmer") -> None:
    generate = transformers.pipeline("text-generation", model)

    def answer(_: Message, body: bytes) -> bytes:
        messages = json.loads(body)["messages"]
        (output,) = generate(messages, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)
        reply = output["generated_text"][-1]
        print(f"{messages[-1]['content']}\n  {reply['content']}", flush=True)
        return json.dumps({"choices": [{"message": reply}]}).encode()

    (chat,) = (as_chat(each) for each in cases.read_voices("held_out") if each.name == store)
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.database(Path(folder)) as settings,
        harness.loopback(answer) as url,
        harness.service(
            settings, llm_url=url, llm_model=model, consolidate=True, consolidate_seconds=1
        ) as client,
        harness.driver(settings) as driver,
    ):
        client.load([chat])
        harness.wait_for(
            lambda: "consolidation_pending 0" in client.http.get("/metrics").text, 3600
        )
        metrics = client.http.get("/metrics").text.splitlines()
        print(*(e for e in metrics if e.startswith("graphsvc_consol") and "_total" in e), sep="\n")
        for row in driver.execute_query(WRITTEN).records:
            print(row["class"], row["text"])


if __name__ == "__main__":
    typer.run(main)
