import numpy as np
import pytest

from daprof_sim.records import column
from daprof_sim.soc import Halt, Region, Stop
from tests.support.arm_streams import random_program
from tests.support.bare_metal import HALT, RAM_SIZE, TIMER, assemble, boot, run, steps

WAIT = "mcr p15, 0, r0, c7, c0, 4"


def test_a_semihosting_call_halts_before_it_retires_and_takes_the_hosts_answer():
    soc, cycles, stop = run(f"mov r0, #5; {HALT}; add r1, r0, #1; blx 1f; .thumb; 1: svc 0xAB")
    assert (stop, steps(cycles, "pc"), soc.register(0)) == (Stop(Halt.SEMIHOSTING, 4), [(0,)], 5)
    soc.set_register(0, 41)
    cycles, stop = soc.run(100)
    assert (stop, soc.register(1)) == (Stop(Halt.SEMIHOSTING, 17), 42)
    assert steps(cycles, "pc", "taken") == [(4, 0), (8, 0), (12, 1)]


@pytest.mark.parametrize(
    ("code", "stop"),
    [
        ("udf #0", Stop(Halt.UNDEFINED, 36)),
        ("svc #0xAB", Stop(Halt.SYSTEM_CALL, 36)),
        ("bx r1", Stop(Halt.PREFETCH_ABORT, RAM_SIZE, RAM_SIZE)),
        ("strb r0, [r1, #3]", Stop(Halt.DATA_ABORT, 36, RAM_SIZE + 3)),
    ],
)
def test_a_caught_exception_is_taken_on_resuming(code, stop):
    soc, _, found = run(f".org 32; _start: mov r1, #{RAM_SIZE}; {code}")
    assert (found, soc.register(16)) == (stop, 0xD3)
    vector = 4 * stop.halt.value
    soc.write(vector, assemble(HALT).data)
    cycles, found = soc.run(100)
    assert (found.pc, steps(cycles, "pc", "target")) == (vector, [(stop.pc, vector)])


def test_a_breakpoint_halts_on_each_arrival_and_not_on_the_wrong_path():
    soc = boot(assemble(f"b 2f; 1: add r0, #1; 2: cmp r0, #3; bne 1b; {HALT}"))
    soc.set_breakpoint(4)
    halts = [(soc.run(100)[1].halt, soc.register(0)) for _ in range(4)]
    assert halts == [*((Halt.BREAKPOINT, n) for n in range(3)), (Halt.SEMIHOSTING, 3)]


def test_a_breakpoint_on_a_semihosting_call_gives_both_halts():
    soc = boot(assemble(f"{HALT}; b ."))
    soc.set_breakpoint(0)
    assert [soc.run(100)[1].halt for _ in range(3)] == [
        Halt.BREAKPOINT,
        Halt.SEMIHOSTING,
        Halt.STUCK,
    ]


@pytest.mark.parametrize(
    ("control", "cpsr", "code", "stuck"),
    [
        (0, 0x13, "b .", True),
        (1, 0x13, "b .", True),
        (3, 0x93, "b .", True),
        (3, 0x53, "b .", False),
        (5, 0x53, "b .", True),
        (5, 0x93, "b .", False),
        (0, 0xD3, "blx 1f; .thumb; 1: b .", True),
        (1, 0x13, WAIT, True),
        (3, 0xD3, WAIT, False),
        (3, 0x13, f"str r2, [r0, #8]; {WAIT}", True),
    ],
)
def test_stuck_only_if_no_interrupt_can_come(control, cpsr, code, stuck):
    timer = f"ldr r0, ={TIMER}; mvn r1, #0; str r1, [r0]; mov r1, #{control}; str r1, [r0, #8]"
    soc = boot(assemble(f"{timer}; msr cpsr_c, #{cpsr}; {code}"))
    _, stop = soc.run(1000)
    assert (stop and stop.halt) == (Halt.STUCK if stuck else None)
    soc.request_halt()
    assert soc.run(1000)[1].halt is (Halt.STUCK if stuck else Halt.REQUEST)


def test_halting_anywhere_changes_no_step():
    image = assemble(random_program(0, 10))
    memory = [Region(0, RAM_SIZE, wait_states=3)]
    whole, _ = boot(image, memory).run(1_000_000)
    soc, parts, halts = boot(image, memory), [], []
    while Halt.SEMIHOSTING not in halts[-1:]:
        cycles, stop = soc.run(7)
        parts.append(cycles)
        halts.append(stop and stop.halt)
        soc.request_halt()
    fields = ("pc", "target", "sp", "kind")
    assert halts.count(Halt.REQUEST) > 200
    assert steps(np.concatenate(parts), *fields) == steps(whole, *fields)


def test_the_host_is_coherent_with_both_caches_and_changes_no_tag():
    image = assemble(
        f"1: mov r1, #0x1000; ldr r0, [r1]; str r0, [r1, #4]; {HALT}; changed: mov r2, #1; b 1b"
    )
    soc = boot(image, [Region(0, RAM_SIZE, wait_states=30)])
    soc.run(1000)
    soc.run(1000)
    soc.write(0x1001, b"ab")
    soc.write(image["changed"], assemble("mov r2, #2").data)
    soc.write(0x1000 + 16384, b"same line of the cache")
    cycles, _ = soc.run(1000)
    assert (soc.read(0x1004, 4), soc.register(2)) == (b"\0ab\0", 2)
    assert not column(cycles, "data_miss").any()
    assert not column(cycles, "fetch_miss").any()
