"""The profile: what stands now about a scope, whatever the message."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby, zip_longest

from graphsvc.language.reader.labels import Flag, Reading
from graphsvc.language.statements.standing import IN_EVERY_BLOCK, Standing
from graphsvc.language.statements.statement import Cue, Statement
from graphsvc.memory.context.block import Block, Reason
from graphsvc.memory.context.changes import still_stands
from graphsvc.memory.context.excerpts import CUT, Excerpter
from graphsvc.memory.context.packing import Entry, Packer
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.indexing import Source, table_without_vectors
from graphsvc.memory.inputs import Budget
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.statement_table import rows_of, statement_of
from graphsvc.store.database import Database, Row
from graphsvc.store.read_retry import retry_torn_reads, whole

# Of each class, and of pinned memories, only the newest are read.
MEMORIES_PER_CLASS = 50


class Category(Enum):
    INSTRUCTION = "INSTRUCTION"
    CONSTRAINT = "CONSTRAINT"
    PREFERENCE = "PREFERENCE"
    ATTRIBUTE = "ATTRIBUTE"


# In the order of the profile. A pinned memory that has no class is an attribute.
_CATEGORIES = {
    Standing.HARD_LIMIT: Category.CONSTRAINT,
    Standing.LIMIT: Category.CONSTRAINT,
    Standing.GENERAL_INSTRUCTION: Category.INSTRUCTION,
    Standing.TOPIC_INSTRUCTION: Category.INSTRUCTION,
    Standing.NONE: Category.ATTRIBUTE,
    Standing.ATTRIBUTE: Category.ATTRIBUTE,
    Standing.PREFERENCE: Category.PREFERENCE,
}
# A block of the profile has no matches, so the reader must be sure that it is asked for.
MIN_CHANCE_ASKED_FOR = 0.8
_PARTS = {Flag.INSTRUCTIONS: Category.INSTRUCTION, Flag.TASTES: Category.PREFERENCE}


@dataclass(frozen=True)
class ProfileEntry:
    standing: Standing
    statement: Statement
    excerpter: Excerpter

    @property
    def memory(self) -> Memory:
        return self.excerpter.memory

    @property
    def category(self) -> Category:
        return _CATEGORIES[self.standing]

    @property
    def is_someone_elses(self) -> bool:
        return Cue.SOMEONE_ELSES in self.statement.cues

    @property
    def text(self) -> str:
        line = self.excerpter.line([self.statement], [self.statement.unit], labels=False)
        return line.strip(CUT)


@dataclass(frozen=True)
class ProfileReader:
    database: Database
    masks: bool

    @retry_torn_reads
    async def entries(self, request: SearchRequest) -> list[ProfileEntry]:
        """By class, with the user's own and then the newest first. A repeat is left out."""
        rows = await self.database.read(
            "search.profile",
            keys=request.key_scope.visible_keys(request.scope),
            classes=[each.name for each in Standing if each],
            limit=MEMORIES_PER_CLASS,
            heldAt=request.held_at,
            **request.visibility,
        )
        order = list(_CATEGORIES)
        found = [
            entry for row in rows for entry in _entries(row, request.scope.thread_key, self.masks)
        ]
        distinct: dict[tuple[str | None, str], ProfileEntry] = {}
        for entry in sorted(found, key=lambda e: (order.index(e.standing), e.is_someone_elses)):
            distinct.setdefault((entry.memory.speaker, fingerprint(entry.text)), entry)
        return list(distinct.values())


def categories_asked_for(message: Reading) -> Sequence[Category]:
    """Those that a message such as "What do you know about me?" asks for, if it is one."""
    if not message.has(Flag.PROFILE, MIN_CHANCE_ASKED_FOR):
        return ()
    return [part for flag, part in _PARTS.items() if message.has(flag)] or list(Category)


def profile_block(entries: Sequence[ProfileEntry], budget: Budget) -> Block:
    """The categories take turns, and a line holds what fits of one memory's entries."""
    by_memory = defaultdict(list)
    for each in entries:
        by_memory[each.memory.id].append(each.statement)
    groups = [list(group) for _, group in groupby(entries, lambda each: each.category)]
    packer, items = Packer(budget), []
    for each in (each for turn in zip_longest(*groups) for each in turn if each):
        others = [other for other in by_memory[each.memory.id] if other is not each.statement]
        is_standing = each.memory.pinned or each.standing in IN_EVERY_BLOCK
        reason = Reason.STANDING if is_standing else Reason.MATCH
        items += packer.add(Entry(each.excerpter, [each.statement, *others], 0, {}, reason), 2)
    return Block(items, packer.refused)


def _entries(row: Row, asking_thread: str, masks: bool) -> list[ProfileEntry]:
    memory = Memory.of(row["memory"], asking_thread)
    outdated = whole(row["outdated"])
    hidden = [(start, end) for start, end, is_guess in outdated if not is_guess]
    source, excerpter = Source.of(memory), Excerpter(memory, masks, hidden)
    rows = rows_of(row["statements"] or table_without_vectors(source, ()).rows)
    stands = rows["standing"] > 0
    chosen = rows[:MEMORIES_PER_CLASS] if memory.pinned else rows[stands]
    entries = (
        ProfileEntry(Standing(each["standing"]), statement_of(each), excerpter) for each in chosen
    )
    retired = [(start, end) for start, end, is_guess in outdated if is_guess]
    return [e for e in entries if still_stands(memory.text, e.statement, retired, hidden)]
