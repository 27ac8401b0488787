"""Labelled messages with their candidates, gathered from a real store and kept in a cache.

The store, the vectors and the candidates are made again only when the code that makes them has
changed. A change to the signals, the network or the packing needs none of that.
"""

import asyncio
import pickle
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import graphsvc
from benchmarks.quality import cases
from benchmarks.quality.cases import Case, Store
from benchmarks.support import datasets, harness
from benchmarks.support.chats import Conversation, Question
from graphsvc.application.bootstrap import Application, open_service
from graphsvc.language.embedder import Embedder
from graphsvc.memory.context.block import Block
from graphsvc.memory.context.recall import SPARE
from graphsvc.memory.context.selection import Selection, Shortlist
from graphsvc.memory.hashes import digest
from graphsvc.memory.inputs import Budget, Filter
from graphsvc.memory.records import NewMemory, NewTurn
from graphsvc.memory.retrieval.candidates import CandidateFinder
from graphsvc.memory.retrieval.loaded import Loaded
from graphsvc.memory.retrieval.pool import Candidate, CandidatePool
from graphsvc.memory.retrieval.ranking import Ranking
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.retrieval.weights import Weights
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.writer import MemoryWriter
from graphsvc.settings import Settings
from training import records
from training.corpus import read_requests
from training.store_cases import marked_stores
from training.vector_cache import with_cache

FOLDS = 4
# The fold of the stores that no ranker is ever fitted on.
NEVER_FITTED = -1
OFF_TOPIC_PER_STORE = 20

_ROOT = Path(graphsvc.__file__).parent
_MAKES_STORE = (
    *(f"language/{name}/*.*" for name in ("statements", "reader", "extraction")),
    *(f"memory/{name}.py" for name in ("indexing", "statement_table", "write/*")),
    "memory/write/link_scorer.json",
)
_MAKES_CANDIDATES = (
    *(
        f"memory/retrieval/{name}.py"
        for name in ("candidates", "question", "follow_ups", "loaded", "pool")
    ),
    "../cypher/search.cypher",
    "../cypher/parts.cypher",
)


@dataclass(frozen=True)
class Example:
    """`source` names its data set. `loaded` has every candidate of its store.

    A message that asks for the profile is not ranked, and has its `profile` block here.
    """

    source: str
    fold: int
    label: Question | Case
    pool: CandidatePool
    loaded: dict[str, Loaded]
    profile: Block | None = None

    def block(self, weights: Weights) -> Block:
        """What `Recall` gives, with the database's part taken from the cache."""
        if self.profile or not self.pool.candidates:
            return self.profile or Block()
        ranking = Ranking(self.pool, weights)
        shortlist = Shortlist.of(ranking, Budget.max_items + SPARE, Budget())
        return Selection(shortlist, self.loaded, Budget(), self.pool.wants_history).block()


@dataclass(frozen=True)
class _Subject:
    source: str
    fold: int
    content: Conversation | Store
    off_topic: Sequence[Case]

    @property
    def name(self) -> str:
        """A store that has been edited is stored afresh, as another user's."""
        if isinstance(self.content, Conversation):
            return self.content.user
        return (
            f"{self.content.name}-{digest(self.content.model_dump_json(exclude={'queries'}))[:8]}"
        )

    @property
    def key(self) -> str:
        """A question's evidence is a set, whose text differs from one run to the next."""
        labels = (repr(each) if isinstance(each, Case) else each.text for each in self.labels)
        return digest(self.name, self.fold, *labels)

    @property
    def labels(self) -> list[Question | Case]:
        own = self.content.queries if isinstance(self.content, Store) else self.content.questions
        return [*own, *self.off_topic]


def collect(data: Path, cache: Path, further_cases: Sequence[Path] = ()) -> list[Example]:
    """`further_cases` are files of stores that are only scored."""
    storing = _stamp(_MAKES_STORE)
    stamp = digest(storing, _stamp(_MAKES_CANDIDATES))
    subjects = _subjects(data, further_cases)
    files = [cache / "examples" / digest(stamp, each.key) for each in subjects]
    (cache / "examples").mkdir(parents=True, exist_ok=True)
    for outdated in set((cache / "examples").iterdir()) - set(files):
        outdated.unlink()
    if missing := {file: s for file, s in zip(files, subjects, strict=True) if not file.exists()}:
        for outdated in set(cache.glob("store-*")) - {store := cache / f"store-{storing[:8]}"}:
            shutil.rmtree(outdated)
        with harness.database(store) as settings:
            asyncio.run(_gather(settings, cache, missing))
    return [example for file in files for example in pickle.loads(file.read_bytes())]


def _subjects(data: Path, further_cases: Sequence[Path]) -> list[_Subject]:
    fitted: dict[str, Sequence[Conversation | Store]] = {
        **datasets.read_all(data),
        "Our stores": cases.read_voices("fitted"),
        "Marked stores": list(marked_stores(read_requests(data).for_ranker)),
        "Short notes": list(cases.read_notes()),
        "Records": list(records.generate_stores()),
    }
    scored = {
        "Our stores, never fitted": cases.read_voices("held_out"),
        "Further cases": [each for file in further_cases for each in cases.read_json(file)],
    }
    # Each question is asked in one fold only, so that no ranker has seen those it is scored on.
    unrelated = [Case(kind="off-topic", text=text, empty=True) for text in cases.read_off_topic()]
    found = []
    for source, some in fitted.items():
        for at, each in enumerate(some):
            own = 2 * unrelated[at % FOLDS :: FOLDS]
            count = OFF_TOPIC_PER_STORE // (4 if source == "Marked stores" else 1)
            start = at // FOLDS * count % (len(own) // 2)
            found.append(_Subject(source, at % FOLDS, each, own[start : start + count]))
    return found + [
        _Subject(s, NEVER_FITTED, each, []) for s, some in scored.items() for each in some
    ]


def _stamp(patterns: Iterable[str]) -> str:
    files = sorted(file for pattern in patterns for file in _ROOT.glob(pattern))
    return digest(*(file.read_bytes().hex() for file in files))


async def _gather(settings: Settings, cache: Path, wanted: dict[Path, _Subject]) -> None:
    async with open_service(settings, writes=False) as service:
        embedder = with_cache(service.embedder, cache)
        writer = MemoryWriter(service.database, replace(service.drafter, embedder=embedder))
        two = asyncio.Semaphore(2)

        async def gather(file: Path, subject: _Subject) -> None:
            async with two:
                examples = await _Gatherer(service, embedder, writer, subject).examples()
                await asyncio.to_thread(file.write_bytes, pickle.dumps(examples))
                print(f"Gathered the candidates of {subject.name}", flush=True)

        await asyncio.gather(*(gather(*each) for each in wanted.items()))


@dataclass(frozen=True)
class _Gatherer:
    service: Application
    embedder: Embedder
    writer: MemoryWriter
    subject: _Subject
    known: dict[str, Candidate] = field(default_factory=dict)
    loaded: dict[str, Loaded] = field(default_factory=dict)

    async def examples(self) -> list[Example]:
        await self._store()
        finder = CandidateFinder(self.service.database, self.embedder)
        return [await self._example(finder, label) for label in self.subject.labels]

    def _scope(self, thread: str) -> Scope:
        agent = self.subject.name if isinstance(self.subject.content, Store) else None
        return Scope(self.subject.name, agent, thread_id=thread)

    async def _store(self) -> None:
        """Every turn has an id of its own, so storing it again changes nothing."""
        content = self.subject.content
        if isinstance(content, Conversation):
            threads = {
                name: [
                    NewTurn(
                        text=t.text,
                        role=t.role,
                        speaker=t.speaker,
                        occurred_at=t.at,
                        external_id=t.id,
                    )
                    for t in turns
                ]
                for name, turns in content.threads.items()
            }
        else:
            notes = [NewMemory(text=text) for text in content.notes]
            await self.writer.remember(Scope(agent_id=self.subject.name), notes)
            threads = {
                str(number): [
                    NewTurn(**dict(t), occurred_at=sitting.date, external_id=str(at))
                    for at, t in enumerate(sitting.turns)
                ]
                for number, sitting in enumerate(content.sessions)
            }
        for name, turns in threads.items():
            await self.writer.record_turns(self._scope(name), turns)

    async def _example(self, finder: CandidateFinder, label: Question | Case) -> Example:
        request = SearchRequest(
            self._scope("asking"), label.text, datetime.now(UTC), Filter(), finds_replaced=True
        )
        earlier = label.thread_tail if isinstance(label, Case) else []
        turns = [NewTurn(text=each.text, role=each.role) for each in earlier]
        tail = await self.writer.record_turns(request.scope, turns)
        pool = await finder.gather(request, Budget.max_items + SPARE)
        if new := [each.id for each in pool.candidates if each.id not in self.loaded]:
            self.loaded.update(await self.service.retriever.load(request, new))
        profile = await self.service.recall.profile_answer(request, pool.reading, Budget())
        if tail:
            await self.service.erasure.forget([each.id for each in tail], None)
        # One object for each candidate keeps the cache small.
        pool = replace(pool, candidates=[self.known.setdefault(c.id, c) for c in pool.candidates])
        return Example(self.subject.source, self.subject.fold, label, pool, self.loaded, profile)
