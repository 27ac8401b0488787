"""The keys of items, and the lines that a caller's prompt holds already."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from graphsvc.language.text.segments import Span
from graphsvc.memory.context.block import NO_PROFILE, ProfileBlock
from graphsvc.memory.hashes import digest
from graphsvc.memory.records import Memory

# A key of a long line names one span for each of its runs, and no more than this.
_MAX_SPANS = 32
_KEY = re.compile(r"([0-9a-f]{12})((?::\d{1,9}-\d{1,9})+)")


def version_of(memory: Memory) -> str:
    """It changes with an edit, so an edited memory is never taken for known."""
    return digest(memory.id, memory.text)[:12]


def key_of(memory: Memory, spans: Iterable[Span]) -> str:
    places = (f":{start}-{end}" for start, end in sorted(set(spans))[:_MAX_SPANS])
    return version_of(memory) + "".join(places)


@dataclass(frozen=True)
class Known:
    """`spans` are by their memory's version.

    `texts` are the profile block's lines with their speakers, and `considered` is as in that block.
    """

    spans: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    texts: Sequence[tuple[str | None, str]] = ()
    considered: Set[str] = frozenset()

    @classmethod
    def of(cls, keys: Iterable[str], profile: ProfileBlock = NO_PROFILE) -> "Known":
        """A key that names nothing hides nothing."""
        spans: dict[str, list[Span]] = defaultdict(list)
        keys = [*keys, *(each.key for each in profile.items)]
        for match in filter(None, map(_KEY.fullmatch, keys)):
            numbers = list(map(int, re.findall(r"\d+", match[2])))
            spans[match[1]] += zip(numbers[::2], numbers[1::2], strict=True)
        texts = [(each.memory.speaker, each.text) for each in profile.items]
        return cls(dict(spans), texts, profile.considered)

    def spans_of(self, memory: Memory) -> Sequence[Span]:
        return self.spans.get(version_of(memory), ()) if self.spans else ()


NOTHING_KNOWN = Known()
