"""Memories that are old enough for upkeep to digest."""

from datetime import UTC, datetime, timedelta

LONG_AGO = (datetime.now(UTC) - timedelta(days=400)).isoformat()
OLD = ["The boiler was serviced by Vaillant.", "The roof has 214 tiles.", "The gate code is 8841."]


def old(*texts):
    return [{"text": text, "occurredAt": LONG_AGO} for text in texts]
