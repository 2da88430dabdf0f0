import pytest

from daprof_hdl.retire import Cause, Kind
from daprof_sim.records import column
from daprof_sim.soc import Halt, Region
from tests.support.bare_metal import (
    FAST_RAM,
    HALT,
    RAM_SIZE,
    TIMER,
    assemble,
    boot,
    registers,
    run,
    steps,
)

CPSR = 16
ROM = Region(0x4000_0000, 64, writable=False)
# Each vector leaves the SPSR in r7 and halts.
VECTORS = f".rept 8; b handler; .endr; handler: mrs r7, spsr; {HALT}; _start:"
THUMB = "blx 9f; .thumb; 9:"


def start_timer(period, control):
    return (
        f"ldr r5, ={TIMER}; mov r6, #{period}; str r6, [r5]; mov r6, #{control}; str r6, [r5, #8]"
    )


@pytest.mark.parametrize("thumb", [0, 1])
@pytest.mark.parametrize(
    ("code", "vector", "mode", "arm_link", "thumb_link"),
    [
        ("udf #0", 0x04, 0x9B, 4, 2),
        ("svc #1", 0x08, 0x93, 4, 2),
        ("bkpt", 0x0C, 0x97, 4, 4),
        ("ldr r0, [r1]", 0x10, 0x97, 8, 8),
        ("b here @ 3", 0x18, 0x92, 4, 4),
        ("b here @ 5", 0x1C, 0xD1, 4, 4),
    ],
)
def test_entry(code, vector, mode, arm_link, thumb_link, thumb):
    timer = start_timer(200, code.partition("@")[2] or 0)
    source = f"{VECTORS} {timer}; mov r1, #{RAM_SIZE}; msr cpsr_fc, #0x10; cmp r0, r0\n"
    source += f"{THUMB * thumb} here: {code}\nnop"
    soc, cycles, _ = run(source, catch=set())
    here = assemble(source)["here"]
    assert registers(soc, 7, 14, CPSR) == [
        0x6000_0010 | thumb << 5,
        here + (thumb_link if thumb else arm_link),
        0x6000_0000 | mode,
    ]
    kind, cause = (Kind.TRAP, Cause.RETIRE) if vector == 8 else (Kind.INTERRUPT, Cause.FLUSH)
    word = int.from_bytes(soc.read(here, 2 if thumb else 4), "little")
    entry = steps(cycles, "pc", "target", "kind", "cause", "taken", "short", "word")[-3]
    assert entry == (here | thumb, vector, kind.value, cause.value, 1, thumb, word)


@pytest.mark.parametrize(
    "code",
    [
        "ldr r2, [r1, #8]!",
        "ldr pc, [r1, #8]!",
        "strb r2, [r1, #8]!",
        "ldrd r2, r3, [r1, #8]!",
        "ldm r1, {r0, r1, r2}",
        "ldm r1!, {r0, r4, r5, r6}",
        "ldm r1, {r0, r1, pc}^",
        "stm r1!, {r2-r6}",
        "swp r2, r3, [r8]",
    ],
)
def test_a_data_abort_leaves_the_base_and_later_instructions_undone(code):
    setup = f"ldr r1, ={RAM_SIZE - 8}; mov r2, #2; mov r8, #{ROM.base}; mov r9, #0x1000"
    soc, _, _ = run(
        f"{VECTORS} {setup}; {code}; str r2, [r9], #4; movs r2, #0",
        catch=set(),
        regions=[FAST_RAM, ROM],
    )
    assert registers(soc, 1, 2, 7, 9, CPSR) == [RAM_SIZE - 8, 2, 0xD3, 0x1000, 0xD7]
    assert soc.read(0x1000, 4) == soc.read(ROM.base, 4) == bytes(4)


def test_an_aborted_load_can_be_retried():
    soc, _, _ = run(
        f".org 0x10; mrc p15, 0, r3, c6, c0, 0; adr r1, word; subs pc, lr, #8; word: .word 77\n"
        f"_start: mov r1, #{RAM_SIZE}; ldr r0, [r1]; add r0, r0, #1; {HALT}",
        catch=set(),
    )
    assert registers(soc, 0, 3, CPSR) == [78, RAM_SIZE, 0xD3]


def test_a_fetch_aborts_only_if_its_instruction_would_run():
    code = "b last; back: mov r0, #1; b 1f; .org 60; last: b back; 1:"
    _, cycles, stop = run(code, regions=[Region(0, 64)])
    assert (stop.halt, stop.pc, stop.address) == (Halt.PREFETCH_ABORT, 64, 64)
    assert steps(cycles, "pc") == [(0,), (60,), (4,), (8,)]


def test_an_exception_whose_condition_fails_does_nothing():
    _, cycles, stop = run(f"cmp r0, r0; svcne #1; svcne 0x123456; .word 0x17F000F0; bne .; {HALT}")
    assert (stop.halt, stop.pc, len(steps(cycles, "pc"))) == (Halt.SEMIHOSTING, 20, 5)


def test_user_mode_cannot_change_mode_or_masks():
    soc, _, _ = run(f"msr cpsr_c, #0x10; msr cpsr_c, #0xD3; adr lr, 1f; movs pc, lr; 1: {HALT}")
    assert soc.register(CPSR) == 0x10


def test_fiq_wins_and_has_its_own_registers():
    soc, _, _ = run(
        f"{VECTORS} mov r8, #8; {start_timer(1, 7)}; nop; nop; msr cpsr_c, #0x1F; b .", catch=set()
    )
    assert registers(soc, CPSR, 8) == [0xD1, 0]
    soc.set_register(CPSR, 0x1F)
    assert soc.register(8) == 8


def test_high_vectors():
    high = Region(0xFFFF_0000, 64)
    soc = boot(
        assemble("mrc p15, 0, r0, c1, c0, 0; orr r0, #0x2000; mcr p15, 0, r0, c1, c0, 0; svc #0"),
        [FAST_RAM, high],
    )
    soc.write(high.base + 8, assemble(HALT).data)
    soc.set_catch(set())
    assert soc.run(1000)[1].pc == high.base + 8


def test_no_interrupt_splits_a_call():
    handler = f".org 0x18; str r5, [r5, #12]; subs pc, lr, #4; _start: {start_timer(29, 3)}"
    soc = boot(
        assemble(
            f"{handler}; msr cpsr_c, #0x13; adr r4, 2f; 1: mov lr, pc; bx r4; blx 3f; b 1b\n"
            "2: bx lr; .thumb; 3: mov r0, lr; bl 4f; bx r0; 4: bx lr"
        )
    )
    cycles, stop = soc.run(20_000)
    found = steps(cycles, "word", "kind")
    assert stop is None
    assert {kind for word, kind in found if word == 0xE12FFF14} == {Kind.COMPUTED_CALL.value}
    assert (column(cycles, "kind") == Kind.INTERRUPT.value).sum() > 300


LATER_ARM = ["movw r0, #1", "movt r0, #1", "rev r0, r0", "uxtb r0, r0", "ldrex r0, [r1]", "cpsid i"]
LATER_ARM += ["umaal r0, r1, r2, r3", "mls r0, r1, r2, r3", "ubfx r0, r0, #1, #1", "dmb"]
FLOAT = ["vadd.f32 s0, s0, s0", "vldr d0, [r0]", "vmov r0, s0", "vmov r0, r1, d0"]
LATER_THUMB = ["cbz r0, 1f; nop; 1:", "it eq; moveq r0, r0", "uxtb r0, r0", "rev r0, r0", "cpsid i"]
LATER_THUMB += ["push.w {r8, lr}", "ldr.w r0, [r1]", "movw r0, #1", "b.w .", "add.w r0, r1, r2"]


@pytest.mark.parametrize(
    "code", [*LATER_ARM, *FLOAT, *(f"{THUMB} {code}" for code in LATER_THUMB + FLOAT)]
)
def test_later_architectures_are_undefined(code):
    _, _, stop = run(f".arch armv7-a; .fpu vfpv3; {code}; nop; nop")
    assert (stop.halt, stop.pc) == (Halt.UNDEFINED, 5 if THUMB in code else 0)
