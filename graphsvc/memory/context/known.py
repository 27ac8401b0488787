"""The keys of items, and the lines that a caller's prompt holds already."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from graphsvc.language.text.segments import Span
from graphsvc.memory.context.block import NO_PROFILE, ProfileBlock
from graphsvc.memory.hashes import digest, fingerprint
from graphsvc.memory.records import Memory

# A key of a long line names one span for each of its runs, and no more than this.
_MAX_SPANS = 32
# It ends with a hash of the words of each of its first few, which another memory may have too.
_MAX_HASHES = 4
_KEY = re.compile(r"([0-9a-f]{12})((?::\d{1,9}-\d{1,9})+)((?:/[0-9a-f]{10})*)")


def version_of(memory: Memory) -> str:
    """It changes with an edit, so an edited memory is never taken for known."""
    return digest(memory.id, memory.text)[:12]


def key_of(memory: Memory, spans: Iterable[Span]) -> str:
    shown = sorted(set(spans))[:_MAX_SPANS]
    places = (f":{start}-{end}" for start, end in shown)
    hashes = (f"/{_words_hash(memory, each)}" for each in shown[:_MAX_HASHES])
    return "".join((version_of(memory), *places, *hashes))


def _words_hash(memory: Memory, span: Span) -> str:
    return digest(memory.speaker, fingerprint(memory.text[slice(*span)]))[:10]


@dataclass(frozen=True)
class Known:
    """`spans` are by their memory's version, and `hashes` are of their words.

    The memories with the `external_ids` are known whole.

    `texts` are the profile block's lines with their speakers, and `considered` is as in that block.
    """

    spans: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    texts: Sequence[tuple[str | None, str]] = ()
    considered: Set[str] = frozenset()
    hashes: Set[str] = frozenset()
    external_ids: Set[str] = frozenset()

    @classmethod
    def of(cls, keys: Iterable[str], profile: ProfileBlock = NO_PROFILE) -> "Known":
        """A key that names nothing hides nothing."""
        spans: dict[str, list[Span]] = defaultdict(list)
        hashes, external_ids = set[str](), set[str]()
        for key in (*keys, *(each.key for each in profile.items)):
            if match := _KEY.fullmatch(key):
                numbers = list(map(int, re.findall(r"\d+", match[2])))
                spans[match[1]] += zip(numbers[::2], numbers[1::2], strict=True)
                hashes.update(match[3].split("/")[1:])
            else:
                external_ids.add(key)
        texts = [(each.memory.speaker, each.text) for each in profile.items]
        return cls(dict(spans), texts, profile.considered, hashes, external_ids)

    @property
    def size(self) -> int:
        return len(self.spans) + len(self.external_ids)

    def spans_of(self, memory: Memory) -> Sequence[Span]:
        if memory.external_id in self.external_ids:
            return [(0, len(memory.text))]
        return self.spans.get(version_of(memory), ()) if self.spans else ()

    def has_words(self, memory: Memory, span: Span) -> bool:
        return bool(self.hashes) and _words_hash(memory, span) in self.hashes


NOTHING_KNOWN = Known()
