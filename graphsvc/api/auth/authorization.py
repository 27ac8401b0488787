"""Authorization: checks the role and the rule of every field, and charges its cost."""

from collections.abc import Callable
from inspect import isawaitable
from typing import Any, TypeAlias

import strawberry
from graphql import GraphQLResolveInfo
from strawberry.extensions import SchemaExtension
from strawberry.types.base import StrawberryObjectDefinition

from graphsvc.admin.api_keys import Role
from graphsvc.api.auth.access import FieldAccess
from graphsvc.api.auth.rules import RULES, Rule
from graphsvc.api.context import RequestContext
from graphsvc.shared.errors import ForbiddenError, NotFoundError

ResolveInfo: TypeAlias = "GraphQLResolveInfo[RequestContext]"

_NO_CHECKS = Rule()


class Authorization(SchemaExtension):
    def resolve(  # type: ignore[override]
        self, _next: Callable[..., Any], root: Any, info: ResolveInfo, /, **arguments: Any
    ) -> Any:
        context = info.context
        context.budget.check()
        if info.path.prev is None:
            return _resolve_root(_next, root, info, arguments)
        if context.key_scope.ids and _rule_for(info).checks:
            return _resolve_checked(_next, root, info, arguments)
        value = _next(root, info, **arguments)
        context.budget.spend(value)
        return value


def fields_without_rule(schema: strawberry.Schema) -> list[str]:
    """The fields that have a resolver and no rule. Any other is a plain part of its parent."""
    named = schema.config.name_converter.from_field
    return [
        f"{name}.{named(field)}"
        for name, type in schema.schema_converter.type_map.items()
        if isinstance(type.definition, StrawberryObjectDefinition)
        for field in type.definition.fields
        if field.base_resolver and named(field) not in RULES.get(name, {})
    ]


def _rule_for(info: ResolveInfo) -> Rule:
    """Only plain fields and introspection have none, since the schema is not built otherwise."""
    return RULES.get(info.parent_type.name, {}).get(info.field_name, _NO_CHECKS)


async def _resolve_root(
    resolve: Callable[..., Any], root: Any, info: ResolveInfo, arguments: dict[str, Any]
) -> Any:
    context, rule = info.context, _rule_for(info)
    least = rule.role or (Role.WRITER if info.parent_type.name == "Mutation" else Role.READER)
    if context.key.role < least:
        raise ForbiddenError(f"{info.field_name} needs the role {least.name}.")
    async with context.root_fields:
        context.budget.check()
        try:
            return await _resolve_checked(resolve, root, info, arguments)
        except NotFoundError:
            if rule.false_if_absent:
                return False
            raise


async def _resolve_checked(
    resolve: Callable[..., Any], root: Any, info: ResolveInfo, arguments: dict[str, Any]
) -> Any:
    context = info.context
    if context.key_scope.ids:
        for check in _rule_for(info).checks:
            await check(FieldAccess(context, root, arguments))
    value = resolve(root, info, **arguments)
    context.budget.spend(value := await value if isawaitable(value) else value)
    return value
