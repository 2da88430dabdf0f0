"""Cycle counts with warm caches, and what each cycle is charged to."""

import pytest

from daprof_sim.records import column
from tests.support.bare_metal import HALT, assemble, boot

# One letter a cycle. A step ends at R.
LETTERS = "RfFdimw"  # retire, flush, fetch, data, interlock, multicycle, waiting

ARM = {
    "add r0, r0, #1; add r0, r0, r0, lsl #2": "R R",
    "add r0, r0, r1, lsl r2": "mR",
    "b 1f; nop; 1: nop": "Rff R",
    "bl 1f; 1: nop": "Rff R",
    "beq 1f; nop; 1:": "R R",
    "adr r0, 1f; bx r0; 1:": "R Rff",
    "ldr r0, [sp]; ldr r1, [sp]; str r2, [sp]": "R R R",
    "ldr r0, [sp]; add r0, r0, #1": "R iR",
    "ldr r0, [sp]; str r0, [sp]": "R iR",
    "ldr r0, [sp]; mov r1, r1; add r0, r0, #1": "R R R",
    "ldr r0, [sp]; mov r0, #1": "R R",
    "ldr r0, [sp, #4]!; sub sp, sp, #4": "R R",
    "ldr r0, [sp, #1]; add r0, r0, #1": "R iiR",
    "ldrb r0, [sp]; add r0, r0, #1": "R iiR",
    "ldrsh r0, [sp]; mov r1, r1; add r0, r0, #1": "R R iR",
    "ldreq r0, [sp]; add r0, r0, #1": "R R",
    "ldr pc, =1f; 1:": "Rffff",
    "ldrd r0, r1, [sp]; add r2, r1, #1": "mR iR",
    "push {r0-r3}; pop {r0-r3}": "mmmR mmmR",
    "ldm sp, {r0}": "mR",
    "ldmeq sp, {r0-r7}": "mR",
    "adr lr, 1f; push {r0, r1, lr}; pop {r0, r1, pc}; 1:": "R mmR mmRffff",
    "swp r0, r1, [sp]": "mR",
    "mul r0, r1, r2; add r0, r0, #1": "mR iR",
    "mlas r0, r1, r2, r3; add r0, r0, #1": "mmmR R",
    "umull r0, r1, r2, r3; add r0, r1, #1": "mmR iR",
    "smlals r0, r1, r2, r3": "mmmmR",
    "smlabb r0, r1, r2, r3; add r0, r0, #1": "R iR",
    "smlalbb r0, r1, r2, r3": "mR",
    "qadd r0, r1, r2; clz r0, r0": "R iR",
    "mrs r0, cpsr; msr cpsr_f, r0; msr cpsr_c, r0": "mR R mmR",
}
THUMB = {
    "bl 1f; 1: nop": "mRff R",
    "muls r0, r1": "mmmR",
    "b 1f; 1: lsls r0, r1": "Rff mR",
}


@pytest.mark.parametrize("code", [*ARM, *THUMB])
def test_cycles(code):
    thumb = code in THUMB
    enter, leave = ("blx 9f; .thumb; 9:", "blx 8f; .arm; .balign 4; 8:") if thumb else ("", "")
    image = assemble(
        f"again: mov sp, #0x8000; ldr r0, [sp, #-4]; ldr r0, [sp]; cmp sp, #0; {enter} nop; nop\n"
        f"before: nop; {code}; after: mov r9, r9; {leave} {HALT}; b again"
    )
    soc = boot(image)
    soc.run(1000)
    cycles, _ = soc.run(1000)
    valid, pcs = column(cycles, "valid"), column(cycles, "pc") & 0xFFFF_FFFE
    start, end = (((pcs == image[name]) & valid).argmax() for name in ("before", "after"))
    letters = "".join(LETTERS[cause] for cause in column(cycles, "cause")[start + 1 : end])
    assert letters == (THUMB if thumb else ARM)[code].replace(" ", "")
