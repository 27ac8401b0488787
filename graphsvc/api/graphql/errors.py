"""Turns an error into what the caller sees: it has a code, and no internal detail or secret."""

import re

from graphql import GraphQLError, TokenKind, ValueNode

from graphsvc.observability.logs import log_internal
from graphsvc.shared.errors import (
    GraphsvcError,
    InvalidInputError,
    LimitExceededError,
    OverloadedError,
    RateLimitError,
)

# graphql-core reports its own limits as plain errors, which only their wording identifies.
_LIMIT_WORDS = re.compile("Parsing aborted|^Validation aborted|introspection depth")
_SECRET_FIELD = re.compile("secret|header", re.IGNORECASE)
_QUOTED_VALUE = re.compile(
    r",? [Ff]ound\b.*|(cannot represent[^:]*):.*|(Unexpected (?:String|BlockString|Name)) .*",
    re.DOTALL,
)


def public_error(error: GraphQLError) -> GraphQLError:
    cause = error.original_error
    if isinstance(cause, GraphsvcError):
        message, extensions = str(cause), extensions_of(cause)
    elif error.path is None and (error.nodes or not cause):
        kind = LimitExceededError if _LIMIT_WORDS.search(error.message) else InvalidInputError
        message, extensions = _field_of_literal(error) + _unquoted(error), {"code": kind.code}
    else:
        id = log_internal(cause or error)
        message, extensions = f"Internal error {id}.", {"code": "INTERNAL", "id": id}
    place = error.nodes, error.source, error.positions, error.path
    return GraphQLError(message, *place, extensions=extensions)


def extensions_of(error: GraphsvcError) -> dict[str, object]:
    """`retryAfter` also says that none of the request ran, so that any request may be resent."""
    was_shed = isinstance(error, RateLimitError | OverloadedError)
    more = {"field": error.field, "retryAfter": error.retry_after if was_shed else None}
    return {"code": error.code} | {name: value for name, value in more.items() if value}


def _unquoted(error: GraphQLError) -> str:
    """The message quotes a bad value whole, which may be or hold a secret."""
    message = error.message[:100_000]
    if _SECRET_FIELD.search(message + (error.source.body if error.source else "")):
        message = _QUOTED_VALUE.sub(r"\1\2.", message)
    return message[:2000]


def _field_of_literal(error: GraphQLError) -> str:
    """An error in a variable names its field, but one in a literal has only a position."""
    node = error.nodes[0] if error.nodes else None
    colon = node.loc.start_token.prev if isinstance(node, ValueNode) and node.loc else None
    return f"{colon.prev.value}: " if colon and colon.kind is TokenKind.COLON and colon.prev else ""
