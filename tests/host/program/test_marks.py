"""The hardware's rule, given the marks, follows loops as they are defined: on random programs."""

import random

import pytest

from tests.host.program import corpus, replay
from tests.host.program.graphs import random_graph

FUNCTIONS = 150


@pytest.fixture(scope="module")
def flow():
    """A function for each random graph, with some conditional tail calls among them."""
    lines = ["_start: b f0"]
    for number in range(FUNCTIONS):
        generator = random.Random(number)
        lines.append(f".type f{number}, %function; f{number}:")
        for node, successors in enumerate(random_graph(generator)):
            lines.append(f".L{number}_{node}: cmp r0, r1")
            if generator.random() < 0.04:
                lines.append(f"bmi f{generator.randrange(FUNCTIONS)}")
            generator.shuffle(successors)
            lines += [f"beq .L{number}_{successor}" for successor in successors[:-1]]
            lines.append(f"b .L{number}_{successors[-1]}" if successors else "bx lr")
    return corpus.assemble("\n".join(lines)).flow


@pytest.fixture(scope="module")
def steps(flow):
    """Random walks, each in a frame of its own."""
    generator, steps = random.Random(0), []
    rows = flow.instructions[["kind", "conditional", "target"]].tolist()
    for index in flow.functions["entry"].tolist() * 3:
        for step in range(150):
            steps.append((index, 0, step == 0))
            kind, conditional, target = rows[index]
            index = target if kind and (not conditional or generator.random() < 0.5) else index + 1
            if index < 0:
                break
    return steps


def headed(marks):
    return {mark.loop for mark in marks if mark.header}


def test_all_loops(flow, steps):
    marks, loops = flow.marks(), flow.loops
    assert headed(marks) == set(range(len(loops)))
    assert loops["irreducible"].sum() > 30
    assert any(mark.rank > loops["level"][mark.loop] + 1 for mark in marks if mark.header)
    assert replay.by_marks(flow, steps, marks) == replay.by_definition(flow, steps, headed(marks))


@pytest.mark.parametrize("seed", range(3))
def test_a_choice_of_loops(flow, steps, seed):
    chosen = random.Random(seed).sample(range(len(flow.loops)), len(flow.loops) // 3)
    marks = flow.marks(chosen)
    parents = set(flow.loops["parent"][list(headed(marks))]) - {-1}
    assert headed(marks) == {*chosen, *parents}
    assert {mark.pc for mark in marks} == {
        mark.pc for mark in flow.marks() if mark.needed_by & headed(marks)
    }
    assert replay.by_marks(flow, steps, marks) == replay.by_definition(flow, steps, headed(marks))


def test_loops_too_deep_are_left_out_and_the_rest_stay_right(flow, steps):
    marks = flow.marks(max_rank=3)
    assert max(mark.rank for mark in marks) == 3
    assert len(flow.loops) / 2 < len(headed(marks)) < len(flow.loops)
    assert replay.by_marks(flow, steps, marks) == replay.by_definition(flow, steps, headed(marks))


def test_far_jumps_are_marked_for_call_stacks_or_only_for_loops():
    program = corpus.load("control-thumb-O2")
    flow = program.flow
    jumps = flow.instructions[flow.instructions["jump"]]
    assert [mark.pc for mark in flow.marks([])] == jumps["pc"].tolist()
    assert flow.marks([], every_jump=False) == []

    function = corpus.function_index(program, "long_body")
    marks = flow.marks((flow.loops["function"] == function).nonzero()[0], every_jump=False)
    own = jumps["pc"][jumps["function"] == function].tolist()
    assert own and [mark.pc for mark in marks if mark.jump] == own


def test_a_computed_tail_call_ends_its_loop():
    program = corpus.assemble(
        """_start:  ldr r3, =handler
        again:      subs r0, r0, #1
                    bxmi r3
                    b again
        .type handler, %function
        handler:    bx lr"""
    )
    marks = {mark.pc: (mark.rank, mark.header) for mark in program.flow.marks()}
    address = program.symbols.address_of
    assert marks == {address("again"): (2, True), address("handler"): (1, False)}
