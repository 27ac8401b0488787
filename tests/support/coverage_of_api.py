"""Which parts of the schema a client never asks for."""

from graphql import TypeInfo, TypeInfoVisitor, Visitor, build_schema, parse, validate, visit

from tests.support.manual import DOCS

SCHEMA = build_schema((DOCS.parent / "schema/schema.graphql").read_text("utf-8"))
# Each of these repeats what a client gets in another way, mostly from a list of its own.
REDUNDANT = {
    *("Agent.workflows", "Workflow.runs", "Trigger.runs", "Prompt.context", "Delivery.hook"),
    *("Workflow.agent", "PageInfo.hasPreviousPage", "PageInfo.startCursor"),
}


def unused_by(documents):
    """The fields, and the root fields' arguments, that none of the valid documents has."""
    used, types = set(), TypeInfo(SCHEMA)

    class Fields(Visitor):
        def enter_field(self, node, *_):
            used.add(name := f"{types.get_parent_type().name}.{node.name.value}")
            used.update(f"{name}({each.name.value})" for each in node.arguments or ())

    for document in map(parse, documents):
        assert validate(SCHEMA, document) == []
        visit(document, TypeInfoVisitor(types, Fields()))
    return sorted(set(_parts()) - used - REDUNDANT)


def _parts():
    roots = SCHEMA.query_type, SCHEMA.mutation_type, SCHEMA.subscription_type
    for name, type in SCHEMA.type_map.items():
        if hasattr(type, "interfaces") and not (name.startswith("__") or name.endswith("Edge")):
            for field in type.fields.keys() - {"edges"}:
                yield f"{name}.{field}"
                if type in roots:
                    yield from (f"{name}.{field}({each})" for each in type.fields[field].args)
