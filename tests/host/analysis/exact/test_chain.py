"""From the core through the tracer and the decoder, against the model on the raw retire bus."""

import io
from collections import defaultdict

import numpy as np
import pytest

import daprof
from daprof.program.elf import Program
from daprof.settings import Window
from daprof.target.execution import Execution
from daprof.target.system import System
from daprof_firmware.build import NEED_TIMER, WORKLOADS, build_workload
from daprof_hdl.retire import Cause, Kind
from daprof_sim.records import column
from tests.models.loops import true_profile
from tests.support.exact_profile import assert_equal_to_model
from tests.support.programs import build_text

MAX_CYCLES = 120_000  # keeps the model quick, and leaves loops and calls open at the end


def record(elf, arguments=(), **options):
    options = {"collect": "loops,timing", "stdout": io.BytesIO(), **options}
    return daprof.run(elf, arguments, **options)


def bus_steps(elf, arguments=(), **options):
    """(pc, sp, cycles, kind if taken) for each step, and the count of idle cycles."""
    program = Program.load(elf)
    system = System.default(program)
    execution = Execution(program, system, arguments=arguments, stdout=io.BytesIO(), **options)
    bus = np.concatenate(list(execution))
    bus = bus[column(bus, "active") == 1]
    valid, cause = column(bus, "valid") == 1, column(bus, "cause")
    owners = np.cumsum(valid) - valid - ((cause == Cause.FLUSH.value) & ~valid)
    pc, sp, kind, taken = (column(bus[valid], name) for name in ("pc", "sp", "kind", "taken"))
    fields = pc, sp, np.bincount(owners)[: len(pc)], kind * taken
    steps = list(zip(*(field.tolist() for field in fields), strict=True))
    return steps, int((cause == Cause.IDLE.value).sum())


def figures(loops):
    return {r.header: (r.executions, r.iterations, r.cycles, r.self_cycles) for r in loops}


def assert_exact(capture, elf, *threads):
    profile = capture.profile("trace")
    assert_equal_to_model(profile, true_profile(elf, *threads))
    assert sum(row.cycles for row in profile.contexts) == profile.summary.cycles
    return profile


@pytest.mark.parametrize("thumb", [False, True], ids=["arm", "thumb"])
@pytest.mark.parametrize("name", sorted(WORKLOADS.keys() - NEED_TIMER))
def test_workloads(name, thumb):
    elf = build_workload(name, thumb=thumb)
    steps, _ = bus_steps(elf, ["1"], max_cycles=MAX_CYCLES)
    capture = record(elf, ["1"], max_cycles=sum(step[2] for step in steps))
    profile = assert_exact(capture, elf, [step[:3] for step in steps])
    assert figures(capture.profile("table").loops) == figures(profile.loops)


def split_threads(steps):
    """The scheduler's tasks, told by where their stacks lie, and each run of a handler."""
    tasks, handlers, owed = defaultdict(list), [], 0
    current = tasks["main"]
    for pc, sp, cycles, kind in steps:
        if current is None and kind != Kind.INTERRUPT.value:
            top = min((t for t in tasks if t != "main" and 0 <= t - sp < 4096), default=sp)
            current = tasks[top]
        if kind == Kind.INTERRUPT.value:
            owed = cycles
        else:
            current.append((pc, sp, cycles + owed))
            owed = 0
        if kind in (Kind.INTERRUPT.value, Kind.TRAP.value):
            handlers.append(current := [])
        elif kind == Kind.RESUME.value:
            current = None
    return list(tasks.values()), handlers


@pytest.mark.parametrize("task_symbol", [None, "pxCurrentTCB"])
@pytest.mark.parametrize("thumb", [False, True], ids=["arm", "thumb"])
def test_tasks_and_handlers(thumb, task_symbol):
    elf = build_workload("scheduler", thumb=thumb)
    steps, idle = bus_steps(elf, ["2"])
    tasks, handlers = split_threads(steps)
    capture = record(elf, ["2"], task_symbol=task_symbol)
    profile = assert_exact(capture, elf, *tasks, *handlers)
    assert figures(capture.profile("table").loops) == figures(profile.loops)

    rows = {row.name: row for row in profile.contexts}
    names = ["main", *(f"{n}_task" for n in ("sensor", "filter", "scrubber", "report", "idle"))]
    if thumb and not idle:  # slower code can keep the core busy throughout
        names.remove("idle_task")
    else:
        assert rows.pop("[idle]").cycles == idle
    assert rows.keys() == {*names, "irq_handler", "yield_handler"}
    assert sorted(rows[name].instructions for name in names) == sorted(map(len, tasks))
    assert rows["irq_handler"].entries + rows["yield_handler"].entries == len(handlers)


ESCAPES = """
#include <setjmp.h>
#define APART __attribute__((noipa))
static jmp_buf out;
static volatile int sink;
APART void descend(int depth, int escape) {
    for (int i = 0; i < (depth ? sink : 5) + 1; i++) {
        if (depth && !i)
            descend(depth - 1, escape);
        else if (escape && !depth && i == 3)
            longjmp(out, 1);
    }
}
APART void frame(int n) {
    for (int i = 0; i < n; i++)
        sink = 0;
}
int main(void) {
    for (volatile int round = 0; round < 8; round++) {
        if (!setjmp(out))
            descend(round < 4 ? 3 : 200, round & 1);
        frame(10 + round);
    }
}
"""


@pytest.mark.parametrize("thumb", [False, True], ids=["arm", "thumb"])
def test_longjmp_and_recursion_past_the_hardwares_stack(thumb):
    elf = build_text(ESCAPES, thumb=thumb)
    steps, _ = bus_steps(elf)
    profile = assert_exact(record(elf), elf, [step[:3] for step in steps])
    assert {path.stack[-2] for path in profile.paths if path.stack[-1] == "frame"} == {"main"}


def test_flow_counts_the_same_without_cycles():
    elf = build_text(ESCAPES)
    steps, _ = bus_steps(elf)
    truth = true_profile(elf, [(pc, sp, 1) for pc, sp, *_ in steps])
    assert_equal_to_model(record(elf, collect="flow").profile(), truth, timing=False)


def test_a_window_holds_only_the_chosen_calls():
    capture = record(build_text(ESCAPES), window=Window(start="frame", skip=2, count=3))
    profile = capture.profile("trace")
    assert [(path.stack, path.calls) for path in profile.paths] == [
        (["_start", "main", "frame"], 3)
    ]
    loops = {row.function: row for row in profile.loops}
    assert [(t.least, t.executions) for t in loops["frame"].trips] == [(12, 1), (13, 1), (14, 1)]
    assert (loops["main"].executions, loops["main"].cycles) == (0, profile.summary.cycles)
    assert figures(capture.profile("table").loops) == figures(profile.loops)
