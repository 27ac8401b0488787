"""Follow-ups: messages such as "can he eat that?", which are read with the thread's last turns."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.language.reader.labels import Flag, Reading
from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.store.database import Database
from graphsvc.store.read_retry import require_whole

# To read a message with the turns before it does little harm, so a doubtful one is read so too.
MIN_CHANCE = 0.2
TURNS = 2
TURN_CHARS = 240


@dataclass(frozen=True)
class Tail:
    """The thread's last turns, which are empty unless the message is a follow-up."""

    ids: frozenset[str] = frozenset()
    texts: Sequence[str] = ()


async def tail_for(database: Database, request: SearchRequest, text: str, reading: Reading) -> Tail:
    if not (reading.has(Flag.FOLLOWS, MIN_CHANCE) and request.scope.thread_name):
        return Tail()
    rows = await database.read("search.tail", limit=TURNS + 3, **request.visibility)
    turns: dict[str, str] = {}
    for row in rows:
        require_whole(row["id"], row["text"], row["role"])
        said = without_boilerplate(row["text"], row["role"]).strip()
        # A host may record the message before it asks for the block.
        if said and len(turns) < TURNS and fingerprint(said) != fingerprint(text):
            turns[row["id"]] = _ends(said)
    return Tail(frozenset(turns), list(reversed(turns.values())))


def _ends(text: str) -> str:
    half = TURN_CHARS // 2
    return text if len(text) <= TURN_CHARS else f"{text[:half]} {text[-half:]}"
