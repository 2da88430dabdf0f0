"""Paths written by hand, for what Unicorn cannot give: handlers, tasks, gaps and limits."""

import numpy as np
import pytest

from daprof.analysis.exact.state import MAX_OWNERS, MAX_PATH_DEPTH, MAX_PATHS
from daprof.decode.path import RUN, UNKNOWN, InstructionCosts, RunFlag
from daprof.profile import TopDown
from daprof.program.elf import Program
from daprof_hdl.config import Config
from tests.support.exact_profile import analyse
from tests.support.programs import build_text

FRESH, CALL, RESTART, RESTORED = RunFlag.FRESH, RunFlag.CALL, RunFlag.RESTART, RunFlag.RESTORED
HANDLER = Config().tasks
SOURCE = r"""
    .macro function name
    .type \name, %function
\name:
    .endm
    .global _start
    function _start
        bl main
        udf #0
    function main
        push {r4, lr}
    outer: nop
        blx r4
    latch: subs r5, #1
        bne outer
    done: pop {r4, pc}
    function work
        mov r0, #9
    inner: nop
    rest: subs r0, #1
        bne inner
    back: bx lr
    function launch
        blx r4
        udf #0
    function left
        blx r4
    left_back: bx lr
    function right
        blx r4
        bx lr
    function vectors
        nop
    vector: mov pc, r8
    function tick
        nop
        subs pc, lr, #4
"""


@pytest.fixture(scope="module")
def program():
    return Program.load(build_text(SOURCE, "S", bare=True))


@pytest.fixture(scope="module")
def path(program):
    """Makes runs from (label or None, count, cycles, {other fields})."""

    def make(*steps):
        runs = np.zeros(len(steps), RUN)
        for run, (label, count, cycles, *fields) in zip(runs, steps, strict=True):
            address = label and program.symbols.address_of(label)
            run["first"] = program.flow.indices([address])[0] if label else UNKNOWN
            run["count"], run["cycles"] = count, cycles
            for name, value in dict(*fields).items():
                run[name] = value
        return runs

    return make


def loops(profile):
    return {
        loop.function: (loop.executions, loop.iterations, loop.cycles, loop.self_cycles)
        for loop in profile.loops
    }


def functions(profile):
    return {row.name: (row.calls, row.cycles, row.self_cycles) for row in profile.functions}


def contexts(profile):
    return {row.name: (row.kind, row.entries, row.cycles) for row in profile.contexts}


INTO_WORK = [
    ("_start", 1, 3, {"flags": RESTART | CALL}),
    ("main", 1, 2),
    ("outer", 2, 4, {"flags": CALL}),
    ("work", 1, 1),
]
INTERRUPT = [
    ("vector", 0, 3, {"context": HANDLER, "flags": FRESH}),
    ("vector", 1, 7, {"context": HANDLER}),
    ("tick", 2, 90, {"context": HANDLER}),
]
SWITCHED = [
    *INTO_WORK,
    ("inner", 1, 1),
    *INTERRUPT,
    ("rest", 2, 4),
    *INTERRUPT,
    ("work", 1, 1, {"context": 1, "flags": FRESH}),
    ("inner", 3, 1000, {"context": 1, "idle": 600}),
    *INTERRUPT,
    ("inner", 3, 5),
    ("back", 1, 3, {"pops": 1}),
    ("latch", 2, 2),
    ("done", 1, 5, {"pops": 1}),
]


def test_nothing_is_charged_for_handlers_or_other_tasks(program, path):
    profile = analyse(program, path(*SWITCHED))
    assert loops(profile) == {"main": (1, 1, 20, 6), "work": (2, 3, 1010, 1010)}
    assert functions(profile) == {
        "_start": (1, 30, 3),
        "main": (1, 27, 13),
        "work": (2, 1015, 1015),
        "vectors": (3, 30, 30),
        "tick": (3, 270, 270),
    }
    assert contexts(profile) == {
        "main": ("task", 2, 30),
        "work": ("task", 1, 401),
        "tick": ("handler", 3, 300),
        "[idle]": ("idle", 1, 600),
    }
    assert [(p.context, p.stack, p.self_cycles) for p in profile.paths[:2]] == [
        ("work", ["work"], 1001),
        ("tick", ["tick"], 270),
    ]


def test_a_long_wait_at_a_header_is_in_the_loop_and_counts_once(program, path):
    pieces = [("inner", 0, 1000, {"idle": 1000})] * 3
    profile = analyse(program, path(*INTO_WORK, *pieces, ("inner", 3, 15, {"idle": 10})))
    assert loops(profile)["work"] == (1, 1, 3015, 3015)
    assert contexts(profile)["[idle]"] == ("idle", 1, 3010)


def test_where_chunks_end_changes_nothing(program, path):
    runs = path(*SWITCHED)
    whole = analyse(program, runs, detail=True)
    for size in range(1, 8):
        chunks = np.split(runs, range(0, len(runs), size))
        assert analyse(program, *chunks, detail=True) == whole


def test_blocks_and_edges_pass_over_interrupts(program, path):
    profile = analyse(program, path(*SWITCHED), detail=True)
    inner, back = map(program.symbols.address_of, ("inner", "back"))
    top = profile.blocks[0]
    assert (top.address, top.instructions, top.executions, top.cycles) == (inner, 3, 3, 1010)
    from_loop = {e.target: e.count for e in profile.edges if inner <= e.source < back}
    assert from_loop == {inner: 1, back: 1}


def test_without_timing_there_are_no_cycles(program, path):
    runs = path(*SWITCHED)
    runs["cycles"], runs["idle"] = runs["count"], 0
    profile = analyse(program, runs, timing=False, detail=True)
    rows = [*profile.loops, *profile.functions, *profile.paths, *profile.contexts]
    for row in *rows, *profile.blocks, *profile.lines:
        assert all(getattr(row, n, None) is None for n in ("cycles", "self_cycles", "topdown"))
    assert [(loop.function, loop.instructions) for loop in profile.loops] == [
        ("main", 12),
        ("work", 9),
    ]
    assert profile.summary.topdown is None


def test_stalls_go_to_their_loop_function_and_line(program, path):
    runs = path(*INTO_WORK, ("inner", 3, 20))
    runs["cycles"][:-1] = runs["count"][:-1]
    costs = InstructionCosts.zeros(len(program.flow.instructions))
    costs.stalls[runs["first"][-1] + 1] = 2, 5, 1, 2, 3, 4
    profile = analyse(program, runs, costs=costs, detail=True)

    def shares(retired):
        whole = retired + 17
        return TopDown(
            retiring=retired / whole,
            bad_speculation=2 / whole,
            frontend_bound=5 / whole,
            backend_bound=10 / whole,
        )

    assert [loop.topdown.retiring for loop in profile.loops] == [1, shares(3).retiring]
    assert profile.functions[0].topdown == shares(4)
    assert profile.summary.topdown == shares(8)
    line = profile.lines[0]
    assert "rest:" in SOURCE.split("\n")[line.line - 1]
    assert (line.function, line.instructions, line.cycles) == ("work", 1, 18)


RESTORE = [("_start", 0, 0, {"flags": RESTART | RESTORED}), ("outer", 0, 0, {"flags": RESTORED})]


def test_after_a_gap_loops_are_open_but_not_entered(program, path):
    after = [("inner", 3, 50), ("back", 1, 3, {"pops": 1}), ("latch", 2, 4), ("outer", 2, 4)]
    profile = analyse(program, path(*INTO_WORK, ("inner", 3, 5), *RESTORE, *after))
    assert loops(profile) == {"main": (1, 2, 71, 12), "work": (1, 2, 55, 55)}
    assert [(t.least, t.executions) for loop in profile.loops for t in loop.trips] == [(1, 1)] * 2
    assert functions(profile) == {"_start": (1, 76, 3), "main": (1, 73, 14), "work": (1, 59, 59)}
    assert contexts(profile) == {"main": ("task", 1, 76)}


def test_a_window_on_a_function_counts_its_calls(program, path):
    window = [*RESTORE, ("work", 1, 1), ("inner", 3, 3), ("back", 1, 3, {"pops": 1})]
    profile = analyse(program, path(*window * 4))
    assert loops(profile) == {"main": (0, 0, 28, 0), "work": (4, 4, 12, 12)}
    assert functions(profile) == {"_start": (0, 28, 0), "main": (0, 28, 0), "work": (4, 28, 28)}
    assert [(p.stack, p.calls) for p in profile.paths] == [(["_start", "main", "work"], 4)]


def test_a_return_into_a_frame_that_was_never_seen(program, path):
    runs = path(("back", 1, 3, {"flags": RESTART, "pops": 1}), ("latch", 2, 4), ("outer", 2, 4))
    profile = analyse(program, runs)
    assert loops(profile) == {"main": (0, 1, 8, 8)}
    assert functions(profile) == {"work": (0, 3, 3), "main": (0, 8, 8)}


def test_unknown_code_has_its_own_rows(program, path):
    called = [(None, 10, 40, {"pops": 1}), ("latch", 2, 4), ("outer", 2, 4, {"flags": CALL})]
    patched = [("work", 1, 1), ("inner", 1, 1), (None, 2, 4), ("inner", 1, 1)]
    profile = analyse(program, path(*INTO_WORK[:-1], *called, *patched))
    assert loops(profile) == {"main": (1, 2, 59, 12), "work": (1, 2, 6, 6)}
    assert [bool(loop.inexact) for loop in profile.loops] == [False, True]
    assert contexts(profile) == {"main": ("task", 1, 20), "[unknown]": ("unknown", None, 44)}
    assert (profile.functions[0].name, profile.functions[0].instructions) == ("[unknown]", 12)


def test_tasks_are_named_past_a_shared_launcher_and_numbered(program, path):
    steps = []
    for context, entry in enumerate(["left", "right", "left"]):
        steps += [("launch", 1, 3, {"context": context, "flags": FRESH | CALL})]
        steps += [(entry, 1, 9 - context, {"context": context})]
    names = [row.name for row in analyse(program, path(*steps)).contexts]
    assert names == ["left", "right", "left #2"]


def test_tasks_past_the_limit_are_counted_together(program, path):
    profile = analyse(program, np.tile(path(("work", 1, 2, {"flags": FRESH})), 1000))
    assert len(profile.contexts) == MAX_OWNERS
    assert contexts(profile)["[other tasks]"][2] == 2 * (1000 - MAX_OWNERS + 1)
    assert "counted together" in profile.summary.notes[0]


def test_deep_recursion_is_folded_and_counted_once(program, path):
    depth = 50_000
    down = np.tile(path(("main", 1, 1), ("outer", 2, 2, {"flags": CALL})), depth)
    leaf = path(("work", 1, 7), ("back", 1, 1, {"pops": 1}))
    up = np.tile(path(("latch", 2, 2), ("done", 1, 1, {"pops": 1})), depth)
    profile = analyse(program, down, leaf, up)
    assert functions(profile)["main"] == (depth, 6 * depth + 8, 6 * depth)
    assert loops(profile) == {"main": (depth, depth, 6 * depth + 6, 4 * depth)}
    assert len(profile.paths) == MAX_PATH_DEPTH + 2
    assert profile.paths[1].stack == ["main"] * MAX_PATH_DEPTH + ["[folded]", "work"]
    assert "deeper than" in profile.summary.notes[0]


def test_calls_deeper_than_the_hardware_counts_get_a_note(program, path):
    call = path(("left", 1, 1, {"flags": CALL}))
    notes = [analyse(program, np.tile(call, depth)).summary.notes for depth in (65_535, 65_536)]
    assert ["may be wrong" in note[-1] for note in notes] == [False, True]


def test_paths_past_the_limit_keep_their_function(program, path):
    left, right = (path((name, 1, 1, {"flags": CALL})) for name in ("left", "right"))
    leave = path(("left_back", 1, 1, {"pops": 1}))
    tree = leave
    for _ in range(17):  # every call is followed by calls to both
        tree = np.concatenate([left, tree, right, tree, leave])
    profile = analyse(program, tree)
    assert MAX_PATHS / 2 < len(profile.paths) <= MAX_PATHS + 2
    assert sum(p.self_cycles for p in profile.paths) == len(tree)
    for row in profile.functions:
        own = sum(p.self_cycles for p in profile.paths if p.stack[-1] == row.name)
        assert own == row.self_cycles
    assert ["[folded]", "right"] in [p.stack for p in profile.paths]
    assert "call paths" in profile.summary.notes[0]
