"""Turns a reach into scope keys, which are what the indexes can search by."""

from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.scope import Reach, Scope
from graphsvc.store.database import Database
from graphsvc.store.read_retry import require_whole, retry_torn_reads

# Fewer memories than this are quicker to read one by one than to search for.
LISTED = 400
# Lucene refuses more than 1,024 clauses, and a question's terms need some of them.
MAX_KEYS = 600


@retry_torn_reads
async def keys_reached(
    database: Database, scope: Scope, reach: Reach, key_scope: KeyScope
) -> list[str] | None:
    """Every memory that is reached has one of these keys. Others may too, so test `is_reached`.

    None if the memories should be read one by one: they are few, or one thread's, or have too many
    keys.
    """
    reached = key_scope.reached(scope, reach)
    if reach is Reach.CASCADE:
        return list(reached["cascade"])
    if scope.thread_name or key_scope.names_thread_or_run:
        return None
    rows = await database.read(
        "read.ids_within", within=reached["within"], listed=LISTED, most=MAX_KEYS + 1
    )
    require_whole(*(row["ids"][name] for row in rows for name in scope.named))
    keys = {key for row in rows for key in Scope.of(row["ids"]).cascade}.union(reached["cascade"])
    return sorted(keys) if rows and len(keys) <= MAX_KEYS else None
