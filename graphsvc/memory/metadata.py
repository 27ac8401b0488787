"""Callers' metadata: stored as JSON text, and filtered through one tag for each top-level key."""

import json
from collections.abc import Mapping
from typing import Any

from graphsvc.memory.hashes import digest
from graphsvc.shared.errors import InvalidInputError, LimitExceededError
from graphsvc.shared.limits import MAX_METADATA_BYTES, MAX_METADATA_DEPTH, check_size

Metadata = Mapping[str, Any]


def check_metadata(value: object, field: str) -> None:
    if value is None:
        return
    if not isinstance(value, Mapping):
        raise InvalidInputError("must be a JSON object.", field)
    check_json(value, MAX_METADATA_BYTES, field)


def check_json(value: object, max_bytes: int, field: str) -> None:
    too_deep = LimitExceededError(f"nests deeper than the limit of {MAX_METADATA_DEPTH}.", field)
    try:
        encoded = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except RecursionError:
        raise too_deep from None
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"is not valid JSON: {error}.", field) from None
    check_size(encoded, max_bytes, "bytes", field)
    level: list[object] = [value]
    for _ in range(MAX_METADATA_DEPTH):
        level = [inner for each in level for inner in _members(each)]
    if any(isinstance(each, Mapping | list) for each in level):
        raise too_deep


def tags(metadata: Metadata | None) -> list[str]:
    return [digest(key, _canonical(value)) for key, value in (metadata or {}).items()]


def _members(value: object) -> list[object]:
    if isinstance(value, Mapping):
        return list(value.values())
    return value if isinstance(value, list) else []


def _canonical(value: object) -> object:
    """JSON has one kind of number, so 1.0 equals 1."""
    if isinstance(value, Mapping):
        return {key: _canonical(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_canonical(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
