"""The one door that every field passes: its role, its rules, and its cost."""

from collections.abc import Callable
from inspect import isawaitable
from typing import Any, TypeAlias

import strawberry
from graphql import GraphQLResolveInfo
from strawberry.extensions import SchemaExtension
from strawberry.types.base import StrawberryObjectDefinition

from graphsvc.admin.api_keys import Role
from graphsvc.api.auth.rules import ADMIN_ONLY, RULES, Ask
from graphsvc.api.context import RequestContext
from graphsvc.errors import ForbiddenError, NotFoundError

Place: TypeAlias = "GraphQLResolveInfo[RequestContext]"


class Guard(SchemaExtension):
    def resolve(  # type: ignore[override]
        self, _next: Callable[..., Any], root: Any, info: Place, /, **arguments: Any
    ) -> Any:
        context = info.context
        context.allowance.check()
        if info.path.prev is None:
            return _as_root(_next, root, info, arguments)
        if context.bounds.ids and RULES.get(info.parent_type.name, {}).get(info.field_name):
            return _by_the_rules(_next, root, info, arguments)
        value = _next(root, info, **arguments)
        context.allowance.spend(value)
        return value


def unguarded(schema: strawberry.Schema) -> list[str]:
    """The fields that have a resolver and no rule. Any other is a plain part of its parent."""
    named = schema.config.name_converter.from_field
    return [
        f"{name}.{named(field)}"
        for name, type in schema.schema_converter.type_map.items()
        if isinstance(type.definition, StrawberryObjectDefinition)
        for field in type.definition.fields
        if field.base_resolver and named(field) not in RULES.get(name, {})
    ]


async def _as_root(
    resolve: Callable[..., Any], root: Any, info: Place, arguments: dict[str, Any]
) -> Any:
    context = info.context
    least = Role.WRITER if info.parent_type.name == "Mutation" else Role.READER
    least = Role.ADMIN if info.field_name in ADMIN_ONLY else least
    if context.key.role < least:
        raise ForbiddenError(f"{info.field_name} needs the role {least.name}.")
    async with context.turns:
        context.allowance.check()
        try:
            return await _by_the_rules(resolve, root, info, arguments)
        except NotFoundError:
            if info.field_name.startswith("delete"):
                return False
            raise


async def _by_the_rules(
    resolve: Callable[..., Any], root: Any, info: Place, arguments: dict[str, Any]
) -> Any:
    context = info.context
    if context.bounds.ids and not info.field_name.startswith("__"):
        for rule in RULES[info.parent_type.name][info.field_name]:
            await rule(Ask(context, root, arguments))
    value = resolve(root, info, **arguments)
    context.allowance.spend(value := await value if isawaitable(value) else value)
    return value
