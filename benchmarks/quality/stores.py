"""graphsvc, mem0 and BM25 on stores that nothing was fitted on, and the sure links found there.

uv run --group bench python -m benchmarks.quality.stores PATH/TO/requests.txt STORE.json ...
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

from benchmarks.quality.cases import Case, Store, read_json
from benchmarks.quality.graph import SAMPLES, as_chat
from benchmarks.support import harness
from benchmarks.support.chats import Conversation, Question
from benchmarks.support.peers import Bm25, mem0_answers
from benchmarks.support.results import table

PROFILE_SIZES = 0, 900, 1800, 4000, 8000
CONTEXT = """query($s: ScopeInput!, $q: String!, $size: Int!) {
  context(scope: $s, query: $q, countAccess: false, profileChars: $size) {
    profile text items { reason } } }"""


@dataclass(frozen=True)
class Answered:
    store: Store
    case: Case
    block: str
    profile: str = ""
    has_match: bool = True

    @property
    def text(self) -> str:
        return f"{self.profile}\n{self.block}"


def main(
    requests: Path,
    files: list[Path],
    chatter: Annotated[int, typer.Option(help="The requests in each English store.")] = 240,
    peers: Annotated[bool, typer.Option(help="Also score mem0 and BM25.")] = True,
    out: Annotated[Path, typer.Option(help="For the cache and blocks.")] = Path("benchmarks/out"),
) -> None:
    others = requests.read_text("utf-8").splitlines()[:chatter]
    stores = [each for file in files for each in read_json(file)]
    stores = [each.among(others) if each.language == "en" else each for each in stores]
    chats = [replace(as_chat(each), questions=_questions(each)) for each in stores]
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.database(Path(folder)) as settings,
        harness.service(settings) as client,
        harness.driver(settings) as driver,
    ):
        client.load(chats)
        ours = {
            size: [_ask(client, store, case, size) for store in stores for case in store.queries]
            for size in PROFILE_SIZES
        }
        users = [each.user for each in chats]
        sure = driver.execute_query(f"CYPHER 25 {SAMPLES['Retired']}", users=users).records
    answers = {f"With a profile of {n:,}" if n else "The block": some for n, some in ours.items()}
    answers |= _of_peers(stores, chats, out / "cache") if peers else {}

    out.mkdir(parents=True, exist_ok=True)
    for size, some in ours.items():
        shown = (f"{each.case.text} {each.case.must}\n{each.text}\n\n" for each in some)
        (out / f"store-blocks-{size}.txt").write_text("".join(shown), "utf-8")
    rows = [[name, _figures(e, True), _figures(e, False)] for name, e in answers.items()]
    print(table(["Good / stale / lines cut, %", "English", "Other languages"], rows))
    quiet = [not each.has_match for each in ours[0] if each.case.empty]
    print(f"Small talk with no match: {sum(quiet)} of {len(quiet)}\n\nSure links, to label:")
    print(*(each["line"] for each in sure), sep="\n")


def _questions(store: Store) -> list[Question]:
    return [Question(store.name, each.text, "", frozenset(), each.kind) for each in store.queries]


def _ask(client: harness.Client, store: Store, case: Case, size: int) -> Answered:
    scope = {"userId": store.name, "threadId": "asking"}
    found = client.call(CONTEXT, s=scope, q=case.text, size=size)["context"]
    has_match = any(each["reason"] != "STANDING" for each in found["items"])
    return Answered(store, case, found["text"], found["profile"], has_match)


def _of_peers(
    stores: Sequence[Store], chats: Sequence[Conversation], cache: Path
) -> dict[str, list[Answered]]:
    (bm25 := Bm25()).load(chats)
    found = {
        "mem0 2.2.1": [answer for each in chats for answer in mem0_answers(each, cache)],
        "BM25": [bm25.ask(q.user, q.text) for each in chats for q in each.questions],
    }
    asked = [(store, case) for store in stores for case in store.queries]
    return {
        name: [Answered(*each, answer.block) for each, answer in zip(asked, some, strict=True)]
        for name, some in found.items()
    }


def _figures(answers: Sequence[Answered], is_english: bool) -> str:
    some = [each for each in answers if (each.store.language == "en") == is_english]
    good = [each.case.is_answered_by(each.text) for each in some if not each.case.empty]
    stale = [each.case.is_stale_in(each.text) for each in some if each.case.kind == "update"]
    cut = ["…" in line for each in some for line in each.block.splitlines()[1:]]
    return " / ".join(f"{100 * mean(each or [0]):.0f}" for each in (good, stale, cut))


if __name__ == "__main__":
    typer.run(main)
