"""Follow-ups: messages such as "can he eat that?", which are read with the thread's last turns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.language.statements.boilerplate import without_boilerplate
from graphsvc.language.text.terms import terms
from graphsvc.memory.hashes import fingerprint
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.store.database import Database
from graphsvc.store.read_retry import require_whole

# A message with more content words than this says what it is about.
MAX_OWN_TERMS = 4
TURNS = 2
TURN_CHARS = 240

_REFERS_BACK = re.compile(
    r"\b(?:he|him|his|hes|she|her|hers|shes|they|them|their|theirs|it|its|that|this|these|those"
    r"|one|ones|same|another|instead|else|too|again|(?<!is )(?<!are )there)\b"
    r"|^\W*(?:yes|yeah|yep|sure|no|nope|and|but|or|also|what about|how about|go ahead|please do)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Tail:
    """The thread's last turns, which are empty unless the message is a follow-up."""

    ids: frozenset[str] = frozenset()
    texts: Sequence[str] = ()


async def tail_for(database: Database, request: SearchRequest, text: str) -> Tail:
    is_follow_up = _REFERS_BACK.search(text) and len(set(terms(text))) <= MAX_OWN_TERMS
    if not (is_follow_up and request.scope.thread_name):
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
