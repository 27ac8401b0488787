"""Parses and validates a GraphQL document, and refuses one that would cost too much to run."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import graphql
from graphql import (
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLSchema,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    VariableNode,
)

from graphsvc.shared import limits
from graphsvc.shared.errors import LimitExceededError

# A longer document is not cached, and is parsed off the event loop.
SHORT_CHARS = 10_000


class Size(NamedTuple):
    """A page's size is its variable's value if it has one that is given, and else `default`."""

    default: object
    variable: str | None = None


@dataclass
class Operation:
    """`pages` has, for each paged list, its size and those of the lists that it is in."""

    node: OperationDefinitionNode
    pages: list[tuple[Size, ...]] = field(default_factory=list)
    roots: list[str] = field(default_factory=list)
    uses_slow_model: bool = False
    aliases: int = 0


class Document:
    def __init__(self, schema: GraphQLSchema, text: str) -> None:
        self._schema = schema
        self._fields = 0
        try:
            self.node = graphql.parse(text, max_tokens=limits.MAX_QUERY_TOKENS)
            parts = self.node.definitions
            self._fragments = {
                each.name.value: each for each in parts if isinstance(each, FragmentDefinitionNode)
            }
            self._operations = [
                Operation(n) for n in parts if isinstance(n, OperationDefinitionNode)
            ]
            for each in self._operations:
                root = schema.get_root_type(each.node.operation)
                self._measure(each, each.node.selection_set, root, 0, (), frozenset())
            self.errors = graphql.validate(schema, self.node, max_errors=20)
        except RecursionError:
            raise _too_deep() from None

    def operation(self, name: str | None) -> Operation | None:
        for each in self._operations:
            if name is None or (each.node.name and each.node.name.value == name):
                return each
        return None

    def check_cost(self, operation: Operation, variables: Mapping[str, Any]) -> None:
        values: dict[str, Any] = {}
        items = 0
        for each in operation.node.variable_definitions or ():
            name = each.variable.name.value
            if name in variables:
                values[name] = variables[name]
            elif each.default_value:
                values[name] = graphql.value_from_ast_untyped(each.default_value)
            for _ in _items(graphql.type_from_ast(self._schema, each.type), values.get(name)):
                if (items := items + 1) > limits.MAX_LIST_ITEMS:
                    message = f"have over {limits.MAX_LIST_ITEMS} list items, which is the limit."
                    raise LimitExceededError(message, "variables")

        def size_of(size: Size) -> int:
            value = values.get(size.variable, size.default) if size.variable else size.default
            # An Int may be sent as 1000.0. Any other value is refused before it is used.
            if isinstance(value, int | float) and value > 0:
                return int(min(value, limits.MAX_PAGE))
            return 0

        cost = sum(prod(map(size_of, sizes)) for sizes in operation.pages)
        if cost > limits.MAX_NESTED_COST:
            raise LimitExceededError(
                f"The nested lists could cost {cost} items, and the limit is "
                f"{limits.MAX_NESTED_COST}. Give them a smaller `first`."
            )

    def _measure(
        self,
        operation: Operation,
        selections: SelectionSetNode,
        parent: object,
        depth: int,
        sizes: tuple[Size, ...],
        within: frozenset[str],
    ) -> None:
        """Count the selections, with fragments expanded. Any name may still be unknown here."""
        for node in selections.selections:
            self._fields += 1
            if self._fields > limits.MAX_QUERY_FIELDS:
                raise LimitExceededError(
                    f"The query has over {limits.MAX_QUERY_FIELDS} fields, which is the limit."
                )
            if isinstance(node, InlineFragmentNode):
                self._measure(operation, node.selection_set, parent, depth, sizes, within)
            elif isinstance(node, FragmentSpreadNode):
                if (name := node.name.value) in self._fragments and name not in within:
                    inner = self._fragments[name].selection_set
                    self._measure(operation, inner, parent, depth, sizes, within | {name})
            elif isinstance(node, FieldNode):
                defined = getattr(parent, "fields", {}).get(node.name.value)
                inside = _count_field(operation, node, defined, depth, sizes)
                if node.selection_set:
                    # Introspection goes deeper, and has a limit of its own.
                    if defined and depth == limits.MAX_QUERY_DEPTH:
                        raise _too_deep()
                    type = defined and graphql.get_named_type(defined.type)
                    self._measure(operation, node.selection_set, type, depth + 1, inside, within)


async def document_of(schema: GraphQLSchema, text: str) -> Document:
    limits.check_size(text, limits.MAX_QUERY_CHARS, "characters", "query")
    if len(text) <= SHORT_CHARS:
        return _cached(schema, text)
    return await asyncio.to_thread(Document, schema, text)


_cached = lru_cache(128)(Document)


def _count_field(
    operation: Operation, node: FieldNode, defined: Any, depth: int, sizes: tuple[Size, ...]
) -> tuple[Size, ...]:
    """Count one field, and return the sizes of the lists that its own fields are in."""
    operation.aliases += bool(node.alias)
    if operation.aliases > limits.MAX_ALIASES:
        raise LimitExceededError(f"The query is over the limit of {limits.MAX_ALIASES} aliases.")
    if not defined:
        return sizes
    given = {each.name.value: each.value for each in node.arguments or ()}
    if depth == 0:
        operation.roots.append(node.name.value)
        operation.uses_slow_model |= node.name.value == "parseSchedule" or "rerank" in given
    for name in defined.args.keys() & {"first", "limit"}:
        default = _default(defined.args[name])
        if isinstance(value := given.get(name), VariableNode):
            size = Size(default, value.name.value)
        else:
            size = Size(graphql.value_from_ast_untyped(value) if value else default)
        operation.pages.append(sizes := (*sizes, size))
    return sizes


def _default(argument: graphql.GraphQLArgument) -> Any:
    return argument.default.value if argument.default else argument.default_value


def _items(type: object, value: object) -> Iterator[object]:
    """The list items that would each be checked in turn. What is inside a JSON value is not."""
    if isinstance(type, graphql.GraphQLNonNull):
        yield from _items(type.of_type, value)
    elif isinstance(type, graphql.GraphQLList):
        for each in value if isinstance(value, list) else [value]:
            yield each
            yield from _items(type.of_type, each)
    elif isinstance(type, graphql.GraphQLInputObjectType) and isinstance(value, dict):
        for name in type.fields.keys() & value.keys():
            yield from _items(type.fields[name].type, value[name])


def _too_deep() -> LimitExceededError:
    return LimitExceededError(f"The query's depth is over the limit of {limits.MAX_QUERY_DEPTH}.")
