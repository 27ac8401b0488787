"""Helpers for declaring fields, reading optional arguments, and copying records into types."""

from collections.abc import Iterable
from dataclasses import MISSING
from typing import Any, TypeVar

import strawberry
from strawberry import UNSET
from strawberry.types.nodes import SelectedField, Selection

T = TypeVar("T")


def about(description: str, default: object = MISSING) -> Any:
    """A plain field with its description."""
    return strawberry.field(description=description, default=default)


def given(argument: T | None) -> T | None:
    """An optional argument, with an absent one as None."""
    return None if argument is strawberry.UNSET else argument


def given_fields(value: object) -> dict[str, Any]:
    """The fields of an input that the caller gave."""
    fields = vars(value) if value else {}
    return {name: each for name, each in fields.items() if each is not UNSET}


def selects(selections: Iterable[Selection], name: str) -> bool:
    """Whether a field of this name is selected at any depth, in a fragment or not."""
    return any(
        (isinstance(each, SelectedField) and each.name == name) or selects(each.selections, name)
        for each in selections
    )
