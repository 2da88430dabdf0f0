import json

import pytest

from daprof.api import run
from daprof.estimate.model import Hardware
from daprof.estimate.offload import estimate
from tests.host.cli.conftest import daprof as daprof
from tests.support.programs import build_text

SOURCE = """#define APART __attribute__((noipa))
int from[200], to[200];
volatile int sink, *const timer = (int *)0xf0000000;
APART void copy(int n) {
    for (int i = 0; i < n; i++) to[i] = from[i];
}
APART void jump(int n) { copy(n); }
void (*volatile pointer)(int) = jump;
APART void repeat(int n) {
    for (int i = 0; i < n; i++) pointer(200);
}
APART int hash(int n, int x) {
    while (n--) x = x * x + (x >> 3) * n;
    return x;
}
APART void wait(int n) {
    while (n--) {
        timer[0] = 9000, timer[3] = 0, timer[2] = 1;
        while (!timer[3]);
    }
}
APART void tree(int depth) {
    for (int i = 0; i < depth; i++) tree(depth - 1), sink++;
}
APART int ready(void) { return timer[3]; }
APART void time_out(int tries) { while (!timer[3] && --tries); }
APART void ask(void) { while (!ready()); }
APART void spin(int n) { while (n-- > sink); }
int main(void) {
    timer[0] = 4000, timer[2] = 1, time_out(200), ask(), spin(200);
    repeat(10);
    sink = hash(1000, 3);
    wait(5);
    tree(4);
    return 0;
}
"""


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder, elf = tmp_path_factory.mktemp("captures"), build_text(SOURCE, flags=["-fno-builtin"])
    kinds = ("data", "loops", "samples")
    return {kind: run(elf, output=folder / kind, collect=kind) for kind in kinds}


def rows(capture, **hardware):
    return {row.loop.function: row for row in estimate(capture, Hardware(**hardware)).candidates}


def chosen(found):
    return {row.loop.function for row in found.candidates if row.loop.header in found.best.headers}


def test_the_three_costs_add_up(captures):
    given = {"clock_hz": 100e6, "cycles_per_iteration": 3, "startup": 70, "bandwidth": 200e6}
    copy, whole = rows(captures["data"], **given)["copy"], captures["data"].profile().summary.cycles
    # Ten times, 200 words in and 200 out. The core runs at 50 MHz.
    assert vars(copy.price) == {"startup": 700, "compute": 3000, "transfer": 4000, "total": 7700}
    assert copy.speedup == pytest.approx(whole / (whole - copy.loop.cycles + 7700))
    assert copy.ceiling == pytest.approx(whole / (whole - copy.loop.cycles))
    each = copy.loop.cycles / 2000
    gains = [n for n in range(1, 200) if 70 + n * (1.5 + 2) < n * each]
    assert copy.break_even == gains[0] > 1
    assert rows(captures["data"], **given, overlap=True)["copy"].price.total == 4700


def test_moving_data_can_cost_more_than_the_loop(captures):
    slow = estimate(captures["data"], Hardware(bandwidth=1e6))
    (copy,) = (row for row in slow.candidates if row.loop.function == "copy")
    assert copy.speedup < 1 and copy.break_even is None
    assert chosen(slow) == {"hash", "spin"} and slow.candidates[0].loop.function == "hash"


@pytest.mark.parametrize("kind", ["data", "loops"])
def test_the_best_set_does_not_overlap_through_a_pointer_and_a_tail_call(captures, kind):
    hardware = Hardware(startup=0, bytes_per_iteration=0)
    found = estimate(captures[kind], hardware, max_size=10_000, accelerators=16)
    candidates = {row.loop.function: row for row in found.candidates}
    assert candidates["repeat"].price.compute >= 10 + 2000
    assert min(candidates[name].saved for name in ("copy", "repeat")) > 5000
    assert len(chosen(found) & {"copy", "repeat"}) == 1
    assert "hash" in chosen(found)
    saved = sum(row.saved for row in found.candidates if row.loop.header in found.best.headers)
    whole = found.summary.cycles
    assert found.best.speedup == pytest.approx(whole / (whole - saved))
    single = estimate(captures[kind], hardware, max_size=10_000, accelerators=1)
    assert single.best.headers == [found.candidates[0].loop.header]


@pytest.mark.parametrize("kind", ["data", "loops"])
def test_waiting_and_recursion_are_never_offered(captures, kind):
    found = estimate(captures[kind], Hardware(bytes_per_iteration=0), loops=["wait", "tree"])
    assert not found.candidates and not found.best.headers
    reasons = {row.reason for row in found.rejected if row.loop.function == "wait"}
    assert reasons == {"polls", "holds a polling loop"}
    assert found.rejected[0].loop.cycles > found.summary.cycles / 3


def test_a_wait_with_a_time_out_or_a_call_is_known_by_its_traffic(captures):
    found = estimate(captures["data"], Hardware(), loops=["time_out", "ask", "spin"])
    assert [row.loop.function for row in found.candidates] == ["spin"]
    assert [row.reason for row in found.rejected] == ["polls a device"] * 2


def test_the_idle_task_is_not_offered():
    found = estimate(run("scheduler", [1]), Hardware())
    reasons = {row.loop.function: row.reason for row in found.rejected}
    assert reasons["idle_task"] == "waits for an interrupt"
    assert reasons["filter_task"] == "makes system calls"


def test_unknown_traffic_is_not_taken_to_be_free(daprof, captures):
    result = daprof("estimate", captures["loops"].name)
    assert result.status == 0 and "--collect data" in result.out and "Best set" not in result.out
    found = json.loads(daprof("estimate", captures["loops"].name, "--json").out)
    assert found["best"] is None and found["candidates"][0]["ceiling"] > 1
    assert {row["speedup"] for row in found["candidates"]} == {None}
    stated = daprof("estimate", captures["loops"].name, "--bytes-per-iteration", 1).out
    assert "Best set" in stated and max(map(len, stated.splitlines())) <= 80


def test_a_large_loop_is_offered_only_by_name(captures):
    def offered(**options):
        found = estimate(captures["data"], Hardware(), max_size=1, **options)
        return [row.loop.function for row in found.candidates]

    assert offered() == [] and offered(loops=["program.c:5"]) == ["copy"]


@pytest.mark.parametrize(
    "options",
    [
        "--startup -1",
        "--cycles-per-iteration nan",
        "--bandwidth 0",
        "--accelerators 99",
        "--loop x",
    ],
)
def test_bad_options_are_refused(daprof, captures, options):
    result = daprof("estimate", captures["data"].name, *options.split())
    assert (result.status, result.out) == (2, "") and len(result.err.splitlines()) <= 2


def test_samples_cannot_give_an_estimate(daprof, captures):
    result = daprof("estimate", captures["samples"].name)
    assert result.status == 2 and "--collect data" in result.err
