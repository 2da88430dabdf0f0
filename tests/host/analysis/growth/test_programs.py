"""From programs on the core to growth, against sets on the raw retire bus."""

import io
from functools import cache

import pytest

import daprof
from daprof.profile import Traffic
from daprof.settings import Window
from daprof_firmware.build import build_workload
from daprof_hdl.retire import Kind
from daprof_sim.records import column
from tests.host.analysis.exact.test_chain import split_threads
from tests.models.accesses import WRITE, bus_accesses
from tests.models.input_sizes import Scope, summed_up
from tests.support.growth_classes import BUILDS, KNOWN, classes
from tests.support.programs import build_text
from tests.support.simulate import simulate

CALLS = (Kind.CALL.value, Kind.COMPUTED_CALL.value)
PROGRAM = """
#include <setjmp.h>
#include <unistd.h>
#define APART __attribute__((noipa))
int data[400], copied[400];
char line[64] __attribute__((aligned(4)));
jmp_buf out;
APART int down(int *p, int n) { return n ? *p ^ down(p + 1, n - 1) * 3 ^ p[n / 2] : 0; }
APART int fall(int *p, int n) { if (!n) longjmp(out, 1); return *p ^ fall(p + 1, n - 1) * 3; }
APART int catcher(int n) { if (!setjmp(out)) fall(data, n); return data[n + 1] + data[0]; }
APART int sum(int *p, int n) { int s = 0; while (n--) s += *p++; return s; }
APART int tail(int n) { return sum(data, n); }
APART void copy(volatile int *to, volatile int *from, int n, int times) {
    do { int i = 0; do { to[i] = from[i]; to[i]; } while (++i != n); } while (--times);
}
APART int input(int lines) {
    int s = 0;
    while (lines--) { read(0, line, 64); s += sum((int *)line, 16); }
    return s;
}
int main(void) {
    for (int n = 10; n < 400; n *= 2) { down(data, n); catcher(n); tail(n); }
    copy(copied, data, 100, 2); copy(copied, data, 30, 2);
    input(1); input(2); input(5);
    return 0;
}"""
LINES = (b"x" * 39 + b"\n") * 8  # the host writes 10 of the buffer's 16 cells


def record(elf, arguments=(), **options):
    streams = {"stdin": io.BytesIO(LINES), "stdout": io.BytesIO()}
    return daprof.run(elf, arguments, collect="data", **streams, **options)


@cache
def captured(thumb=False):
    return record(build_text(PROGRAM, thumb=thumb))


def points(profile, name):
    return [point for row in profile.growth if row.function == name for point in row.points]


def true_calls(run, names, cell_bytes=4):
    """A call lasts until it returns or sp is above it. Each task and handler has its own calls."""
    steps, made = run.cycles[column(run.cycles, "valid") == 1], bus_accesses(run.cycles)
    pcs, sps, kinds, taken, targets = (
        column(steps, name).tolist() for name in ("pc", "sp", "kind", "taken", "target")
    )
    entries = {run.program.symbols.address_of(name) & ~1: name for name in names}
    tasks, handlers = split_threads([(n, sp, 0, kinds[n] * taken[n]) for n, sp in enumerate(sps)])
    for thread in tasks + handlers:
        stack = []
        for count, (n, sp, _) in enumerate(thread):
            for way, address, size in made[n][1]:
                for call in stack:
                    call.access(way == WRITE, address, size, cell_bytes)
            ends = taken[n] and kinds[n] not in (Kind.TRAP.value, Kind.RESUME.value)
            while ends and stack and (sp, targets[n] == stack[-1].start[0]) > stack[-1].start[1]:
                call = stack.pop()
                yield call.subject, call.size, count - call.start[2]
            if taken[n] and kinds[n] in CALLS and targets[n] & ~1 in entries:
                stack.append(Scope(entries[targets[n] & ~1], (pcs[n] + 4, (sp, False), count)))


def assert_equal_to_sets(profile, calls):
    truth = summed_up(calls)
    found = {
        (name, p.size): (p.calls, [cost.min], [round(cost.mean * p.calls)], [cost.max])
        for name in {name for name, _ in truth}
        for p in points(profile, name)
        for cost in [p.instructions]
    }
    assert found == truth
    return {name for name, _ in truth}


@pytest.mark.parametrize(("thumb", "cell_bytes"), [(False, 4), (True, 16)])
def test_recursion_longjmp_and_tail_calls(thumb, cell_bytes):
    run, names = (
        simulate(build_text(PROGRAM, thumb=thumb), stdin=LINES),
        {"down", "catcher", "tail"},
    )
    profile = captured(thumb).profile(cell_bytes=cell_bytes)
    assert assert_equal_to_sets(profile, true_calls(run, names, cell_bytes)) == names
    assert sum(point.calls for point in points(profile, "fall")) == 636
    for row in profile.functions:
        if row.name in ("catcher", "copy", "input"):
            assert sum(p.calls * p.mean for p in points(profile, row.name)) == row.cycles


@pytest.mark.parametrize("task_symbol", [None, "pxCurrentTCB"])
def test_tasks_and_handlers_keep_their_cells_apart(task_symbol):
    elf = build_workload("scheduler")
    profile = record(elf, ["2"], task_symbol=task_symbol).profile()
    names = {"checksum", "convolve", "send", "receive", "delay"}
    assert assert_equal_to_sets(profile, true_calls(simulate(elf, ["2"]), names)) == names


@pytest.mark.parametrize("window", [None, Window(start="input", skip=1)], ids=["all", "window"])
def test_what_the_host_writes_is_new_input(window):
    capture = record(build_text(PROGRAM), window=window) if window else captured()
    *_, two, five = points(capture.profile(), "input")
    assert five.size - two.size == 3 * 10
    assert capture.profile().summary.complete


def test_a_loops_traffic():
    outer, inner = (loop for loop in captured().profile().loops if loop.function == "copy")
    moved = {"bytes_read": 2 * 130 * 8, "bytes_written": 2 * 130 * 4, "working_set": 800}
    assert outer.traffic == Traffic(**moved, bytes_in=130 * 4, bytes_out=130 * 4)
    assert inner.traffic == Traffic(**moved, bytes_in=260 * 4, bytes_out=260 * 4)


def test_calling_contexts_split_a_routine():
    rows = [row for row in captured().profile(by_context=True).growth if row.function == "sum"]
    sizes = {row.stack[-2]: [point.size for point in row.points] for row in rows}
    assert sizes == {"input": [16], "main": [10, 20, 40, 80, 160, 320]}


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_the_workload_is_classified(build):
    thumb, optimize = build
    found = classes(record(build_workload("growth", thumb=thumb, optimize=optimize)))
    assert {name: found[name] for name in KNOWN} == KNOWN


@pytest.mark.parametrize("baud", [500_000, 30_000_000])
def test_gaps_leave_only_true_points(baud):
    elf = build_workload("growth")
    whole, holed = (record(elf, ["5"], baud=rate).profile() for rate in (None, baud))
    assert not holed.summary.complete
    assert any("data trace lacks" in gap for gap in holed.summary.gaps)
    assert any("traffic cannot be computed" in note for note in holed.summary.notes)
    assert not any(loop.traffic for loop in holed.loops)
    assert sum(point.calls for row in holed.growth for point in row.points) > 100
    truth = {(row.address, p.size): p for row in whole.growth for p in row.points}
    for row in holed.growth:
        for point in row.points:
            true = truth[row.address, point.size]
            assert point.calls <= true.calls and true.min <= point.min <= point.max <= true.max
