"""The managed server's heap and page cache."""

import pytest

from graphsvc.settings import Settings
from graphsvc.store.managed.sizing import sizes_for


@pytest.mark.parametrize("machine", [2_048, 4_096, 16_384, 262_144])
@pytest.mark.parametrize("store", [0, 500, 8_000, 800_000])
def test_over_half_of_the_machine_is_left(store, machine):
    assert sum(sizes_for(Settings(), store, machine)) < machine / 2


def test_a_store_that_fits_is_all_cached_with_room_to_grow():
    small, large = (sizes_for(Settings(), store, 65_536) for store in (0, 8_000))
    assert large.page_cache_mb > 16_000 and large.heap_mb > small.heap_mb == 768


def test_a_setting_is_obeyed():
    assert sizes_for(Settings(neo4j_heap_mb=300, neo4j_page_cache_mb=20), 8_000, 65_536) == (
        300,
        20,
    )
