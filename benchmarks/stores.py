"""graphsvc, mem0 and BM25 on stores that nothing was fitted on, and the sure links found there.

uv run --group bench python -m benchmarks.stores PATH/TO/requests.txt STORE.json ...
"""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

from benchmarks import harness
from benchmarks.cases import Case, Store, read_json
from benchmarks.chats import Question
from benchmarks.graph import SAMPLES, as_chat
from benchmarks.peers import Bm25, mem0_answers
from benchmarks.results import table

# The first so many one-off requests are mixed into each English store.
REQUESTS = 240
REASONS = """query($s: ScopeInput!, $q: String!) {
  context(scope: $s, query: $q, countAccess: false) { items { reason } } }"""


def main(
    requests: Path,
    files: list[Path],
    peers: Annotated[bool, typer.Option(help="Also score mem0 and BM25.")] = True,
    out: Annotated[Path, typer.Option(help="For the cache and blocks.")] = Path("benchmarks/out"),
) -> None:
    others = requests.read_text("utf-8").splitlines()[:REQUESTS]
    stores = [each for file in files for each in read_json(file)]
    stores = [each.among(others) if each.language == "en" else each for each in stores]
    chats = [replace(as_chat(each), questions=_questions(each)) for each in stores]
    asked = [question for each in chats for question in each.questions]
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.database(Path(folder)) as settings,
        harness.service(settings) as client,
        harness.driver(settings) as driver,
    ):
        client.load(chats)
        answers = {"graphsvc": [client.ask(q.user, q.text, counts=False) for q in asked]}
        quiet = [_has_no_match(client, s, case) for s in stores for case in s.queries if case.empty]
        users = [each.user for each in chats]
        sure = driver.execute_query(f"CYPHER 25 {SAMPLES['Retired']}", users=users).records
    if peers:
        answers["mem0 2.2.1"] = [a for each in chats for a in mem0_answers(each, out / "cache")]
        (bm25 := Bm25()).load(chats)
        answers["BM25"] = [bm25.ask(each.user, each.text) for each in asked]

    cases = [(each.language == "en", case) for each in stores for case in each.queries]
    blocks = (
        f"{c.text} {c.must}\n{a.block}\n\n"
        for (_, c), a in zip(cases, answers["graphsvc"], strict=True)
    )
    out.mkdir(parents=True, exist_ok=True)
    (out / "store-blocks.txt").write_text("".join(blocks), "utf-8")

    def row(is_english: bool) -> list[str]:
        return [
            _figures(
                [(c, a.block) for (e, c), a in zip(cases, some, strict=True) if e == is_english]
            )
            for some in answers.values()
        ]

    rows = [["English", *row(True)], ["Other languages", *row(False)]]
    print(table(["Good / stale, %", *answers], rows))
    print(f"Small talk with no match: {sum(quiet)} of {len(quiet)}\n\nSure links, to label:")
    print(*(each["line"] for each in sure), sep="\n")


def _questions(store: Store) -> list[Question]:
    return [Question(store.name, each.text, "", frozenset(), each.kind) for each in store.queries]


def _has_no_match(client: harness.Client, store: Store, case: Case) -> bool:
    items = client.call(REASONS, s={"userId": store.name}, q=case.text)["context"]["items"]
    return all(each["reason"] == "STANDING" for each in items)


def _figures(blocks: Sequence[tuple[Case, str]]) -> str:
    good = [case.is_answered_by(text) for case, text in blocks if not case.empty]
    stale = [case.is_stale_in(text) for case, text in blocks if case.kind == "update"]
    return f"{100 * mean(good or [0]):.0f} / {100 * mean(stale or [0]):.0f}"


if __name__ == "__main__":
    typer.run(main)
