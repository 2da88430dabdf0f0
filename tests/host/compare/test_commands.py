import io
import json
from pathlib import Path

import pytest

from daprof.api import run
from daprof.settings import Window
from tests.host.cli.conftest import daprof as daprof
from tests.support.programs import build_text

OLD = """#define APART __attribute__((noinline))
volatile int sink, few = 20, many = 300;
static APART void fill(int n, int value) {
    for (int i = 0; i < n + few; i++)
        sink = value;
}
APART void mix(void) {
    for (int i = 0; i < many; i++)
        sink += i;
    /* between */
    for (int k = 0; k < few * 40; k++)
        sink ^= k;
}
int main(void) {
    for (int round = 0; round < few; round++) {
        fill(100, 7);
        mix();
    }
    return 0;
}
"""
# Every address and line moves, and the second loop of `mix` takes longer.
PADDING = "int padding(int n) { return n * n + 3; }\n\n\n"
SLOWER = PADDING + OLD.replace("sink ^= k;", "sink ^= k, sink++;")
ADDED = SLOWER.replace("/* between */", "for (int j = 0; j < few; j++)\n sink--;")
OTHER = "volatile int s; void spin() { while (++s < 999); } int main() { spin(); return 0; }"
# With no C library there is little code to analyse.
START = """
void _start(void) {
    int (*volatile entry)(void) = main, block[] = {0x20026, entry()};
    __asm__ volatile("mov r1, %0; mov r0, #0x20; svc 0x123456" : : "r"(block) : "memory");
    __builtin_trap();
}"""


@pytest.fixture
def record(daprof):
    def record(name, program, *arguments, flags=(), **options):
        if "main(" in program:
            program = build_text(program + START, optimize="1", flags=flags, bare=True)
        run(program, arguments, output=name, stdout=io.BytesIO(), **options)

    return record


def diff(daprof):
    result = daprof("diff", "old", "new", "--json")
    assert result.status == 0
    return json.loads(result.out)


def lines(found, function):
    rows = [row for row in found["loops"] if row["change"]["name"] == function]
    return {tuple(row[side] and row[side]["line"] for side in ("old", "new")) for row in rows}


@pytest.mark.parametrize("sources", [True, False])
def test_loops_are_matched_across_relinking_shifted_lines_and_a_new_loop(daprof, record, sources):
    record("old", OLD, sources=sources)
    record("new", ADDED, sources=sources, flags=["-Wl,-Ttext-segment=0x40000"])
    found = diff(daprof)
    assert lines(found, "mix") == {(8, 11), (None, 13), (11, 15)}
    assert found["functions"][0]["change"]["name"] == "mix"
    assert all(row["old"] and row["new"] for row in found["functions"])
    text = daprof("diff", "old", "new").out
    assert "mix [new]" in text and max(map(len, text.splitlines())) <= 80


def test_loops_are_matched_without_debug_information(daprof, record):
    record("old", OLD, flags=["-g0"])
    record("new", SLOWER, flags=["-g0"])
    rows = [row for row in diff(daprof)["loops"] if row["change"]["name"] == "mix"]
    assert [(row["old"]["count"], row["new"]["count"]) for row in rows] == [
        (16_000, 16_000),
        (6_000, 6_000),
    ]


def test_clones_renamed_functions_and_inlined_loops_are_matched(daprof, record):
    record("old", OLD)
    record("new", OLD.replace("mix", "blend"), flags=["-fipa-cp", "-fipa-cp-clone", "-O2"])
    assert b"fill.constprop" in daprof("report", "new", "--json").out.encode()
    found = diff(daprof)
    assert lines(found, "fill") == {(4, 4)} and lines(found, "blend") == {(8, 8), (11, 11)}
    (fill,) = (row for row in found["functions"] if row["change"]["name"] == "fill")
    assert fill["old"]["count"] == fill["new"]["count"] == 20

    record("new", OLD.replace("mix", "blend"))
    names = {(row["old"]["name"], row["new"]["name"]) for row in diff(daprof)["functions"]}
    assert ("mix", "blend") in names

    inlined = OLD.replace("noinline", "always_inline").replace("APART void", "inline APART void")
    record("new", inlined.replace("fill(100, 7);", "fill(40, 7), fill(40, 8);"))
    found = diff(daprof)
    assert lines(found, "mix") == {(8, 8), (11, 11)}
    (fill,) = (row for row in found["loops"] if row["change"]["name"] == "fill")
    assert fill["old"]["count"] == fill["new"]["count"] == 20 * 120


@pytest.mark.parametrize("collect", ["loops", "samples", "flow", "loops,flow", "timing"])
def test_check_exits_1_only_past_the_limit(daprof, record, collect):
    record("old", OLD, collect=collect)
    record("new", SLOWER, collect=collect)
    failed = daprof("check", "new", "--baseline", "old")
    assert failed.status == 1 and failed.out.startswith("FAIL") and "program.c:14" in failed.out
    assert daprof("check", "old", "--baseline", "new").status == 0
    assert daprof("check", "old", "--baseline", "old", "--max-regression", "0").status == 0
    total = diff(daprof)["totals"][0]
    percent = 100 * (total["new"] / total["old"] - 1)
    for limit, status in ((percent - 0.01, 1), (f"{percent + 0.01}%", 0)):
        assert daprof("check", "new", "--baseline", "old", "--max-regression", limit)[0] == status


def test_a_named_function_is_checked_beyond_sampling_noise(daprof, record):
    record("old", OLD, collect="samples", period=331)
    options = ("check", "new", "--baseline", "old", "--max-regression", 0, "--function")
    moved = 0
    for period in (199, 257, 401, 509):
        record("new", OLD, collect="samples", period=period)
        assert daprof(*options, "fill", "--function", "mix").status == 0
        assert "own cycles: 0 changed" in daprof("diff", "old", "new").out
        moved += any(row["change"]["new"] > row["change"]["old"] for row in diff(daprof)["loops"])
    assert moved

    # The whole run is faster, and `fill` is slower.
    record("new", OLD.replace("(100,", "(300,").replace("* 40", "* 20"), collect="samples")
    assert [daprof(*options, name).status for name in ("mix", "fill", "fil")] == [0, 1, 2]


def test_a_regression_cannot_hide_in_idle_time(daprof, record):
    paced = """volatile int sink, *const timer = (int *)0xf0000000;
    int main(void) {
        timer[0] = 20000, timer[2] = 3;
        for (int i = 0; i < WORK; i++) sink++;
        __asm__ volatile("mcr p15, 0, r0, c7, c0, 4");
        return timer[2] = 0;
    }"""
    record("old", paced, flags=["-DWORK=100"])
    record("new", paced, flags=["-DWORK=900"])
    result = daprof("check", "new", "--baseline", "old")
    assert result.status == 1
    assert "ok    cycles" in result.out and "FAIL  busy cycles" in result.out


@pytest.mark.parametrize(
    ("program", "arguments", "options", "cause"),
    [
        (OLD, [], {"max_cycles": 5000}, "incomplete"),
        ("sort", [8], {"baud": 0, "collect": "timing"}, "incomplete"),
        (OLD.replace("int round = 0;", "int round = ({ return 3; 0; });"), [], {}, "status 3"),
        (OLD.replace("mix();", "for (;;);"), [], {}, "endings differ"),
        (OLD, ["1"], {}, "arguments differ"),
        (OLD, [], {"window": Window(start="fill")}, "windows differ"),
        (OTHER.replace("void", "__attribute__((noinline)) void"), [], {}, "programs differ"),
    ],
    ids=["stopped", "lossy", "failed", "hung", "arguments", "window", "program"],
)
def test_other_work_never_passes(daprof, record, program, arguments, options, cause):
    record("old", OLD)
    record("new", program, *arguments, **options)
    for new, old in (("new", "old"), ("old", "new")):
        result = daprof("check", new, "--baseline", old, "--max-regression", "1e6")
        assert (result.status, result.out) == (2, "")
        assert cause in result.err and len(result.err.splitlines()) == 2
    assert cause in " ".join(diff(daprof)["warnings"])


def test_what_is_meant_can_be_allowed(daprof, record):
    record("old", OLD.replace("return 0", "return 7"))
    record("new", OLD.replace("return 0", "return 7"), "x")
    options = ("check", "new", "--baseline", "old", "--exit-status", 7)
    assert [daprof(*options).status, daprof(*options, "--any-workload").status] == [2, 0]
    record("new", OLD)
    assert daprof(*options).status == 2


def test_a_cut_empty_or_missing_file_never_passes(daprof, record):
    record("old", OLD, sources=False)
    whole = Path("old").read_bytes()
    for size in (0, 100, len(whole) // 2, len(whole) - 200, len(whole) - 1):
        Path("new").write_bytes(whole[:size])
        assert daprof("check", "new", "--baseline", "old").status == 2
        assert daprof("check", "old", "--baseline", "new").status == 2
    assert daprof("check", "old", "--baseline", "none").status == 2
    for limit in ("nan", "inf", "-1", "much"):
        assert daprof("check", "old", "--baseline", "old", "--max-regression", limit).status == 2


def test_a_nest_on_one_line_is_matched_outer_to_outer_whatever_the_code_s_order(daprof, record):
    nest = """volatile int sink, n = 30;
    int main(void) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) sink++; return 0; }"""
    for name, level in (("old", "-O0"), ("new", "-O2")):
        record(name, nest, flags=[level])
    rows = [(row["old"]["count"], row["new"]["count"]) for row in diff(daprof)["loops"]]
    assert sorted(rows) == [(31, 30), (930, 900)]
