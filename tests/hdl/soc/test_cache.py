# amaranth: UnusedElaboratable=no
import numpy as np
import pytest

from daprof_hdl.retire import Access, Cause
from daprof_hdl.soc.cache import Cache
from daprof_sim.records import column
from daprof_sim.soc import Region
from tests.support.bare_metal import FAST_RAM, HALT, TIMER, run

DATA = 0x4000_0000


def stalls(cycles, cause):
    return (column(cycles, "cause") == cause.value).sum()


@pytest.mark.parametrize(("first", "further"), [(0, 0), (4, 0), (7, 2)])
def test_a_miss_costs_the_wait_states_of_a_line(first, further):
    memory = Region(DATA, 64, first, further)
    code = f"mov r1, #{DATA}; b 1f; .balign 32; 1: ldr r0, [r1, #20]; ldr r0, [r1]; {HALT}"
    _, cycles, _ = run(code, regions=[FAST_RAM, memory])
    assert stalls(cycles, Cause.DATA) == 1 + (1 + first) + 7 * (1 + further)
    assert column(cycles, "data_miss").sum() == 1


def test_uncached_memory_waits_every_time_and_never_misses():
    memory = Region(DATA, 64, wait_states=3, cached=False)
    _, cycles, _ = run(
        f"mov r1, #{DATA}; ldr r0, [r1]; str r0, [r1]; {HALT}", regions=[FAST_RAM, memory]
    )
    assert (stalls(cycles, Cause.DATA), column(cycles, "data_miss").sum()) == (2 * 5, 0)


def test_data_misses_are_those_of_a_direct_mapped_cache():
    _, cycles, _ = run(
        "ldr r2, =1103515245; mov r3, #1000; mov r4, #0x10000\n"
        "1: mla r1, r2, r1, r3; ldrb r0, [r4, r1, lsr #17]; mla r1, r2, r1, r3\n"
        f"strb r0, [r4, r1, lsr #17]; subs r3, #1; bne 1b; {HALT}"
    )
    lines, misses = {}, 0
    for line in column(cycles, "address")[column(cycles, "access") != Access.NONE.value] // 32:
        misses += lines.get(line % 512) != line
        lines[line % 512] = line
    assert 500 < misses < 1500
    assert column(cycles, "data_miss").sum() == misses


def test_a_fetch_miss_is_charged_to_the_instruction_held_up():
    # The second branch ends its line, so the next line is fetched in vain before the target's.
    _, cycles, _ = run(f".rept 8; nop; .endr; b 1f; .org 60; 1: b 2f; .org 256; 2: nop; {HALT}")
    ends = np.flatnonzero(column(cycles, "valid"))
    missed = np.flatnonzero(column(cycles, "fetch_miss"))
    assert column(cycles, "pc")[ends[np.searchsorted(ends, missed)]].tolist() == [0, 32, 256, 256]
    assert Cause.FLUSH.value not in column(cycles, "cause")[missed]


def test_stores_wait_only_when_the_write_buffer_is_full():
    def waits(count):
        warm = "mov r1, #0x1000; ldr r0, [r1]; ldr r0, [r1, #32]"
        code = f"{warm}; stm r1, {{r0-r{count - 1}}}; {HALT}"
        return stalls(run(code, regions=[Region(0, 0x2000, wait_states=20)])[1], Cause.DATA)

    assert waits(2) == waits(8) < waits(10)


def test_a_device_access_does_not_overtake_a_buffered_store():
    # Both queue up behind the fetch of the next line.
    _, cycles, _ = run(
        f"mov r1, #{DATA}; ldr r0, [r1]; mov r2, #{TIMER}; b 1f\n"
        f".org 56; 1: str r0, [r1]; ldr r0, [r2]; {HALT}",
        regions=[FAST_RAM, Region(DATA, 64, wait_states=100)],
    )
    store, device = np.flatnonzero(column(cycles, "access"))[-2:]
    assert device - store > 100


@pytest.mark.parametrize("size", [0, 32, 1000])
def test_impossible_sizes(size):
    with pytest.raises(ValueError, match=f"not {size}"):
        Cache(size, read_only=True)
