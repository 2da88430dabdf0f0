import numpy as np

from daprof_hdl.retire import Kind
from daprof_sim.records import column
from tests.support.bare_metal import HALT, TIMER, assemble, boot, registers, run


def test_the_timer_interrupts_once_a_period():
    soc = boot(
        assemble(
            f".org 0x18; str r0, [r0, #12]; subs pc, lr, #4; _start: ldr r0, ={TIMER}\n"
            "mov r1, #300; str r1, [r0]; mov r1, #3; str r1, [r0, #8]; msr cpsr_c, #0x13\n"
            "1: mcr p15, 0, r0, c7, c0, 4; b 1b"
        )
    )
    cycles, _ = soc.run(3200)
    taken = np.flatnonzero(column(cycles, "kind") == Kind.INTERRUPT.value)
    assert np.diff(taken).tolist() == [300] * 9


def test_the_timer_counts_active_cycles_only():
    soc, _, _ = run(
        f"ldr r0, ={TIMER}; mvn r1, #0; str r1, [r0]; mov r1, #1; str r1, [r0, #8]\n"
        f"1: ldr r2, [r0, #4]; {HALT}; b 1b"
    )
    soc.run(100)
    earlier = soc.register(2)
    soc.write(0x1000, bytes(4000))  # takes thousands of clock cycles
    cycles, _ = soc.run(100)
    assert earlier - soc.register(2) == len(cycles)


def test_the_timer_can_be_polled():
    soc, _, _ = run(
        f"ldr r0, ={TIMER}; mov r1, #200; str r1, [r0]; mov r1, #1; str r1, [r0, #8]\n"
        "1: ldr r2, [r0, #12]; cmp r2, #0; beq 1b; str r2, [r0, #12]\n"
        f"ldr r3, [r0, #12]; ldr r4, [r0]; ldr r5, [r0, #8]; {HALT}"
    )
    assert registers(soc, 2, 3, 4, 5) == [1, 0, 200, 1]


def test_the_console_at_another_base():
    soc, _, _ = run(
        "ldr r0, =0x40002000; ldr r2, [r0, #4]; mov r1, #'o'; ldr r3, =5000\n"
        f"1: strb r1, [r0]; subs r3, #1; bne 1b; mov r1, #'k'; str r1, [r0]; {HALT}",
        peripheral_base=0x4000_1000,
    )
    assert (soc.register(2), soc.console(), soc.console()) == (1, b"o" * 5000 + b"k", b"")
