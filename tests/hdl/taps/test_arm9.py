"""The kind that the tap gives each form of transfer, as the core runs it."""

import pytest

from daprof_hdl.retire import Kind
from tests.support.bare_metal import HALT, assemble, run, steps

ARM = {
    "b end": Kind.JUMP,
    "bl end": Kind.CALL,
    "bx r1": Kind.COMPUTED_JUMP,
    "mov pc, r1": Kind.COMPUTED_JUMP,
    "add pc, lr, #0": Kind.COMPUTED_JUMP,
    "ldr pc, [r2]": Kind.COMPUTED_JUMP,
    "ldm r2, {r0, pc}": Kind.COMPUTED_JUMP,
    "ldm fp, {r0, pc}": Kind.COMPUTED_JUMP,
    "blx r1": Kind.COMPUTED_CALL,
    "blx lr": Kind.COMPUTED_CALL,
    "mov lr, pc; bx r1": Kind.COMPUTED_CALL,
    "mov lr, pc; ldr pc, [sp]": Kind.COMPUTED_CALL,
    "mov lr, pc; nop; bx r1": Kind.COMPUTED_JUMP,
    "bx lr": Kind.RETURN,
    "mov pc, lr": Kind.RETURN,
    "pop {pc}": Kind.POP,
    "pop {r4, pc}": Kind.POP,
    "ldmdb fp, {fp, sp, pc}": Kind.POP,
    "movs pc, lr": Kind.RESUME,
    "ldm sp!, {r0, pc}^": Kind.RESUME,
    "svc #0": Kind.TRAP,
    "str pc, [r2]": Kind.NONE,
    "msr cpsr_f, #0": Kind.NONE,
    "mrc p15, 0, APSR_nzcv, c7, c10, 3": Kind.NONE,
}
THUMB = {
    "b end": Kind.JUMP,
    "bl end": Kind.CALL,
    "bx r1": Kind.COMPUTED_JUMP,
    "mov pc, r1": Kind.COMPUTED_JUMP,
    "add pc, r0": Kind.COMPUTED_JUMP,
    "blx r1": Kind.COMPUTED_CALL,
    "mov lr, pc; bx r1": Kind.COMPUTED_CALL,
    "bx lr": Kind.RETURN,
    "mov pc, lr": Kind.RETURN,
    "pop {r4, pc}": Kind.POP,
    "svc #0": Kind.TRAP,
    "cmp r0, lr": Kind.NONE,
}


def last_step(code, thumb=False):
    """Runs `code` with the flags clear, and every likely target at a halt."""
    enter, halt = ("blx 1f; .thumb; 1:", "svc 0xAB") if thumb else ("", HALT)
    source = (
        f".org 8; {HALT}; table: .rept 8; .word end + {int(thumb)}; .endr\n"
        "_start: msr spsr_c, #0xD3; adr r2, table; mov sp, r2; add fp, r2, #16; ldr r1, [r2]\n"
        f"{enter} mov lr, r1; {code}; end: {halt}; {halt}"
    )
    _, cycles, stop = run(source, catch=set())
    *_, (pc, target, short, *outcome) = steps(
        cycles, "pc", "target", "short", "kind", "conditional", "taken"
    )
    assert (pc + (2 if short else 4), target) == (assemble(source)["end"] + thumb, stop.pc)
    return Kind(outcome[0]), *outcome[1:]


@pytest.mark.parametrize("code", ARM)
def test_arm(code):
    kind = ARM[code]
    transfers = kind != Kind.NONE
    *before, last = code.split("; ")
    assert last_step(code) == (kind, False, transfers)
    for condition, passes in (("ne", True), ("eq", False)):
        conditional = "; ".join([*before, last.replace(" ", f"{condition} ", 1)])
        assert last_step(conditional) == (kind, transfers, transfers and passes)


@pytest.mark.parametrize("code", THUMB)
def test_thumb(code):
    assert last_step(code, thumb=True) == (THUMB[code], False, THUMB[code] != Kind.NONE)


def test_thumb_conditions():
    assert last_step("bne end", thumb=True) == (Kind.JUMP, True, True)
    assert last_step("beq end", thumb=True) == (Kind.JUMP, True, False)


def test_calls_across_states_are_one_step_each():
    source = f"blx 1f; .thumb; 1: blx 2f; .arm; .balign 4; 2: {HALT}"
    _, cycles, _ = run(source)
    words = [int.from_bytes(assemble(source).data[at : at + 4], "little") for at in (0, 4)]
    assert steps(cycles, "pc", "target", "word", "short", "kind") == [
        (0, 5, words[0], 0, Kind.CALL.value),
        (5, 8, words[1], 0, Kind.CALL.value),
    ]
