"""One call, from its arguments to its value or error, with the sending left to a client."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

import httpx
from pydantic import TypeAdapter

from graphsvc.client.inputs import as_json
from graphsvc.client.replies import selection
from graphsvc.errors import GraphsvcError, InvalidInputError, UnavailableError

P = ParamSpec("P")
T = TypeVar("T")

_ERRORS = {each.code: each for each in GraphsvcError.__subclasses__() if "code" in vars(each)}


@dataclass(frozen=True)
class Call(Generic[T]):
    query: str
    variables: dict[str, Any]
    convert: Callable[[Any], T]

    def body(self) -> str:
        try:
            return json.dumps({"query": self.query, "variables": self.variables}, default=as_json)
        except (TypeError, ValueError) as error:
            raise InvalidInputError(f"The arguments cannot be sent: {error}.") from None

    def result(self, response: httpx.Response) -> T:
        try:
            reply = response.json()
            errors = reply.get("errors")
            details = errors[0]["extensions"] if errors else reply["data"]
        except (ValueError, AttributeError, LookupError, TypeError):
            where = response.url.copy_with(userinfo=b"")
            raise UnavailableError(
                f"{where} answered HTTP {response.status_code}, and not as graphsvc does."
            ) from None
        if errors:
            field = details.get("field")
            reason = errors[0]["message"].removeprefix(f"{field}: ")
            raise _ERRORS.get(details.get("code"), GraphsvcError)(reason, field)
        return self.convert(details)


def field(head: str, returns: Any, /, **arguments: tuple[str, Any]) -> Call[Any]:
    """`head` is such as "query context". Each argument is its GraphQL type and its value."""
    kind, name = head.split()
    declared = ", ".join(f"${each}: {type}" for each, (type, _) in arguments.items())
    passed = ", ".join(f"{each}: ${each}" for each in arguments)
    opening = f"{kind}({declared}) {{ {name}({passed})" if arguments else f"{kind} {{ {name}"
    return Call(
        f"{opening} {selection(returns)} }}",
        {each: value for each, (_, value) in arguments.items()},
        lambda data: _adapter(returns).validate_python(data[name]),
    )


class SyncSender(ABC):
    """On this, an operation returns its value."""

    @abstractmethod
    def _send(self, call: Call[T]) -> T: ...


class AsyncSender(ABC):
    """On this, an operation returns a coroutine."""

    @abstractmethod
    async def _send(self, call: Call[T]) -> T: ...


class operation(Generic[P, T]):  # noqa: N801
    """Makes one description of a call into a method of both clients."""

    def __init__(self, describe: Callable[Concatenate[Any, P], Call[T]]) -> None:
        self._describe = describe
        self.__doc__ = describe.__doc__

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: SyncSender, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: AsyncSender, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self
        describe = self._describe.__get__(client)
        return wraps(describe)(lambda *given, **named: client._send(describe(*given, **named)))


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
