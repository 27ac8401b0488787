"""A short way to give a plain field its description."""

from dataclasses import MISSING
from typing import Any

import strawberry


def about(description: str, default: object = MISSING) -> Any:
    return strawberry.field(description=description, default=default)
