"""One use of a field by a key, and the look-ups that its checks share."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from graphsvc.api.context import Lookup, RequestContext, T
from graphsvc.memory.key_scope import Ids, KeyScope
from graphsvc.shared.errors import ForbiddenError, NotFoundError
from graphsvc.workflows.records import Workflow


@dataclass(frozen=True)
class FieldAccess:
    """One use of a field. `arguments` have the schema's names, and a check may narrow them."""

    context: RequestContext
    parent: Any
    arguments: dict[str, Any]

    def __getitem__(self, path: str) -> Any:
        value: Any = self.arguments
        for name in path.split("."):
            value = value.get(name) if isinstance(value, Mapping) else None
        return value

    def require(self, ids: Ids, field: str | None) -> None:
        _require(self.context.key_scope, ids, field)

    def require_run(self, ids: Ids, field: str | None) -> None:
        _require(self.context.key_scope.for_runs, ids, field)

    async def found(self, lookup: Lookup[T], path: str, what: str) -> T:
        if (found := await self.context.find(lookup, self[path], path)) is None:
            raise NotFoundError(f"names no {what}.", path)
        return found

    async def workflow(self, id: str, field: str) -> Workflow:
        """The workflow with this id, if the key may change it."""
        if not (found := await self.context.find(self.context.workflows.workflows, id, field)):
            raise NotFoundError("names no workflow.", field)
        self.require(found.ids, field)
        return found


def _require(key_scope: KeyScope, ids: Ids, field: str | None) -> None:
    if not key_scope.allows(ids):
        wanted = ", ".join(f"{name} {id!r}" for name, id in key_scope.ids.items())
        raise ForbiddenError(f"This key is only for what has {wanted}.", field)


Check = Callable[[FieldAccess], Awaitable[None]]
