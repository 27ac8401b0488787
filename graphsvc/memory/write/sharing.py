"""What a user shares with their group: a note is stored there, and a turn is copied there."""

from collections.abc import Sequence
from dataclasses import replace

from graphsvc.language.statements.standing import Standing
from graphsvc.language.text.roles import is_host, is_reply
from graphsvc.memory.hashes import digest
from graphsvc.memory.records import Memory, NewMemory, NewTurn
from graphsvc.memory.scope import Scope
from graphsvc.shared.errors import InvalidInputError
from graphsvc.store.values import new_id


def check_sharing(scope: Scope, items: Sequence[NewMemory | NewTurn], field: str) -> None:
    for index, item in enumerate(items):
        if item.shared and not (scope.user_id and scope.group_id):
            message = "needs a scope with both a userId and a groupId."
            raise InvalidInputError(message, f"{field}[{index}].shared")


def thread_of_copies(scope: Scope) -> Scope:
    """Each thread has one in the group, so that a turn's neighbours are of its own conversation."""
    return replace(scope.for_group, thread_id=f"shared-{digest(scope.thread_key)[:16]}")


def copy_of(turn: Memory, thread: Scope) -> Memory:
    """One member's limits and instructions are found by the others, and stand for none of them."""
    user = turn.scope.user_id
    is_users = not (is_reply(turn.role) or is_host(turn.role))
    return replace(
        turn,
        id=new_id("mem"),
        scope=thread.for_turns,
        thread_key=thread.thread_key,
        # The caller's own id might be another member's too.
        external_id=turn.identity,
        identity=turn.identity and digest("turn", thread.thread_key, turn.identity),
        speaker=turn.speaker or (user if is_users else None),
        shared_by=user,
        standing=Standing.NONE.name,
    )
