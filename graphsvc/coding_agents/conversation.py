"""Makes turns of a coding agent's messages. The hook and the import agree on their ids by this."""

import re

from graphsvc.coding_agents.hashing import short_hash
from graphsvc.coding_agents.private import hashes_of, split_private, without_repeats
from graphsvc.coding_agents.repository import repository_of
from graphsvc.shared.injected import (
    BLOCK_HEADER,
    EARLIER_BLOCK,
    NOTICE_TAGS,
    PROFILE_HEADER,
    tagged_spans,
)


class Conversation:
    """Its attributes are JSON, so that the hook can keep them between events."""

    def __init__(self) -> None:
        self.repository: str | None = None
        # By a hash of each message: how often it was said, and the host's id for its last turn.
        self.said: dict[str, tuple[int, str | None]] = {}
        self.last = ""
        self.private: list[str] = []
        self.is_answering_private = False

    def enter(self, folder: str, named: str | None = None) -> str:
        """A step out of the repository, as into a temporary folder, stays part of its work."""
        self.repository = repository_of(folder) or named or self.repository or folder
        return self.repository

    def words_of(self, role: str, message: str) -> str:
        """What may be stored of it. The reply to a prompt that was all private has nothing."""
        text, private = split_private(re.sub("[\ud800-\udfff]", "\ufffd", message))
        self.private = sorted({*self.private, *(each for e in private for each in hashes_of(e))})
        text = without_repeats(_without_injected(text), set(self.private)).strip()
        if role == "user":
            self.is_answering_private = bool(private) and not text
            return "" if re.fullmatch(r"/[\w:-]+", text) else text
        return "" if self.is_answering_private else text

    def id_for(self, role: str, words: str, turn_id: str | None = None) -> str:
        """A transcript and an event share no id, so it is made of the words and their count.

        An event that comes twice gets the same one.
        """
        key = short_hash(f"{role} {''.join(words.split())}", 12)
        count, last_turn = self.said.get(key, (0, None))
        is_same = turn_id == last_turn if turn_id else key == self.last
        self.said[key], self.last = (count := count + (not is_same), turn_id), key
        return f"{key}-{count}"


def _without_injected(text: str) -> str:
    if "</" in text:
        edges = [0, *(at for span in tagged_spans(text, NOTICE_TAGS) for at in span), len(text)]
        text = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    has_block = BLOCK_HEADER in text or PROFILE_HEADER in text
    return re.sub(EARLIER_BLOCK, "", text) if has_block else text
