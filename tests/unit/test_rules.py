"""The authorization rules, against the schema."""

import graphql
import strawberry

from graphsvc.api.auth.authorization import fields_without_rule
from graphsvc.api.auth.rules import RULES
from graphsvc.api.graphql.schema import build_schema

SCHEMA = graphql.build_schema(build_schema().as_str())


def test_a_new_field_cannot_be_left_without_a_rule():
    @strawberry.type
    class Query:
        @strawberry.field
        def everything(self) -> str:
            return "all"

    assert fields_without_rule(strawberry.Schema(Query)) == ["Query.everything"]
    assert fields_without_rule(build_schema()) == []
    assert all(RULES[name].keys() <= SCHEMA.type_map[name].fields.keys() for name in RULES)
