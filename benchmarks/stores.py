"""Stores that are not chats, and off-topic questions. All model-written and model-labelled."""

from pathlib import Path

from pydantic import BaseModel


class Stores(BaseModel):
    """Each store is a list of (memory, a question that it answers)."""

    stores: dict[str, list[tuple[str, str]]]
    off_topic: list[str]


def read() -> Stores:
    return Stores.model_validate_json(Path(__file__).with_name("stores.json").read_bytes())
