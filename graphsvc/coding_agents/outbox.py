"""The turns that the service has yet to confirm. Each is a file, until it has."""

import os
import time

from graphsvc.coding_agents.connection import Connection
from graphsvc.coding_agents.state import Json, State
from graphsvc.shared.errors import GraphsvcError, InvalidInputError, UnavailableError

_RECORD = """mutation($s: ScopeInput!, $t: [TurnInput!]!) {
  recordTurns(scope: $s, turns: $t, generalize: true) { id } }"""


class Outbox:
    """A turn that is sent twice is stored once, so senders that overlap need no lock."""

    def __init__(self, state: State, service: Connection) -> None:
        self._state, self._service = state, service
        self._unsaved: list[Json] = []

    def add(self, scope: dict[str, str | None], turn: dict[str, str]) -> None:
        """A scope with no user gets the person's when it is sent."""
        file = self._state.folder / "outbox" / f"{time.time_ns():020}-{os.getpid()}"
        try:
            self._state.write(file, {"scope": scope, "turn": turn})
        except OSError:
            self._unsaved.append({"scope": scope, "turn": turn})

    def is_empty(self) -> bool:
        return not (self._unsaved or self._state.files("outbox"))

    def send(self) -> None:
        """Oldest first. One that is refused holds up no other, and its error is raised last."""
        refusal = None
        for file in self._state.files("outbox"):
            try:
                self._send(entry := self._state.read(file))
            except UnavailableError:
                raise
            except GraphsvcError as error:
                refusal = error
                if not isinstance(error, InvalidInputError):
                    continue
                self._state.write(self._state.folder / "refused" / file.name, entry)
            file.unlink(missing_ok=True)
        for each in self._unsaved:
            self._send(each)
        if refusal:
            raise refusal

    def _send(self, entry: Json) -> None:
        if entry:
            scope = self._service.completed(entry["scope"])
            self._service.call(_RECORD, s=scope, t=[entry["turn"]])
