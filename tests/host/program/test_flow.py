"""What is and is not a loop, a call and a function."""

import numpy as np
import pytest

from tests.host.program import corpus
from tests.host.program.corpus import assemble, function_index, index_of, loops_of

CONTROL = [name for name in corpus.BUILDS if name.startswith("control")]


def headers(program):
    return program.flow.loops["header"].tolist()


def test_backward_calls_returns_and_shared_epilogues_are_no_loops():
    program = assemble(
        """.type early, %function
        early:  cmp r0, #0
                beq 2f
        1:      bx lr
        2:      blne early
                b 1b
        .type odd, %function
        odd:    b _start
        .type _start, %function
        _start: bl early
                b odd"""
    )
    assert headers(program) == []


def test_a_call_that_cannot_return_closes_no_loop():
    text = """.type _start, %function
        _start: cmp r0, #0
                bne 1f
                bl wrapper
        1:      beq _start + 8
                bx lr
        .type wrapper, %function
        wrapper: b stop
        .type stop, %function
        stop:   {}"""
    program = assemble(text.format("b stop"))
    assert headers(program) == [index_of(program, "stop")]
    assert program.flow.functions["returns"].tolist() == [True, False, False]
    assert len(loops_of(assemble(text.format("bx lr")), "_start")) == 1


@pytest.mark.parametrize(
    ("body", "jump"),
    [
        ("adds r0, #1; bx lr", False),
        ("push {lr}; bl _start; pop {pc}", False),
        ("bx r3", False),
        ("adds r0, #1; pop {r4, pc}", True),
        ("pop {r4}; pop {r3}; mov lr, r3; bx lr", True),
        ("bl _start; bx lr", True),
        ("b 1b", True),
    ],
)
def test_a_call_within_a_function(body, jump):
    program = assemble(
        f""".syntax unified
        .thumb_func
        _start: push {{r4, lr}}
                bl 1f
                pop {{r4, pc}}
        1:      {body}
        .size _start, . - _start""",
        thumb=True,
    )
    assert program.flow.instructions["jump"][1] == jump


@pytest.mark.parametrize(
    ("body", "polling"),
    [
        ("ldr r1, [r0]; tst r1, #1", True),
        ("ldr r1, =0x4000; ldrb r1, [r1]; lsls r1, r1, #7; bmi 2f; cmp r1, r2", True),
        ("mcr p15, 0, r0, c7, c0, 4", True),
        ("ldrb r1, [r0], #1; cmp r1, #0", False),
        ("ldr r0, [r0]; cmp r0, #0", False),
        ("ldr r1, [r0]; cmp r1, #0; beq 2f; subs r2, r2, #1", False),
        ("ldr r1, [r0]; add r1, r1, #1; str r1, [r0]", False),
        ("bl 2f", False),
    ],
)
def test_polling(body, polling):
    program = assemble(f".syntax unified\n_start: {body}; bne _start\n2: bx lr")
    assert program.flow.loops["polling"].tolist() == [polling]


def test_a_constant_that_points_into_a_jump_table_does_not_end_it():
    program = assemble(
        """_start: ldr r1, =table + 4
                cmp r0, #1
                ldrls pc, [pc, r0, lsl #2]
                bx lr
        table:  .word first, second
        first:  bx lr
        second: b _start"""
    )
    assert program.flow.successors(0).tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", CONTROL)
def test_compiled_loops(name):
    program = corpus.load(name)
    assert loops_of(program, "two_switches")[["level", "irreducible"]].tolist()[:2] == [
        (1, False),
        (2, False),
    ]
    assert loops_of(program, "long_body")["level"].tolist() == [1]
    assert loops_of(program, "wait_for_device")["polling"].tolist() == [True]
    assert not loops_of(program, "fill")["polling"].any()
    assert loops_of(program, "duff")["irreducible"].tolist() == [True]
    assert len(loops_of(program, "threaded"))
    assert not program.flow.functions["returns"][function_index(program, "fail")]


@pytest.mark.parametrize("name", ["throws-arm", "throws-thumb"])
def test_a_handler_within_a_loop_is_part_of_it(name):
    program = corpus.load(name)
    flow = program.flow
    catches = flow.calls[flow.calls["callee"] == function_index(program, "__cxa_begin_catch")]

    def is_in_loop(function):
        (site,) = catches["site"][catches["caller"] == function_index(program, function)]
        assert loops_of(program, function)["irreducible"].tolist() == [False]
        return flow.instructions["loop"][site] >= 0

    assert is_in_loop("catches_inside")
    assert not is_in_loop("catches_outside")


def test_the_call_graph():
    program = corpus.load("control-arm-O2")
    flow, names = program.flow, [function.name for function in program.symbols.functions]
    calls = flow.calls[flow.calls["caller"] == names.index("tail_calls")]
    assert set(calls[["callee", "tail"]].tolist()) == {(names.index("leaf"), True), (-1, True)}
    row = {name: flow.functions[names.index(name)] for name in names}
    distances = [row[name]["distance"] for name in ("main", "tail_calls", "leaf", "other_leaf")]
    assert distances == [0, 1, 2, 2]
    assert row["other_leaf"]["address_taken"] and not row["leaf"]["address_taken"]


@pytest.mark.parametrize("strip", [False, True])
def test_vectors_veneers_and_distant_regions(strip):
    script = """SECTIONS { .text 0 : { *(.text) } .fast 0xf0000000 : AT(0x1000) { *(.fast) } }"""
    text = """.global _start
        _start: b reset
                ldr pc, =interrupt
        reset:  bl distant
                b .
        .type interrupt, %function
        interrupt: subs r0, r0, #1
                bne interrupt
                subs pc, lr, #4
        .section .fast, "ax"
        .thumb
        .thumb_func
        distant: sub r0, #1
                bne distant
                bx lr"""
    path = corpus.build_text(text, "S", bare=True, script=script)
    program = corpus.rewritten(path, *["--strip-all"] * strip)
    flow = program.flow
    assert flow.instructions["pc"][flow.loops["header"]].tolist() == [0xC, 0x10, 0xF000_0001]
    assert flow.indices([0xF000_0000, 0xF000_0001]).tolist() == [-1, len(flow.instructions) - 3]
    assert np.isin(flow.indices([0x10, 0xF000_0001]), flow.calls["target"]).all()


def test_a_function_placed_among_data_is_code():
    program = assemble(
        """_start: bl copied
                b .
        .data
        .word 1
        .type copied, %function
        copied: subs r0, r0, #1
                bne copied
                bx lr
        .size copied, . - copied
        .word 2"""
    )
    assert len(loops_of(program, "copied")) == 1
    assert program.code_ranges[1][0] == program.symbols.address_of("copied")


def test_a_program_of_data_alone_has_empty_tables():
    flow = assemble("_start: .word 1, 2").flow
    assert (len(flow.instructions), len(flow.loops), len(flow.calls), flow.marks()) == (0, 0, 0, [])
    assert (len(flow.heights), flow.indices([0x8000]).tolist()) == (0, [-1])
    assert not flow.functions["returns"].any()


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("mov r0, #1; .word 0xe1a00000, 0xe2800001; bx lr", 4),
        ("mov r0, #1; nop; .word 0xe2800001; bx lr", 4),
        ("b 1f; .word 0xe2800001; 1: .word 0xe2800001, 0xe12fff1e, 0xe2800001", 3),
        ("b 1f; 2: .word 0xe12fff1e; 1: .word 0xeafffffd", 3),  # the last goes back to 2
        ("ldr r0, =f; bx r0; .ltorg; .type f, %function; f: .word 0xe2800001, 0xe12fff1e", 4),
        ("blx r0; .word 0xe2800001; bx lr", 3),
        ("blx r0; .word 0x3ff00000; bx lr", 2),
        ("blx r0; .word 0xe2800001; .type f, %function; f: bx lr", 2),
        ("bx lr; nop; .word 0xe2800001", 2),
        ("ldr r0, 1f; nop; 1: .word 0xe2800001", 2),
    ],
)
def test_words_are_code_only_if_control_reaches_them(text, count):
    assert len(assemble(f"_start: {text}").flow.instructions) == count


@pytest.mark.parametrize(
    ("body", "switches"),
    [
        ("str sp, [r0]; ldr sp, [r1]; pop {r4, pc}", True),
        ("stm r0, {r4-r11, sp, lr}; ldm r1, {r4-r11, sp, lr}; bx lr", True),
        ("ldm r0, {r4-r11, sp, lr}; bx lr", False),  # longjmp
        ("str sp, [r0]; ldr sp, [r1]; ldm sp!, {r0-r12, lr, pc}^", False),
        ("ldr sp, =0x123400; bx lr", False),
        ("ldr sp, [r11, #-8]; ldmdb r11, {r4-r11, sp, pc}", False),
    ],
)
def test_functions_that_switch_stacks(body, switches):
    program = assemble(f"_start: bl swap; b .\n.type swap, %function; swap: {body}")
    assert program.flow.stack_switchers == [function_index(program, "swap")] * switches
