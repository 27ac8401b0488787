"""What one request's resolvers share: its key, readers within the key's bounds, and loaders."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import strawberry
from graphql import DocumentNode
from strawberry.dataloader import DataLoader

from graphsvc.admin.api_keys import ApiKey, Keys
from graphsvc.api.admission import Gate
from graphsvc.cost_budget import AT_ONCE, Allowance
from graphsvc.errors import ForbiddenError, NotFoundError, StartingError
from graphsvc.limits import check_id
from graphsvc.memory.key_scope import Bounds
from graphsvc.memory.repository import Catalog
from graphsvc.service import Service
from graphsvc.workflows.repository import Register
from graphsvc.workflows.runs.service import Runs

T = TypeVar("T")
Lookup = Callable[..., Awaitable[Sequence[list[T]]]]


class RequestContext:
    """`authorization` is the header. Strawberry fills in a socket's `connection_params`.

    Only a context that `admitted` gave has a key, and no field is resolved without one.
    """

    key: ApiKey
    bounds: Bounds
    document: DocumentNode

    def __init__(self, service: Service | None, gate: Gate, authorization: str) -> None:
        self._service = service
        self.gate = gate
        self.authorization = authorization
        self.connection_params: dict[str, object] = {}
        self.allowance = Allowance()
        self.turns = asyncio.Semaphore(AT_ONCE)
        self._loaders: dict[Hashable, DataLoader[str, Any]] = {}

    async def admitted(self) -> "RequestContext":
        """A fresh one, for one operation."""
        context = RequestContext(self._service, self.gate, self.authorization)
        context.key = await self.gate.admit(self._service, self.authorization)
        context.bounds = context.key.bounds
        return context

    @property
    def service(self) -> Service:
        if self._service is None:
            raise StartingError
        return self._service

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.service.database.metered(self.allowance), self.bounds)

    @cached_property
    def register(self) -> Register:
        return Register(self.service.database.metered(self.allowance), self.bounds)

    @property
    def keys(self) -> Keys:
        return Keys(self.service.database, self.key)

    @property
    def runs(self) -> Runs:
        return self.service.engine.runs

    async def load(
        self, batch: Callable[..., Awaitable[Sequence[T]]], id: str, *arguments: Hashable
    ) -> T:
        """Call `batch(*arguments, ids)` once for all the ids that siblings ask for."""
        key = batch, arguments
        if key not in self._loaders:
            # Uncached, since a later mutation in the same request can change any answer.
            self._loaders[key] = DataLoader(partial(batch, *arguments), cache=False)
        result: T = await self._loaders[key].load(id)
        return result

    async def find(self, batch: Lookup[T], id: str, field: str = "id") -> T | None:
        check_id(id, field)
        return next(iter(await self.load(batch, id)), None)

    async def one(self, batch: Lookup[T], id: str) -> T:
        """For an id that another node holds."""
        for found in await self.load(batch, id):
            return found
        if self.bounds.ids:
            raise ForbiddenError("That is outside this key's scope.")
        raise NotFoundError(f"{id} has been deleted.")


Info = strawberry.Info[RequestContext, None]
