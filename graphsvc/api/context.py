"""What one request's resolvers share: the service, and loaders that batch nested reads."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

import strawberry
from strawberry.dataloader import DataLoader

from graphsvc.errors import UnavailableError
from graphsvc.service import Service

T = TypeVar("T")


class RequestContext:
    def __init__(self, service: Service | None) -> None:
        self._service = service
        self._loaders: dict[Hashable, DataLoader[str, Any]] = {}

    @property
    def service(self) -> Service:
        if self._service is None:
            raise UnavailableError("The service is still starting. /readyz says when it is ready.")
        return self._service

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


Info = strawberry.Info[RequestContext, None]
