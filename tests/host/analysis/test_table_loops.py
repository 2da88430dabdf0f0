"""DAProf's table, on real programs, against the exact trace of the same run."""

import io

import pytest

import daprof
from daprof_firmware.build import build_workload
from tests.support.programs import build_outside, build_text

both = pytest.mark.parametrize("preset", ["default", "small"])


def profile(program, arguments=(), **options):
    return daprof.run(program, arguments, stdout=io.BytesIO(), **options).profile()


def measure(program, arguments=(), *, preset="default", baud=0, loop_map=True, **options):
    """The table's rows and the true ones, by header, and the table's summary."""
    table = profile(
        program, arguments, collect="loops", preset=preset, baud=baud, loop_map=loop_map, **options
    )
    exact = profile(program, arguments, collect="timing", **options)
    assert (table.summary.cycles, table.summary.instructions) == (
        exact.summary.cycles,
        exact.summary.instructions,
    )
    rows, truth = ({loop.header: loop for loop in each.loops} for each in (table, exact))
    for header, row in rows.items():
        if row.inexact:
            assert header not in truth or truth[header].cycles <= row.cycles_bound
        else:
            assert figures(row) == figures(truth[header]), row
            assert row.self_cycles in (None, truth[header].self_cycles)
    return rows, truth, table.summary


def figures(loop):
    return loop.executions, loop.iterations, loop.cycles


def named(rows, function):
    return [row for row in rows.values() if row.function == function]


def assert_exact(rows, truth, summary):
    assert rows.keys() == truth.keys()
    assert not any(row.inexact for row in rows.values())
    assert summary.complete


@pytest.mark.parametrize(
    "build",
    [
        lambda: build_workload("interpreter"),
        lambda: build_workload("sort", thumb=True),
        lambda: build_outside("newlib_printf", thumb=True, optimize="s"),
        lambda: build_outside("stb_png"),
    ],
    ids=["interpreter", "sort-thumb", "printf-thumb", "png"],
)
def test_default_is_exact_with_no_link(build):
    assert_exact(*measure(build(), [1]))


@pytest.mark.parametrize("task_symbol", [None, "pxCurrentTCB"])
def test_a_loop_is_not_charged_for_other_tasks_or_handlers(task_symbol):
    assert_exact(*measure("scheduler", [1], task_symbol=task_symbol))


def test_too_many_tasks_are_flagged():
    rows, _, summary = measure("scheduler", [1], preset="small")
    assert any("tasks" in (row.inexact or "") for row in rows.values())
    assert any("more tasks" in note for note in summary.notes)


def test_a_window_counts_what_the_trace_counts():
    window = daprof.Window(start="crc_by_words", skip=1, count=3)
    rows, truth, summary = measure("crc", [1], window=window)
    assert_exact(rows, truth, summary)
    assert 0 < sum(row.executions for row in named(rows, "crc_by_words")) < 10
    assert not named(rows, "make_tables")


def many_loops(count):
    loop = "__attribute__((noipa)) void f{0}(int n) {{ for (int i = 0; i < n; i++) sink = {0}; }}"
    calls = "".join(f"f{n}({400 if n % 100 == 99 else 3});" for n in range(count))
    functions = "\n".join(map(loop.format, range(count)))
    return build_text(f"volatile int sink;\n{functions}\nint main() {{ {calls} }}", optimize="1")


@pytest.mark.parametrize(("preset", "count"), [("small", 400), ("default", 1200)])
def test_discovery_covers_the_loops_that_the_map_cannot_hold(preset, count):
    rows, truth, _ = measure(many_loops(count), preset=preset, baud=None)
    last = named(rows, f"f{count - 1}")[0]
    assert "not in the map" in last.inexact
    assert figures(last) == pytest.approx(figures(truth[last.header]), rel=0.02)
    assert not named(rows, "f99")[0].inexact


def test_evicted_rows_add_up_when_the_link_has_room_and_are_bounded_when_not():
    program = build_outside("stb_png")
    spilled, _, summary = measure(program, [1], preset="small", baud=None)
    assert summary.complete
    assert sum(not row.inexact for row in spilled.values()) > 32
    kept, _, summary = measure(program, [1], preset="small")
    assert not summary.complete
    assert summary.lost > 0
    evicted = [row for row in kept.values() if "evicted" in (row.inexact or "")]
    assert any(row.cycles_bound < summary.cycles // 4 for row in evicted)


@both
def test_discovery_alone_lists_only_real_loops(preset):
    rows, truth, _ = measure(build_outside("newlib_printf"), [1], preset=preset, loop_map=False)
    assert all(row.inexact for row in rows.values())
    assert rows.keys() <= truth.keys()
    assert len(rows) > 5


FAR = """
volatile int sink;
#define LOOP(name, n) __attribute__((noipa, long_call, section("." #name))) \\
    void name(void) { for (int i = 0; i < n; i++) sink = i; }
LOOP(low, 10) LOOP(middle, 200) LOOP(high, 3000)
int main() { low(); middle(); high(); low(); }
"""


def far_program(*addresses):
    places = zip(("low", "middle", "high"), addresses, strict=True)
    flags = [f"-Wl,--section-start=.{name}={address:#x}" for name, address in places]
    return build_text(FAR, optimize="1", flags=flags)


@both
def test_code_above_a_megabyte_in_distant_regions(preset):
    rows, _, _ = measure(far_program(0x12_3000, 0x2003_0000, 0x8003_8000), preset=preset)
    found = [figures(named(rows, name)[0])[:2] for name in ("low", "middle", "high")]
    assert found == [(2, 20), (1, 200), (1, 3000)]
    assert not named(rows, "high")[0].inexact


def test_code_that_small_cannot_tell_apart_is_flagged():
    program = far_program(0x1003_0000, 0x2003_0000, 0x8003_0000)
    rows, _, _ = measure(program, preset="small", baud=None)
    doubtful = [row for name in ("low", "middle", "high") for row in named(rows, name)]
    assert doubtful
    assert all("distant code" in row.inexact for row in doubtful)
    assert_exact(*measure(program))


DEEP = """
volatile int sink, two = 2;
__attribute__((noipa)) void leaf(void) { for (int i = 0; i < 50; i++) sink = i; }
__attribute__((noipa)) void descend(int n) {
    for (int i = 0; i < two; i++) { if (i == 0 && n) descend(n - 1); sink = i; }
    if (!n) leaf();
}
int main() { for (int i = 0; i < two; i++) descend(3000); }
"""


@both
@pytest.mark.parametrize("thumb", [False, True])
def test_call_depth_in_the_thousands(preset, thumb):
    rows, truth, _ = measure(build_text(DEEP, optimize="1", thumb=thumb), preset=preset)
    assert not named(rows, "main")[0].inexact
    recursive = named(rows, "descend")[0]
    assert "too deep" in recursive.inexact
    assert figures(recursive)[1:] == figures(truth[recursive.header])[1:]
    assert "too deep" in named(rows, "leaf")[0].inexact


RAM_CODE = """
unsigned code[] = {0xe2500001, 0x1afffffd, 0xe12fff1e};  /* subs r0, #1; bne .-4; bx lr */
int main() { ((void (*)(int))code)(500); }
"""


def test_a_loop_outside_the_elf_is_discovered():
    rows, _, _ = measure(build_text(RAM_CODE))
    (unknown,) = named(rows, None)
    assert (unknown.executions, unknown.iterations) == (1, 500)
    assert unknown.inexact


LONGJMPS = """
#include <setjmp.h>
jmp_buf back;
volatile int sink, done, passes = 10;
__attribute__((noipa)) void step(int i) { if (i == 5) done++, longjmp(back, 1); }
int main(void) {
    for (volatile int k = 0; k < passes; k++) {
        if (!done && setjmp(back)) k = 0;
        sink = k;
    }
    if (done < 3) for (volatile int i = 0; i < passes; i++) { %s step(i); }
}"""


@pytest.mark.parametrize("flags", [[], ["-s"], ["-s", "-marm"]], ids=" ".join)
def test_a_longjmp_into_a_sibling_loop_ends_its_own(flags):
    rows, truth, summary = measure(build_text(LONGJMPS % "", thumb=True, flags=flags))
    assert_exact(rows, truth, summary)
    assert not summary.notes
    assert (3, 18) in [figures(row)[:2] for row in rows.values()]


def test_loops_that_may_longjmp_into_each_other_are_starred():
    rows, _, _ = measure(build_text(LONGJMPS % "if (done > 9) setjmp(back);"))
    assert ["longjmp" in row.inexact for row in rows.values() if row.inexact] == [True]


THREADED = """
volatile int sink;
__attribute__((noipa)) void interpret(const char *code) {
    static void *const handlers[] = {&&halt, &&up, &&down, &&unused, &&test};
    goto *handlers[*code++];
    up: sink++; goto *handlers[*code++];
    down: sink--; goto *handlers[*code++];
    unused: sink *= 7; goto *handlers[*code++];
    test: if (sink) sink = *code++, interpret(code); goto *handlers[*code++];
    halt:;
}
int main(void) { interpret("\\1\\2\\1\\1\\2\\2"); interpret("\\1\\1"); interpret("\\2"); }"""


def test_threaded_code_has_a_row_whichever_handlers_run():
    rows, truth, summary = measure(build_text(THREADED))
    assert_exact(rows, truth, summary)
    (region,) = [row for row in named(rows, "interpret") if row.irreducible]
    assert region.executions == 3
