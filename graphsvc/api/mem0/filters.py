"""From mem0's nested filters to a list of alternatives, each a list of conditions."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain, islice, product
from typing import Any

from graphsvc.api.mem0.inputs import NotSupportedError
from graphsvc.memory.matching import Clause, Condition
from graphsvc.memory.metadata import check_json, tags
from graphsvc.shared.errors import InvalidInputError, LimitExceededError
from graphsvc.shared.limits import MAX_BATCH, MAX_METADATA_BYTES, check_id, check_size

MAX_CLAUSES = 64
# mem0's app is our workflow.
ID_NAMES = {"user_id": "userId", "agent_id": "agentId", "app_id": "workflowId", "run_id": "runId"}

_TIMES = {"created_at": "occurredAt", "timestamp": "occurredAt", "updated_at": "updatedAt"}
_NEGATIONS = {"ne": "eq", "nin": "in"}


def clauses_of(filters: list[dict[str, Any]]) -> list[Clause]:
    """All of these must hold. Each alternative must say whose memories it is about."""
    check_json(filters, MAX_METADATA_BYTES, "filters")
    clauses = _all_of([_clauses(each, False) for each in filters])
    for clause in clauses:
        if not any(each.field in ID_NAMES.values() and not each.is_negated for each in clause):
            raise InvalidInputError(f"must name one of {', '.join(ID_NAMES)}.", "filters")
    return clauses


def _clauses(given: object, is_negated: bool) -> list[Clause]:
    if not (isinstance(given, dict) and given):
        raise InvalidInputError('must be objects, such as {"user_id": "ada"}.', "filters")
    parts = []
    for name, value in given.items():
        if name in ("AND", "OR", "NOT"):
            # NOT is true where none of its parts is.
            inverts = is_negated != (name == "NOT")
            inner = [_clauses(e, inverts) for e in (value if isinstance(value, list) else [value])]
            parts.append((_all_of if (name == "OR") == is_negated else _any_of)(inner))
        else:
            conditions = _conditions(name, value)
            parts += [[[replace(e, is_negated=e.is_negated != is_negated)]] for e in conditions]
    return (_any_of if is_negated else _all_of)(parts)


def _all_of(parts: list[list[Clause]]) -> list[Clause]:
    return _limited(list(chain(*each)) for each in product(*parts))


def _any_of(parts: list[list[Clause]]) -> list[Clause]:
    return _limited(chain(*parts))


def _limited(clauses: Iterable[Clause]) -> list[Clause]:
    if len(found := list(islice(clauses, MAX_CLAUSES + 1))) > MAX_CLAUSES:
        raise LimitExceededError(f"have over {MAX_CLAUSES} alternatives. Use `in`.", "filters")
    return found


def _conditions(name: str, value: object) -> Iterator[Condition]:
    if name.startswith("metadata."):
        name, value = "metadata", {name.partition(".")[2]: value}
    if name == "metadata" and isinstance(value, dict) and value:
        for key, wanted in value.items():
            for operator, operand, is_negated in _tests(wanted):
                if operator not in ("eq", "in"):
                    raise NotSupportedError(f"The operator {operator} on metadata")
                values = _listed(operand, name) if operator == "in" else [operand]
                yield Condition("tags", "has", [tags({key: e})[0] for e in values], is_negated)
        return
    if name == "memory_ids" and isinstance(value, list):
        value = {"in": value}
    for operator, operand, is_negated in _tests(value):
        yield replace(_condition(name, operator, operand), is_negated=is_negated)


def _condition(name: str, operator: str, operand: Any) -> Condition:
    if field := (ID_NAMES | {"memory_ids": "id"}).get(name):
        if (operator, operand) == ("eq", "*"):
            return Condition(field, "present")
        if operator in ("eq", "in"):
            ids = _listed(operand, name) if operator == "in" else [operand]
            return Condition(field, "in", [_text(each, name) for each in ids])
    elif name == "keywords":
        if operator in ("eq", "contains", "icontains"):
            how = "icontains" if operator == "eq" else operator
            return Condition("text", how, _text(operand, name))
    elif name in _TIMES:
        start, end = _period(operand, name)
        ranges = {"eq": (start, end), "gte": (start, None), "gt": (end, None)}
        ranges |= {"lt": (None, start), "lte": (None, end)}  # type: ignore[dict-item]
        if operator in ranges:
            return Condition(_TIMES[name], "within", list(ranges[operator]))
    else:
        raise NotSupportedError(f"The filter {name}")
    raise NotSupportedError(f"The operator {operator} on {name}")


def _tests(value: object) -> Iterator[tuple[str, Any, bool]]:
    """Each operator with its operand, and whether it is negated. A plain value is `eq`."""
    for operator, operand in (
        value if isinstance(value, dict) and value else {"eq": value}
    ).items():
        yield _NEGATIONS.get(operator, operator), operand, operator in _NEGATIONS


def _listed(operand: object, name: str) -> list[Any]:
    if not isinstance(operand, list):
        raise InvalidInputError("takes a list for `in`.", f"filters.{name}")
    check_size(operand, MAX_BATCH, "items", f"filters.{name}")
    return operand


def _text(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InvalidInputError("must be a string.", f"filters.{name}")
    check_id(str(value), f"filters.{name}")
    return str(value)


def _period(value: object, name: str) -> tuple[datetime, datetime]:
    """A date alone stands for its whole day in UTC."""
    try:
        if isinstance(value, int | float):
            start = datetime.fromtimestamp(value, UTC)
        else:
            start = datetime.fromisoformat(str(value))
        start = start.replace(tzinfo=start.tzinfo or UTC).astimezone(UTC)
        is_day = isinstance(value, str) and len(value) <= len("2026-01-01")
        return start, start + (timedelta(days=1) if is_day else timedelta(microseconds=1))
    except (ValueError, OverflowError, OSError):
        raise InvalidInputError("must be an ISO 8601 or Unix time.", f"filters.{name}") from None
