"""Loops of each shape, with counts worked out from the code and checked against the model."""

import random

import pytest

from daprof.program.elf import Program
from tests.models.loops import true_profile
from tests.support.exact_profile import analyse, assert_equal_to_model, runs_of, steps_of
from tests.support.programs import build_text
from tests.support.unicorn_run import run_unicorn

FRAME = r"""
    .syntax unified
    .macro function name
    .type \name, %function
\name:
    .endm
    .global _start
    function _start
    ldr sp, =stack
    bl test
    bl test
    mov r0, #0x18
    ldr r1, =0x20026
    svc 0x123456
    udf #0
    .ltorg
    function leaf
    bx lr
    function test
    {}
    .bss
    .space 4096
stack:
"""

# The body of `test`, which runs twice; then executions and iterations, by the header's label.
SHAPES = {
    "entered_in_the_middle": (
        """ mov r0, #5
            b head
        1:  nop
        head: subs r0, #1
            bne 1b
            bx lr""",
        {"head": (2, 10)},
    ),
    "several_back_edges": (
        """ mov r0, #7
        head: sub r0, #1
            tst r0, #1
            bne head
            cmp r0, #0
            bne head
            bx lr""",
        {"head": (2, 14)},
    ),
    "one_pass": (
        """ mov r0, #1
        head: subs r0, #1
            bne head
            bx lr""",
        {"head": (2, 2)},
    ),
    "break_out_of_two": (
        """ mov r0, #0
        outer: mov r1, #3
        inner: add r0, #1
            cmp r0, #8
            beq 1f
            subs r1, #1
            bne inner
            b outer
        1:  nop
            bx lr""",
        {"outer": (2, 6), "inner": (6, 16)},
    ),
    "straight_into_the_next": (
        """ mov r0, #3
        first: subs r0, #1
            bne first
        second: add r0, #1
            cmp r0, #4
            bne second
            bx lr""",
        {"first": (2, 6), "second": (2, 8)},
    ),
    "header_at_the_entry_left_by_return": (
        """ mov r0, #4
            b count
            function count
            subs r0, #1
            bxeq lr
            b count""",
        {"count": (2, 8)},
    ),
    "left_by_tail_call": (
        """ mov r0, #4
        head: subs r0, #1
            beq leaf
            b head""",
        {"head": (2, 8)},
    ),
    "left_by_longjmp": (
        """ push {r4-r6, lr}
            mov r5, sp
            mov r4, #2
        retry: adr r6, 1f
            bl deep
            nop
        1:  subs r4, #1
            bne retry
            pop {r4-r6, pc}
            function deep
            push {r4, lr}
            mov r0, #3
        head: bl maybe_escape
            tst r0, #64
            beq head
            pop {r4, pc}
            function maybe_escape
            subs r0, #1
            bxne lr
            mov sp, r5
            mov lr, r6
            bx lr""",
        {"retry": (2, 4), "head": (4, 12)},
    ),
    "entered_again_by_recursion": (
        """ mov r0, #3
            b tree
            function tree
            push {r4, r5, lr}
            mov r5, r0
            mov r4, #2
        head: subs r0, r5, #1
            blne tree
            subs r4, #1
            bne head
            pop {r4, r5, pc}""",
        {"head": (14, 28)},
    ),
    "closed_through_a_jump_table": (
        """ mov r0, #0
        head: add r0, #1
            cmp r0, #3
            ldrls pc, [pc, r0, lsl #2]
            bx lr
            .word head, head, 1f, head
        1:  nop
            b head""",
        {"head": (2, 8)},
    ),
    "backward_jump_and_call_that_are_no_loop": (
        """ push {r4, lr}
            b 2f
        1:  pop {r4, pc}
        2:  bl leaf
            b 1b""",
        {},
    ),
    "still_open_at_the_exit": (
        """ push {r4, lr}
            mov r4, #6
        head: bl maybe_exit
            b head
            function maybe_exit
            subs r4, #1
            bxne lr
            mov r0, #0x18
            ldr r1, =0x20026
            svc 0x123456
            bx lr""",
        {"head": (1, 6)},
    ),
}


def profile_of(body):
    elf = build_text(FRAME.format(body), "S", bare=True)
    program = Program.load(elf)
    trace = run_unicorn(program, sp=True, limit=100_000)
    assert trace.exit_status == 0
    profile = analyse(program, runs_of(program, trace))
    assert_equal_to_model(profile, true_profile(elf, steps_of(trace)))
    return program, profile


@pytest.mark.parametrize("shape", SHAPES)
def test_counts(shape):
    body, expected = SHAPES[shape]
    program, profile = profile_of(body)
    assert {loop.header: (loop.executions, loop.iterations) for loop in profile.loops} == {
        program.symbols.address_of(label): counts for label, counts in expected.items()
    }


def test_a_tail_call_is_a_call_and_replaces_its_caller():
    _, profile = profile_of(SHAPES["left_by_tail_call"][0])
    assert {row.name: row.calls for row in profile.functions} == {"_start": 1, "test": 2, "leaf": 2}
    assert ["_start", "leaf"] in [path.stack for path in profile.paths]


def test_a_call_through_a_stub_counts_only_for_its_target():
    _, profile = profile_of(
        """ mov r0, #3
            b again
            function again
            push {r4, lr}
            adr r3, again
            subs r0, #1
            blne 1f
            adr r3, leaf
            bl 2f
            pop {r4, pc}
        1:  bx r3
            function neighbour
            bx lr
        2:  bx r3"""
    )
    calls = {row.name: row.calls for row in profile.functions}
    assert calls == {"_start": 1, "test": 2, "again": 6, "leaf": 6, "neighbour": 0}
    assert max(path.stack.count("again") for path in profile.paths) == 3


def test_an_irreducible_region_is_one_marked_loop():
    _, profile = profile_of(
        """ mov r0, #6
            eors r7, #1
            beq 2f
        1:  sub r0, #1
        2:  subs r0, #1
            bgt 1b
            bx lr"""
    )
    (loop,) = profile.loops
    assert loop.irreducible
    assert loop.executions == 2
    assert loop.iterations in (3 + 3, 3 + 4)  # either entry may be its header


def test_trips_are_exact_when_few_and_ranges_when_many():
    _, profile = profile_of(
        """ adr r1, 2f
        1:  ldr r0, [r1], #4
        head: subs r0, #1
            bgt head
            ldr r0, [r1]
            cmp r0, #0
            bne 1b
            bx lr
        2:  .word 1, 16, 16, 17, 32, 33, 100, 0"""
    )
    assert [(t.least, t.most, t.executions) for t in profile.loops[1].trips] == [
        (1, 1, 2),
        (16, 16, 4),
        (17, 32, 4),
        (33, 33, 2),
        (100, 100, 2),
    ]


def random_functions(rng, count=4, blocks=9):
    """Blocks that branch, call and return at random, by the bits of a shift register in r8.

    Each call spends r9, so recursion ends, and each way back is conditional, so loops do."""
    lines = [f"ldr r8, ={rng.getrandbits(32) | 1}", "ldr r7, =0xEDB88320", "mov r9, #40"]
    lines += ["b f0", ".ltorg"]
    for f in range(count):
        lines += [f"function f{f}", "push {r4, lr}"]
        for block in range(blocks):
            callee, target = f"f{rng.randrange(count)}", f".L{f}_{rng.randrange(blocks)}"
            ahead = f".L{f}_{min(blocks, block + rng.randint(1, 3))}"
            back = f".L{f}_{max(0, block - rng.randrange(4))}"
            tail = f"f{f + 1}" if f + 1 < count else "leaf"
            endings = [f"bcs {target}", f"bcs {ahead}", "popcs {r4, pc}"]
            endings += [f"popcs {{r4, lr}}; bcs {tail}"]
            endings += [f"bcs {back}", f"subs r9, #1; blgt {callee}"] * 3
            lines += [f".L{f}_{block}: lsrs r8, #1; eorcs r8, r7", rng.choice(endings)]
        lines += [f".L{f}_{blocks}: pop {{r4, pc}}"]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(40))
def test_random_control_flow(seed):
    profile_of(random_functions(random.Random(seed)))
