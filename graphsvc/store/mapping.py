"""Converts between Python values and the graph's rows, as the neomodel definitions say.

neomodel's own `inflate` is not used, since it builds a manager for each relation of each node.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, cast

from neomodel import (
    AsyncStructuredNode,
    AsyncStructuredRel,
    DateTimeNeo4jFormatProperty,
    JSONProperty,
)
from neomodel.properties import Property

from graphsvc.store.read_retry import TornRowError
from graphsvc.store.values import native_time

Model = type[AsyncStructuredNode | AsyncStructuredRel]
Definitions = dict[str, tuple[str, Property[Any]]]


def _properties_of(model: Model) -> Definitions:
    """Each property's Python name and definition, by its name in the graph."""
    defined = model.defined_properties(aliases=False, rels=False)
    return {each.get_db_property_name(name): (name, each) for name, each in defined.items()}


# The cast is for mypy, which takes a model class for unhashable.
properties_of = cast(Callable[[Model], Definitions], cache(_properties_of))


def to_row(model: Model, /, **values: Any) -> dict[str, Any]:
    """The properties of a new node. Values that the model does not define are left out."""
    return model.deflate(values, skip_empty=True)


def to_changes(model: Model, /, **values: Any) -> dict[str, Any]:
    """Some properties of a node that exists, for `SET n += ...`. None removes one."""
    found = {}
    for name, value in values.items():
        defined = getattr(model, name)
        found[defined.db_property or name] = None if value is None else defined.deflate(value)
    return found


def complete_row(model: Model, row: Mapping[str, Any]) -> dict[str, Any]:
    """The row with the model's defaults. Raises TornRowError if a required property is missing."""
    return {key: _value(row, key, defined) for key, (_, defined) in properties_of(model).items()}


class Projection:
    """The properties of a model that are read back: the Cypher for them, and their conversion."""

    def __init__(self, model: Model, *, without: Model | None = None) -> None:
        skipped = properties_of(without) if without else {}
        self._properties = [
            (key, name, defined, _converter(defined))
            for key, (name, defined) in properties_of(model).items()
            if key not in skipped
        ]

    def cypher(self, node: str) -> str:
        """Times are sent as microseconds, which the driver decodes twenty times faster."""
        entries = (
            f"{key}: {node}.{key}.epochSeconds * 1000000 + {node}.{key}.microsecond"
            if isinstance(defined, DateTimeNeo4jFormatProperty)
            else f".{key}"
            for key, _, defined, _ in self._properties
        )
        return f"{node} {{{', '.join(entries)}}}"

    def read(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Values by their Python names. Raises TornRowError if a required one is missing."""
        return {
            name: convert(value) if convert else value
            for key, name, defined, convert in self._properties
            if (value := _value(row, key, defined)) is not None
        }


def _value(row: Mapping[str, Any], key: str, defined: Property[Any]) -> Any:
    if (value := row.get(key)) is not None:
        return value
    if defined.required:
        raise TornRowError(f"The row has no {key}.")
    return defined.deflate(defined.default_value()) if defined.has_default else None


def _converter(defined: Property[Any]) -> Callable[[Any], Any] | None:
    if isinstance(defined, DateTimeNeo4jFormatProperty):
        return native_time
    return defined.inflate if isinstance(defined, JSONProperty) else None
