"""Lines of a block, made from a text with no model and no database."""

from datetime import UTC, datetime

from graphsvc.language.statements.statement import NEVER_A_LINE
from graphsvc.memory.context.block import Block, Reason
from graphsvc.memory.context.excerpts import Excerpter
from graphsvc.memory.context.packing import Packer
from graphsvc.memory.context.wordings import Entry, Extent
from graphsvc.memory.indexing import Source
from graphsvc.memory.inputs import Budget
from graphsvc.memory.records import Memory
from graphsvc.memory.retrieval.loaded import Surroundings
from graphsvc.memory.scope import Scope

MONDAY = datetime(2023, 5, 8, 12, tzinfo=UTC)


def showable(text, role=None):
    return [each for each in Source(text, role).statements if not each.cues & NEVER_A_LINE]


def block_of(text, statement, role=None, budget=None, extent=Extent.SENTENCE, **around):
    memory = Memory(
        id="m",
        scope=Scope("u"),
        text=text,
        occurred_at=MONDAY,
        utc_offset=0,
        role=role,
        thread_key=role and "t",
    )
    budget = budget or Budget()
    excerpter, surroundings = Excerpter.of(memory, True), Surroundings(**around)
    entry = Entry(memory, excerpter, [statement], Reason.MATCH, surroundings=surroundings)
    return Block(Packer(budget).add(entry, budget.max_items, extent))


def line_with(words, text, role=None, **options):
    """What is shown when the statement that has these words ranks first."""
    statement = next(each for each in showable(text, role) if words in text[slice(*each.span)])
    return "".join(item.text for item in block_of(text, statement, role, **options).items)
