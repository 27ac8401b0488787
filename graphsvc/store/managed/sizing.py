"""Sizes the managed server's heap and page cache from its store and the machine."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from graphsvc.settings import Settings

_CGROUP_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


class Sizes(NamedTuple):
    heap_mb: int
    page_cache_mb: int


def sizes_for(settings: Settings, store_mb: int, machine_mb: int) -> Sizes:
    """Over half of the memory is left to the service, and to the system's cache of search indexes.

    The page cache takes memory only as it fills, so it has room for the store to double.
    """
    heap = min(768 + store_mb // 16, max(machine_mb // 8, 512), 8_192)
    page_cache = min(1_024 + 2 * store_mb, max((machine_mb - 1_536) // 3, 128))
    return Sizes(settings.neo4j_heap_mb or heap, settings.neo4j_page_cache_mb or page_cache)


def store_mb(home: Path) -> int:
    files = (home / "data" / "databases").rglob("*")
    return sum(each.stat().st_size for each in files if each.is_file()) >> 20


def machine_mb() -> int:
    """Its memory, or a container's limit if that is less."""
    limits = [psutil.virtual_memory().total]
    for path in _CGROUP_LIMITS:
        # The file says "max" where there is no limit.
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits) >> 20
