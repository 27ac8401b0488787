"""The stated limits, and the checks that name the field at fault."""

from collections.abc import Sequence, Sized
from datetime import UTC, datetime

from graphsvc.shared.errors import InvalidInputError, LimitExceededError

MAX_ID_BYTES = 1_024
MAX_TEXT_CHARS = 100_000
# A longer message is stored in pieces of this size, since normalising can lengthen one a little.
MAX_PIECE_CHARS = MAX_TEXT_CHARS * 9 // 10
MAX_BATCH = 1_000
MAX_BATCH_CHARS = 1_000_000
MAX_METADATA_BYTES = 65_536
MAX_METADATA_DEPTH = 32
MAX_PAGE = 1_000
MAX_HITS = 500
MAX_BLOCK_ITEMS = 100
PROFILE_CHARS = 1_800
MAX_KNOWN_KEYS = 5_000
MAX_BODY_BYTES = 16 * 2**20
MAX_BODY_SECONDS = 60
MAX_BYTES_IN_FLIGHT = 4 * MAX_BODY_BYTES
MAX_MESSAGE_BYTES = 2**20
MAX_SOCKETS = 1_000
RATE_BURST_SECONDS = 5
MAX_LIST_ITEMS = 50_000
MAX_NESTED_COST = 5_000_000
MAX_VALUES = 250_000
VALUES_PER_LOAD = 15
CHARS_PER_VALUE = 200
MAX_QUERY_CHARS = 8 * 2**20
MAX_QUERY_FIELDS = 10_000
MAX_QUERY_DEPTH = 12
MAX_QUERY_TOKENS = 100_000
MAX_ALIASES = 100
MAX_INT = 2**31 - 1
MAX_JSON_BYTES = 2**20
MAX_URL_BYTES = 8_192
MAX_STEPS = 200
MAX_HOOKS = 100
MAX_RUN_ENTRIES = 10_000
MAX_RUN_TAGS = 1_000
MAX_LOOP_ENTRIES = 1_000
MAX_LOOP_OUTPUT_BYTES = 8 * 2**20
MAX_LEASE_SECONDS = 86_400
MAX_WAIT_SECONDS = 366 * 86_400
MAX_STEP_ATTEMPTS = 25
MAX_GAP_SECONDS = 86_400
MAX_CONDITION_CHARS = 1_000
MAX_HEADERS = 50
MAX_HEADER_BYTES = 8_192
MAX_USER_TRIGGERS = 100
MIN_USER_GAP_SECONDS = 60
# Runs that are PENDING: of a trigger that a user made, of a schedule, and of any other trigger.
MAX_USER_BACKLOG = 10
MAX_SCHEDULE_BACKLOG = 100
MAX_TRIGGER_BACKLOG = 10_000
MAX_USER_QUEUED_RUNS = 1_000
MAX_SUBSCRIBERS = 1_000
MAX_SCHEDULE_CHARS = 1_000
MAX_LISTENERS = 1_000
MAX_CHAIN_DEPTH = 10
MAX_CHAIN_RUNS = 1_000


def check_id(value: str | None, field: str) -> None:
    """For ids and other short labels, which go into indexes that count bytes."""
    if value is not None and (size := len(_checked_bytes(value, field))) > MAX_ID_BYTES:
        raise InvalidInputError(f"is {size} bytes long, and the limit is {MAX_ID_BYTES}.", field)


def check_ids(values: Sequence[str], field: str) -> None:
    check_size(values, MAX_BATCH, "items", field)
    for index, value in enumerate(values):
        check_id(value, f"{field}[{index}]")


def check_text(value: str | None, field: str, *, may_be_empty: bool = False) -> None:
    if value is None or (may_be_empty and not value.strip()):
        return
    check_size(value, MAX_TEXT_CHARS, "characters", field)
    _checked_bytes(value, field)


def check_size(value: Sized, limit: int, unit: str, field: str) -> None:
    if len(value) > limit:
        raise LimitExceededError(f"has {len(value)} {unit}, and the limit is {limit}.", field)


def check_range(value: float, least: int, most: int, field: str) -> None:
    if value < least:
        raise InvalidInputError(f"must be at least {least}.", field)
    if value > most:
        raise LimitExceededError(f"is {value}, and the limit is {most}.", field)


def is_zero_time(value: datetime) -> bool:
    """Go and .NET send the start of the year 1 for a time that was never set."""
    return value.toordinal() == 1 and value.time() == datetime.min.time()


def checked_time(value: datetime | None, field: str) -> datetime | None:
    """The time with an offset: its own, or else UTC."""
    if value is None or is_zero_time(value):
        return None
    aware = value if value.tzinfo else value.replace(tzinfo=UTC)
    if not datetime(1, 1, 2, tzinfo=UTC) <= aware < datetime.max.replace(tzinfo=UTC):
        raise InvalidInputError("must lie between 0001-01-02 and 9999-12-31 in UTC.", field)
    # The driver moves a time before 1970 by a whole second if it has a fraction of one.
    return aware if aware.timestamp() >= 0 else aware.replace(microsecond=0)


def in_utc(value: datetime | None, field: str) -> datetime | None:
    time = checked_time(value, field)
    return time and time.astimezone(UTC)


def _checked_bytes(value: str, field: str) -> bytes:
    if not value.strip():
        raise InvalidInputError("must not be empty.", field)
    try:
        return value.encode()
    except UnicodeEncodeError:
        raise InvalidInputError("is not valid Unicode: it has a lone surrogate.", field) from None
