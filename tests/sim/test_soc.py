import random

import numpy as np
import pytest

from daprof_sim.soc import Halt, Region, Soc, Stop, Stub
from tests.support.arm_streams import random_program
from tests.support.bare_metal import FAST_RAM, HALT, RAM_SIZE, assemble, boot, registers, run


def test_chunks_and_reads_between_them_change_no_cycle():
    image, memory = assemble(random_program(1, 10, timer_period=97)), [Region(0, RAM_SIZE)]
    whole, end = boot(image, memory).run(1_000_000)
    soc, rng, parts, stop = boot(image, memory), random.Random(0), [], None
    while not stop:
        cycles, stop = soc.run(rng.choice([0, 1, 2, 50]))
        parts.append(cycles)
        soc.read(0, 64)
    assert stop == end
    assert np.array_equal(np.concatenate(parts), whole)


def test_a_stub_gives_its_values_in_turn_and_hides_memory():
    stub = Stub(0x1004, 4, values=(1, 2, 3), wait_states=2)
    loads = "ldr r0, [r4]; ldr r0, [r4, #4]; str r0, [r4, #4]; ldrb r1, [r4, #5]"
    soc, _, _ = run(
        f"mov r4, #0x1000; {loads}; ldr r2, [r4, #4]; ldr r3, [r4, #4]; {HALT}", stubs=[stub]
    )
    assert registers(soc, 0, 1, 2, 3) == [1, 2, 3, 1]


def test_only_the_host_writes_read_only_memory():
    rom = Region(0xFFFF_FFC0, 64, writable=False)
    code = f"mvn r1, #3; ldr r0, [r1]; {HALT}; ldr r0, [r1]; str r1, [r1]"
    soc, _, _ = run(code, regions=[FAST_RAM, rom])
    soc.write(0xFFFF_FFFC, b"\7")
    assert soc.run(100)[1] == Stop(Halt.DATA_ABORT, 16, 0xFFFF_FFFC)
    assert (soc.register(0), soc.read(0xFFFF_FFFC, 4)) == (7, b"\7\0\0\0")


def test_a_region_that_ends_inside_a_line_ends_there():
    code = "mov r1, #0x40000000; ldr r0, [r1, #4]; ldr r0, [r1, #8]"
    _, _, stop = run(code, regions=[FAST_RAM, Region(0x4000_0000, 8)])
    assert stop == Stop(Halt.DATA_ABORT, 8, 0x4000_0008)


@pytest.mark.parametrize("started", [False, True])
def test_host_accesses_cross_regions_but_no_gap(started):
    soc = boot(
        assemble(f"{HALT}; ldr r0, [r0, #72]; {HALT}"),
        [Region(72, 4), Region(0, 64), Region(64, 32)],
    )
    if started:
        soc.run(100)
    rng, expected = random.Random(0), bytearray(soc.read(0, 96))
    for _ in range(200):
        start = rng.randrange(12, 96)
        data = rng.randbytes(rng.randint(0, 96 - start))
        soc.write(start, data)
        expected[start : start + len(data)] = data
    with pytest.raises(IndexError, match="0x00000060"):
        soc.write(90, b"too long")
    assert soc.read(0, 96) == expected
    while soc.run(100)[1].pc != 8:
        pass
    assert soc.register(0).to_bytes(4, "little") == expected[72:76]


def test_registers_are_out_of_reach_while_it_runs():
    soc = boot(assemble("1: nop; b 1b"))
    soc.run(10)
    with pytest.raises(RuntimeError, match="request_halt"):
        soc.register(0)


@pytest.mark.parametrize(
    "settings",
    [
        {"regions": [Region(2, 64)]},
        {"regions": [Region(0, 0)]},
        {"stubs": [Stub(0, 4, values=())]},
        {"peripheral_base": 0x100},
    ],
)
def test_impossible_maps(settings):
    with pytest.raises(ValueError):
        Soc(**{"regions": [], "stubs": [], **settings})
