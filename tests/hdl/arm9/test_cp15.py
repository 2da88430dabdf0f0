import pytest

from daprof_hdl.retire import Cause
from daprof_sim.records import column
from daprof_sim.soc import Halt
from tests.support.bare_metal import HALT, TIMER, registers, run, steps

WAIT = "mcr p15, 0, r0, c7, c0, 4"


def test_identity():
    soc, _, _ = run(f"mrc p15, 0, r0, c0, c0, 0; mrc p15, 0, r1, c0, c0, 1; {HALT}")
    identity, caches = registers(soc, 0, 1)
    assert identity >> 16 & 0xF == 5  # ARMv5TE
    for cache in (caches, caches >> 12):
        assert (512 << (cache >> 6 & 0xF), 8 << (cache & 3)) == (16384, 32)


def test_the_thread_id_reaches_the_retire_bus_with_the_step_that_sets_it():
    soc, cycles, _ = run(
        "mov r0, #7; stm r1, {r2, r3}; mcr p15, 0, r0, c13, c0, 1; msr cpsr_c, #0x10\n"
        f"mrc p15, 0, r1, c13, c0, 3; {HALT}"
    )
    assert steps(cycles, "task") == [(0,), (0,), (7,), (7,), (7,)]
    assert soc.register(1) == 7


def test_user_mode_may_not_write():
    assert run("msr cpsr_c, #0x10; mcr p15, 0, r0, c13, c0, 1")[2].halt is Halt.UNDEFINED


def test_a_test_and_clean_loop_ends():
    _, cycles, _ = run(f"1: mrc p15, 0, APSR_nzcv, c7, c14, 3; bne 1b; {HALT}")
    assert len(steps(cycles, "pc")) == 2


@pytest.mark.parametrize(
    ("maintenance", "result"),
    [("c7, c10, 4", 1), ("c7, c5, 0", 2), ("c7, c5, 1", 2), ("c7, c7, 0", 2)],
)
def test_changed_code_runs_once_the_instruction_cache_is_invalidated(maintenance, result):
    soc, _, _ = run(
        "bl changed; adr r1, changed; ldr r2, new; str r2, [r1]\n"
        f"mcr p15, 0, r1, {maintenance}; bl changed; {HALT}\n"
        ".balign 256; changed: mov r0, #1; bx lr; new: mov r0, #2"
    )
    assert soc.register(0) == result


@pytest.mark.parametrize(("maintenance", "misses"), [("c10, 1", 2), ("c6, 1", 3), ("c6, 0", 4)])
def test_invalidating_the_data_cache(maintenance, misses):
    touch = "ldr r0, [r1]; ldr r0, [r1, #32]"
    _, cycles, _ = run(
        f"mov r1, #0x1000; {touch}; mcr p15, 0, r1, c7, {maintenance}; {touch}; {HALT}"
    )
    assert column(cycles, "data_miss").sum() == misses


def test_a_masked_interrupt_ends_a_wait():
    timer = f"ldr r0, ={TIMER}; mov r1, #1000; str r1, [r0]; mov r1, #3; str r1, [r0, #8]"
    _, cycles, stop = run(f"{timer}; {WAIT}; {HALT}")
    causes = column(cycles, "cause")
    assert stop.halt is Halt.SEMIHOSTING
    assert 990 < (causes == Cause.IDLE.value).sum() <= 1000
    assert causes[-2:].tolist() == [Cause.IDLE.value, Cause.RETIRE.value]
