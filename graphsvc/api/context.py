"""What one request's resolvers share: the service, and loaders that batch nested reads."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

import strawberry
from strawberry.dataloader import DataLoader

from graphsvc.errors import NotFoundError, UnavailableError
from graphsvc.limits import check_id
from graphsvc.service import Service
from graphsvc.workflows.register import Register
from graphsvc.workflows.runs import Runs

T = TypeVar("T")
Lookup = Callable[..., Awaitable[Sequence[list[T]]]]


class RequestContext:
    """`authorization` is the header. Strawberry fills in a socket's `connection_params`."""

    def __init__(self, service: Service | None, authorization: str = "") -> None:
        self._service = service
        self.authorization = authorization
        self.connection_params: dict[str, object] = {}
        self._loaders: dict[Hashable, DataLoader[str, Any]] = {}

    @property
    def service(self) -> Service:
        if self._service is None:
            raise UnavailableError("The service is still starting. /readyz says when it is ready.")
        return self._service

    @property
    def register(self) -> Register:
        return self.service.engine.register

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
        raise NotFoundError(f"{id} has been deleted.")


Info = strawberry.Info[RequestContext, None]
