"""The schema, with its guards, and a code on every error."""

import logging
from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import uuid4

import strawberry
from graphql import GraphQLError, TokenKind, ValueNode
from strawberry.extensions import (
    AddValidationRules,
    MaxAliasesLimiter,
    MaxTokensLimiter,
    ParserCache,
    QueryDepthLimiter,
    ValidationCache,
)
from strawberry.schema.config import StrawberryConfig
from strawberry.types import ExecutionResult
from strawberry.types.execution import PreExecutionError

from graphsvc import limits
from graphsvc.api.mutations import Mutation
from graphsvc.api.queries import Query
from graphsvc.api.workflow_queries import Subscription
from graphsvc.errors import GraphsvcError, InvalidInputError, LimitExceededError

log = logging.getLogger(__name__)

# The limiters report through plain GraphQL errors, which only their words tell from the rest.
_LIMIT_WORDS = ("maximum operation depth", "aliases found", "Parsing aborted", "maximum recursion")


@cache
def build_schema() -> strawberry.Schema:
    # Built once: new rule classes on each request would defeat the validation cache.
    rules = [
        *QueryDepthLimiter(limits.MAX_QUERY_DEPTH).validation_rules,
        *MaxAliasesLimiter(limits.MAX_ALIASES).validation_rules,
    ]
    date_time = strawberry.scalar(
        name="DateTime",
        description="ISO 8601. A time with no offset is read as UTC.",
        serialize=lambda value: value.isoformat(),
        parse_value=_parse_time,
    )
    return _QuietSchema(
        Query,
        Mutation,
        Subscription,
        config=StrawberryConfig(scalar_map={datetime: date_time}),
        extensions=[
            lambda: MaxTokensLimiter(limits.MAX_QUERY_TOKENS),
            ParserCache,
            lambda: AddValidationRules(rules),
            ValidationCache,
        ],
    )


class _QuietSchema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """A caller's mistake is not for the log, and `formatted` logs our own."""

    async def stream(self, *arguments: Any, **options: Any) -> Any:
        """Strawberry sends a socket its errors as they are, so they are put right here."""
        results = await super().stream(*arguments, **options)

        async def shown() -> AsyncIterator[Any]:
            try:
                async with aclosing(results):
                    async for result in results:
                        if isinstance(result, ExecutionResult) and result.errors:
                            result.errors = list(map(_as_shown, result.errors))
                        yield result
            except (GraphQLError, RecursionError) as error:
                # The parser's cache raises these outside Strawberry's own handling.
                yield PreExecutionError(None, [_as_shown(GraphQLError(str(error)))])

        return shown()


def _as_shown(error: GraphQLError) -> GraphQLError:
    shown = formatted(error)
    return GraphQLError(
        shown["message"], error.nodes, path=error.path, extensions=shown["extensions"]
    )


def formatted(error: GraphQLError) -> dict[str, Any]:
    """The error as a caller sees it. Of an internal one, that is only an id to find in the log."""
    cause = error.original_error
    shown = dict(error.formatted)
    if error.path is None:
        limited = any(words in error.message for words in _LIMIT_WORDS)
        kind = LimitExceededError if limited else InvalidInputError
        message = _field_of_literal(error) + error.message[:2000]
        return shown | {"message": message, "extensions": {"code": kind.code}}
    if isinstance(cause, GraphsvcError):
        field = {"field": cause.field} if cause.field else {}
        return shown | {"extensions": {"code": cause.code} | field}
    id = uuid4().hex
    log.error("Internal error %s", id, exc_info=cause or error)
    return shown | {
        "message": f"Internal error {id}.",
        "extensions": {"code": "INTERNAL", "id": id},
    }


def _field_of_literal(error: GraphQLError) -> str:
    """An error in a variable names its field, but one in a literal gives only its place."""
    node = error.nodes[0] if error.nodes else None
    colon = node.loc.start_token.prev if isinstance(node, ValueNode) and node.loc else None
    return f"{colon.prev.value}: " if colon and colon.kind is TokenKind.COLON and colon.prev else ""


def _parse_time(value: object) -> datetime:
    if not isinstance(value, str):
        raise ValueError("Expected an ISO 8601 string, such as 2026-03-01T09:30:00Z.")
    time = datetime.fromisoformat(value.upper())
    return time if time.tzinfo else time.replace(tzinfo=UTC)
