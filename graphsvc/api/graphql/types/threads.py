"""The types of threads and of Safe Wipe."""

from datetime import datetime

import strawberry

from graphsvc.api.graphql.fields import about
from graphsvc.api.graphql.types.memory import Memory
from graphsvc.api.graphql.types.scopes import Scope
from graphsvc.api.graphql.types.usage import Usage
from graphsvc.memory import records
from graphsvc.memory.lifecycle import safe_wipe

Summarizer = safe_wipe.Summarizer
strawberry.enum(Summarizer, description="EXTRACTIVE where no chat model is set, or it failed.")


@strawberry.type(
    description="A thread's live turns, oldest first, and an estimate of their tokens."
)
class Thread:
    summary: Memory | None = about("Null until the thread is summarised.")
    messages: list[Memory] = about("The turns since the summary, oldest first.")
    tokens: int = about("Of the summary and the messages, at four bytes a token.")

    @classmethod
    def of(cls, record: records.Thread) -> "Thread":
        summary = Memory.of(record.summary) if record.summary else None
        messages = list(map(Memory.of, record.messages))
        return cls(summary=summary, messages=messages, tokens=record.tokens)


@strawberry.type(description="A thread, in a list of them.")
class ThreadInfo:
    scope: Scope = about("The ids to read it with.")
    turn_count: int = about("Its turns, including those that have been summarised.")
    last_turn_at: datetime | None = about("When its latest turn occurred.")

    @classmethod
    def of(cls, record: records.ThreadInfo) -> "ThreadInfo":
        scope = Scope(**record.scope.ids)
        return cls(scope=scope, turn_count=record.turn_count, last_turn_at=record.last_turn_at)


@strawberry.type(description="What Safe Wipe did. marker and summary are null unless it wiped.")
class Wipe:
    wiped: bool = about("Whether any turns were summarised.")
    marker: str | None = about("The line to show the model before the summary.")
    threshold: float = about("The share of the window above which it acts.")
    summary: Memory | None = about("At most 200 words, for all turns but the live ones.")
    summarized_by: Summarizer | None = about("What wrote the summary.")
    thread: Thread = about("As it is now.")
    usage: Usage = about("What the chat model spent on the summary.")

    @classmethod
    def of(cls, record: safe_wipe.Wipe) -> "Wipe":
        wiped, thread = record.summarized_by is not None, Thread.of(record.thread)
        return cls(
            wiped=wiped,
            marker=safe_wipe.MARKER if wiped else None,
            threshold=record.threshold,
            summary=thread.summary if wiped else None,
            summarized_by=record.summarized_by,
            thread=thread,
            usage=Usage.of(record.usage),
        )
