"""What the hook does for each event: what it records, and what it gives the agent."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from graphsvc.coding_agents.connection import Connection
from graphsvc.coding_agents.conversation import Conversation
from graphsvc.coding_agents.outbox import Outbox
from graphsvc.coding_agents.state import Json, State
from graphsvc.shared.limits import MAX_PIECE_CHARS

DEADLINE_SECONDS = 1.5
MAX_KNOWN = 1_000
# The service reads no more of a message than this much at each end.
ASKED_CHARS = 2_000

_PROFILE = "query($s: ScopeInput!) { block: profileBlock(scope: $s) { text items { key } } }"
_CONTEXT = """query($s: ScopeInput!, $q: String!, $k: [String!]) {
  block: context(scope: $s, query: $q, known: $k) { text items { key } } }"""


class EventHandler:
    """For one event. `error` says what went wrong with its last call, if anything did."""

    def __init__(self, event: Json, state: State) -> None:
        self._event, self._state, self._service = event, state, Connection()
        self.outbox = Outbox(state, self._service)
        seconds = float(os.environ.get("GRAPHSVC_HOOK_SECONDS") or DEADLINE_SECONDS)
        self._deadline = time.monotonic() + seconds
        self._file = state.session_file(event["session_id"])
        saved = state.read(self._file)
        self._conversation = Conversation()
        vars(self._conversation).update(saved.get("conversation", {}))
        # What the agent's prompt holds: the repository whose profile it has, and keys for `known`.
        self._profiled: str | None = saved.get("profiled")
        self._known: list[str] = saved.get("known", [])
        self.error: str | None = None

    def handle(self) -> str:
        """The text to add to the agent's prompt. What was said is left in the outbox."""
        event, name = self._event, self._event["hook_event_name"]
        if name != "Stop" or not self._conversation.repository:
            self._conversation.enter(event["cwd"])
        if name == "Stop":
            self._add("assistant", event.get("last_assistant_message") or "")
        elif name == "SessionStart":
            if event.get("source") != "resume":
                self._profiled, self._known = None, []
            self._state.delete_old_sessions()
            self._save()
            # What is waiting may belong in the profile.
            self.attempt(self.outbox.send, self._seconds_left / 2)
            return self._recall("")
        elif event.get("source", "user") in ("user", "sdk"):
            return self._recall(words) if (words := self._add("user", event["prompt"])) else ""
        return ""

    def attempt(self, work: Callable[[], None], seconds: float | None = None) -> None:
        """On a daemon thread, which is left to itself after so long, or else at the deadline."""
        from threading import Thread

        def noting_errors() -> None:
            try:
                work()
            except Exception as error:  # whatever it is, the turn goes on
                self.error = str(error)

        (thread := Thread(target=noting_errors, daemon=True)).start()
        thread.join(self._seconds_left if seconds is None else seconds)
        if thread.is_alive():
            self.error = "graphsvc did not answer in time."

    @property
    def _seconds_left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def _add(self, role: str, message: str) -> str:
        """Gives the words that may be stored."""
        words = self._conversation.words_of(role, message)
        turn_id = self._event.get("prompt_id") or self._event.get("turn_id")
        id = self._conversation.id_for(role, words, turn_id) if words else ""
        scope, now = self._scope, datetime.now().astimezone()
        for number, start in enumerate(range(0, len(words), MAX_PIECE_CHARS), 1):
            self._known.append(piece_id := id + f"/{number}" * (number > 1))
            turn = {"text": words[start : start + MAX_PIECE_CHARS], "role": role}
            self.outbox.add(scope, turn | {"externalId": piece_id, "occurredAt": now.isoformat()})
        self._save()
        return words

    def _recall(self, words: str) -> str:
        """A profile that could not be given at the start comes with the next prompt."""
        blocks: list[Json] = []

        def keys() -> list[str]:
            return [*self._known, *(item["key"] for each in blocks for item in each["items"])]

        def ask() -> None:
            scope = self._service.completed(self._scope)
            if self._profiled != scope["agentId"]:
                # With no thread it is made afresh, and so has what was said before a compaction.
                blocks.append(self._service.call(_PROFILE, s=scope | {"threadId": None})["block"])
            if words:
                asked = f"{words[:ASKED_CHARS]}{words[ASKED_CHARS:][-ASKED_CHARS:]}"
                blocks.append(self._service.call(_CONTEXT, s=scope, q=asked, k=keys())["block"])

        self.attempt(ask)
        if blocks := blocks.copy():
            self._profiled, self._known = self._scope["agentId"], keys()
            self._save()
        return "\n\n".join(each["text"] for each in blocks if each["text"])

    @property
    def _scope(self) -> dict[str, str | None]:
        return {
            "userId": os.environ.get("GRAPHSVC_USER") or None,
            "groupId": os.environ.get("GRAPHSVC_GROUP") or None,
            "agentId": os.environ.get("GRAPHSVC_AGENT") or self._conversation.repository,
            "threadId": self._event["session_id"],
        }

    def _save(self) -> None:
        self._known = list(dict.fromkeys(self._known))[-MAX_KNOWN:]
        held = {"profiled": self._profiled, "known": self._known}
        with suppress(OSError):
            self._state.write(self._file, held | {"conversation": vars(self._conversation)})
