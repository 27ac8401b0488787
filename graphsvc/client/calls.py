"""One call, from its arguments to its value, with the sending left to a client."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from functools import cache, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel

from graphsvc.client.inputs import Scope, as_json
from graphsvc.client.replies import Page, selection
from graphsvc.shared.errors import InvalidInputError

P = ParamSpec("P")
T = TypeVar("T")

# An argument's GraphQL type, and its value.
Argument = tuple[str, Any]


@dataclass(frozen=True)
class Call(Generic[T]):
    """One that `is_idempotent` may be sent again without knowing whether it ran."""

    query: str
    variables: dict[str, Any]
    convert: Callable[[Any], T]
    is_idempotent: bool = False

    def body(self) -> str:
        try:
            return json.dumps({"query": self.query, "variables": self.variables}, default=as_json)
        except (TypeError, ValueError) as error:
            raise InvalidInputError(f"The arguments cannot be sent: {error}.") from None

    def idempotent(self, is_so: bool = True) -> Self:
        return replace(self, is_idempotent=is_so)

    def selecting(self, name: str, written: str) -> Self:
        """With a nested field written otherwise, as to give it arguments."""
        return replace(self, query=self.query.replace(f" {name} ", f" {written} "))


def field(head: str, returns: Any, /, **arguments: Argument) -> Call[Any]:
    """`head` is such as "query context"."""
    kind, name = head.split()
    declared = ", ".join(f"${each}: {type}" for each, (type, _) in arguments.items())
    passed = ", ".join(f"{each}: ${each}" for each in arguments)
    opening = f"{kind}({declared}) {{ {name}({passed})" if arguments else f"{kind} {{ {name}"
    return Call(
        f"{opening} {selection(returns)} }}",
        {each: value for each, (_, value) in arguments.items()},
        lambda data: _adapter(returns).validate_python(data[name]),
        is_idempotent=kind != "mutation",
    )


def page(
    name: str, node: Any, first: int, after: str | None, count: bool, /, **arguments: Argument
) -> Call[Page[Any]]:
    """Counting reads the whole list, so it is asked for only with `count`."""
    paging = {"first": ("Int!", first), "after": ("String", after)}
    call = field(f"query {name}", Page[node], **arguments, **paging)
    return call if count else call.selecting("totalCount", "")


class Scoped:
    scope: Scope

    @property
    def _scope(self) -> Argument:
        return "ScopeInput!", {to_camel(name): id for name, id in self.scope.items()}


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
