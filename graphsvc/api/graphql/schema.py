"""Builds the schema, and executes one operation, whether its result is one reply or a stream."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, nullcontext, suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any

import strawberry
from graphql import GraphQLError, OperationType
from strawberry.extensions import SchemaExtension
from strawberry.schema.config import StrawberryConfig
from strawberry.types import ExecutionResult
from strawberry.types.execution import PreExecutionError

from graphsvc.api.auth.authentication import Caller
from graphsvc.api.auth.authorization import Authorization, fields_without_rule
from graphsvc.api.context import RequestContext
from graphsvc.api.graphql.errors import public_error
from graphsvc.api.graphql.resolvers.roots import Mutation, Query, Subscription
from graphsvc.api.graphql.validation import Operation, document_of
from graphsvc.shared.errors import GraphsvcError, InvalidInputError, LimitExceededError
from graphsvc.shared.limits import is_zero_time

# A write, or a query that may wait for the chat model or a first download, has this much longer.
SLOW_FACTOR = 10


@cache
def build_schema() -> strawberry.Schema:
    date_time = strawberry.scalar(
        name="DateTime",
        description="ISO 8601. With no offset it is in UTC. 0001-01-01T00:00:00 is read as null.",
        serialize=lambda value: value.isoformat(),
        parse_value=_parse_time,
    )
    config = StrawberryConfig(scalar_map={datetime: date_time})
    schema = _Schema(
        Query, Mutation, Subscription, config=config, extensions=[_Prepared, Authorization]
    )
    if missing := fields_without_rule(schema):
        raise TypeError(f"Give these fields a rule in api/auth/rules.py: {', '.join(missing)}")
    return schema


class _Prepared(SchemaExtension):
    """Hands Strawberry the document that has been read and validated already."""

    def on_parse(self) -> Iterator[None]:
        self.execution_context.graphql_document = self.execution_context.context.document
        self.execution_context.validation_rules = ()
        yield


class _InvalidError(Exception):
    def __init__(self, errors: list[GraphQLError]) -> None:
        self.errors = errors


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """A caller's mistake is not logged, and `public_error` logs internal errors."""

    async def execute(  # type: ignore[override]
        self, query: str | None, *, context_value: RequestContext, **options: Any
    ) -> ExecutionResult:
        context, started, roots = context_value, time.perf_counter(), []
        try:
            operation = await self._prepare(query, context, options)
            roots = operation.roots
            result = await self._run(query, context, operation, options)
            result.extensions = context.extensions or None
        except (_InvalidError, GraphQLError, GraphsvcError) as error:
            result = _refused(error)
        context.app.metrics.record_operation(
            roots, _codes(_with_public_errors(result)), time.perf_counter() - started
        )
        return result

    async def stream(  # type: ignore[override]
        self, query: str | None, *, context_value: Caller, **options: Any
    ) -> Any:
        return self._results(query, context_value, options)

    async def _results(
        self, query: str | None, socket: Caller, options: dict[str, Any]
    ) -> AsyncIterator[Any]:
        """A key can be revoked while its socket is open, so each operation and result checks it."""
        admission = socket.app.admission
        try:
            with admission.requests.take():
                context = await socket.admit()
                with admission.slot_for(context.key):
                    operation = await self._prepare(query, context, options)
                    once = None
                    if operation.node.operation is not OperationType.SUBSCRIPTION:
                        once = await self.execute(query, context_value=context, **options)
            if once:
                yield once
                return
            results = await super().stream(query, context_value=context, **options)
            async with aclosing(results):
                async for result in results:
                    await socket.authenticate()
                    context.budget.check()
                    context.budget.spent = 0
                    yield _with_public_errors(result)
        except (_InvalidError, GraphQLError, GraphsvcError) as error:
            yield _with_public_errors(_refused(error))

    async def _prepare(
        self, query: str | None, context: RequestContext, options: dict[str, Any]
    ) -> Operation:
        if not query:
            raise InvalidInputError("is needed.", "query")
        document = await document_of(self._schema, query)
        if document.errors:
            raise _InvalidError(document.errors)
        if not (operation := document.operation(options.get("operation_name"))):
            raise InvalidInputError("names no operation in the query.", "operationName")
        document.check_cost(operation, options.get("variable_values") or {})
        context.document = document.node
        return operation

    async def _run(
        self, query: str | None, context: RequestContext, operation: Operation, options: Any
    ) -> ExecutionResult:
        if operation.node.operation is OperationType.SUBSCRIPTION:
            raise InvalidInputError(
                "A subscription needs a WebSocket, or a POST with `Accept: text/event-stream`."
            )
        writes = operation.node.operation is OperationType.MUTATION
        is_slow = writes or operation.uses_slow_model
        seconds = context.app.settings.query_seconds * (SLOW_FACTOR if is_slow else 1)
        budget, result = context.budget, None
        with (
            context.app.admission.writes.take() if writes else nullcontext(),
            suppress(TimeoutError),
        ):
            async with asyncio.timeout(seconds) as deadline:
                budget.abort = lambda: None if deadline.expired() else deadline.reschedule(0)
                try:
                    result = await super().execute(query, context_value=context, **options)
                finally:
                    budget.abort = None
        try:
            budget.check()
            if result is None:
                raise LimitExceededError(f"The request ran past its time limit of {seconds:g} s.")
        except LimitExceededError as error:
            caveat = " What it wrote before then may have been stored." * writes
            raise LimitExceededError(f"{error}{caveat}") from None
        return result


def _refused(error: Exception) -> ExecutionResult:
    if isinstance(error, _InvalidError):
        return PreExecutionError(None, error.errors)
    if not isinstance(error, GraphQLError):
        error = GraphQLError(str(error), original_error=error)
    return PreExecutionError(None, [error])


def _with_public_errors(result: Any) -> Any:
    if result.errors:
        result.errors = list(map(public_error, result.errors))
    return result


def _codes(result: ExecutionResult) -> list[str]:
    return [(error.extensions or {})["code"] for error in result.errors or ()]


def _parse_time(value: object) -> datetime | None:
    if not isinstance(value, str):
        raise ValueError("Expected an ISO 8601 string, such as 2026-03-01T09:30:00Z.")
    time = datetime.fromisoformat(value.upper())
    if is_zero_time(time):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
