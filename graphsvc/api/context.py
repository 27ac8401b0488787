"""What all requests share, and what the resolvers of one operation share."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

import strawberry
from graphql import DocumentNode
from propcache import cached_property
from strawberry.dataloader import DataLoader

from graphsvc.admin.api_keys import ApiKey, ApiKeyRepository
from graphsvc.api.admission import AdmissionControl
from graphsvc.api.metrics import Metrics
from graphsvc.application.service import Service
from graphsvc.memory.repository import MemoryRepository
from graphsvc.runtime.cost_budget import MAX_CONCURRENT_READS, CostBudget
from graphsvc.settings import Settings
from graphsvc.shared.errors import ForbiddenError, NotFoundError, StartingError
from graphsvc.shared.limits import check_id
from graphsvc.workflows.repository import WorkflowRepository

T = TypeVar("T")
Lookup = Callable[..., Awaitable[Sequence[list[T]]]]


class AppState:
    """The API listens before the service has started, so at first it has none."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.admission = AdmissionControl(settings)
        self.metrics = Metrics()
        self.admission.requests.on_change = self.metrics.in_flight.set
        self.admission.sockets.on_change = self.metrics.sockets.set
        self._service: Service | None = None

    def attach(self, service: Service) -> None:
        self._service = service
        service.runs.listen(self.metrics.record_transition)
        service.consolidator.listen(self.metrics.record_consolidation)

    @property
    def has_started(self) -> bool:
        return self._service is not None

    @property
    def service(self) -> Service:
        if self._service is None:
            raise StartingError
        return self._service


class RequestContext:
    """One operation's key, its cost budget, its data loaders, and repositories for that key."""

    document: DocumentNode

    def __init__(self, app: AppState, key: ApiKey, on_subscribed: Callable[[], None]) -> None:
        self.app = app
        self.on_subscribed = on_subscribed
        self.key = key
        self.key_scope = key.key_scope
        self.run_scope = key.key_scope.for_runs
        self.budget = CostBudget()
        # What resolvers add to the reply, beside its data.
        self.extensions: dict[str, Any] = {}
        self.root_fields = asyncio.Semaphore(MAX_CONCURRENT_READS)
        self._loaders: dict[Hashable, DataLoader[str, Any]] = {}

    @property
    def service(self) -> Service:
        return self.app.service

    @cached_property
    def memories(self) -> MemoryRepository:
        return self.service.memories.for_request(self.key_scope, self.budget)

    @cached_property
    def workflows(self) -> WorkflowRepository:
        return self.service.workflows.for_request(self.run_scope, self.budget)

    @property
    def api_keys(self) -> ApiKeyRepository:
        return self.service.api_keys.managed_by(self.key)

    def warn(self, warnings: Sequence[str]) -> None:
        if warnings:
            self.extensions.setdefault("warnings", []).extend(warnings)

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
        """Load what another node refers to, which is an error if it cannot be read."""
        for found in await self.load(batch, id):
            return found
        if self.key_scope.ids:
            raise ForbiddenError("That is outside this key's scope.")
        raise NotFoundError(f"{id} has been deleted.")


Info = strawberry.Info[RequestContext, None]
