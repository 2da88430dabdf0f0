"""Samples of real programs on the simulated system."""

import re
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest

import daprof
from daprof.analysis.sampled.analysis import UNRESOLVED_NAME, SampledAnalysis
from daprof.analysis.sampled.hot_traces import HotTraces
from daprof.analysis.sampled.stack_paths import UNRESOLVED, stack_paths
from daprof.decode.samples import read_samples
from daprof.errors import DaprofError
from daprof.profile import Profile
from daprof_hdl.packets import PacketKind
from tests.support.programs import build_text
from tests.support.sampled import record_program, samples_of
from tests.support.unicorn_run import run_unicorn

# `left` and `right` have frames of one size, so only return addresses tell their `twin`s apart.
SOURCE = """
#include <stdlib.h>
#define KEEP __attribute__((noipa))
volatile int sink, table[1 << 15];
KEEP void work(int n) { while (n--) sink += n; }
KEEP void twin(int n) { while (n--) sink -= n; }
KEEP void left(void) { twin(100); sink++; }
KEEP void right(void) { twin(200); sink--; }
KEEP void roomy(void) { volatile int pad[40]; pad[0] = 1; work(300); sink += pad[0]; }
KEEP void descend(int n) { if (n) descend(n - 1); else work(200); sink++; }
KEEP void stride(int from) { for (int n = 0; n < 40; n++) sink += table[(from + n) * 8 & 32767]; }
int main(int argc, char **argv) {
    for (int n = atoi(argv[1]); n--;) { left(); right(); roomy(); descend(3); stride(40 * n); }
    return 0;
}
"""


def record(rounds=40, **settings):
    settings.setdefault("window", daprof.Window(start="main"))
    return record_program(build_text(SOURCE), rounds, **settings)


def from_main(path):
    return tuple(path.stack[path.stack.index("main") + 1 :] if "main" in path.stack else path.stack)


def hot_paths(profile):
    return {from_main(path): path for path in profile.paths if path.share > 0.05}


def fill(capture, samples):
    profile = Profile(summary=replace(capture.profile("trace").summary, gaps=[], notes=[]))
    analysis = SampledAnalysis(capture.program, capture.config, samples)
    analysis.summarize(profile.summary)
    analysis.fill(profile)
    return profile


def test_samples_of_instructions_name_unicorn_s():
    """Counted from the first `left`, since start-up depends on the host."""
    window = daprof.Window(start="left", stop="exit")
    capture = record(3, collect="samples", event="instructions", period=37, window=window)
    samples, pcs = samples_of(capture), run_unicorn(build_text(SOURCE), ["3"]).pcs
    start = capture.program.symbols.address_of("left")
    assert len(samples) > 300
    assert np.array_equal(samples.pc, pcs[np.argmax(pcs == start) + samples.position])


def test_rows_hold_the_trace_s_figures_within_their_bars():
    sampled, true = (record(period=50).profile(basis) for basis in ("samples", "trace"))
    assert sum(row.self_cycles for row in sampled.functions) == true.summary.cycles
    assert sum(row.cycles for row in sampled.contexts) == true.summary.cycles
    assert sum(path.share for path in sampled.paths) == pytest.approx(1)
    assert asdict(sampled.summary.topdown) == pytest.approx(asdict(true.summary.topdown))

    held = []
    for name, key in (("functions", "address"), ("loops", "header")):
        truths = {getattr(row, key): row for row in getattr(true, name)}
        for row in getattr(sampled, name):
            truth, error = truths[getattr(row, key)], row.error
            assert row.basis == "samples"
            assert error.cycles < 0.015 * true.summary.cycles
            held += [abs(row.cycles - truth.cycles) <= error.cycles]
            held += [abs(row.self_cycles - truth.self_cycles) <= error.self_cycles]
            for category, share in asdict(row.topdown).items() if row.topdown else ():
                bar = getattr(error.topdown, category)
                held += [abs(share - getattr(truth.topdown, category)) <= bar]
    assert len(held) > 60
    assert np.mean(held) >= 0.95


def test_the_hardware_s_stack_tells_callers_apart():
    paths = hot_paths(record(period=50).profile("samples"))
    recursion = ("descend",) * 4 + ("work",)
    assert paths.keys() >= {("left", "twin"), ("right", "twin"), ("roomy", "work"), recursion}
    assert paths["right", "twin"].share == pytest.approx(2 * paths["left", "twin"].share, rel=0.05)
    assert not any(path.ambiguous for path in paths.values())


def test_stack_height_tells_apart_only_frames_of_other_sizes():
    paths = hot_paths(record(period=50).profile("samples", by_height=True))
    assert paths[UNRESOLVED_NAME, "twin"].ambiguous
    assert not paths[("descend",) * 4 + ("work",)].ambiguous
    assert ("left", "twin") not in paths


def test_a_frame_that_cannot_lead_to_the_next_is_not_trusted():
    capture = record(period=50)
    samples, symbols = samples_of(capture), capture.program.symbols
    in_twin = symbols.indices(samples.pc) == symbols.indices(symbols.address_of("twin"))
    moved = replace(samples, pc=np.where(in_twin, symbols.address_of("stride"), samples.pc))
    paths = stack_paths(capture.program.flow, moved)
    unresolved = np.array([UNRESOLVED in path for path in paths.distinct])[paths.index]
    assert np.array_equal(unresolved, in_twin)


def test_lost_samples_are_marked_and_not_scaled_over():
    capture = record(period=50)
    packets = [packet for packet in capture.packets() if packet.kind is not PacketKind.TRACE]
    samples = read_samples(packets[:1000] + packets[1500:], capture.config)
    profile = fill(capture, samples)
    assert not profile.summary.complete
    assert f"{samples.lost} samples were lost" in profile.summary.gaps[0]
    measured = sum(row.self_cycles for row in profile.functions)
    assert measured == profile.summary.cycles - 50 * samples.lost
    true = {tuple(path.stack) for path in capture.profile("trace").paths}
    assert all(path.ambiguous or tuple(path.stack) in true for path in profile.paths)


def test_bars_hold_at_115200_baud_and_the_report_says_how_long_to_run():
    true = {row.name: row for row in record(period=50).profile("trace").functions}
    whole = sum(row.self_cycles for row in true.values())
    # A slow clock gives the link as much time as a run 50 times as long would.
    profile = record(200, collect="samples", baud=115_200, clock_hz=1_000_000).profile()
    assert profile.summary.complete
    assert 100 < profile.summary.samples < 400
    for row in profile.functions:
        share = true[row.name].self_cycles / whole if row.name in true else 0
        assert abs(row.self_cycles - share * profile.summary.cycles) <= row.error.self_cycles
    advice = re.search(r"at 115,200 baud, run for about (\d+) s", " ".join(profile.summary.notes))
    assert 35 < int(advice[1]) < 60  # 4,268 samples of 95 bytes take 35 s


def test_samples_of_misses_are_not_passed_off_as_cycles():
    profile = record(collect="samples", event="dcache_misses", period=1).profile()
    top, misses = profile.functions[0], profile.summary.counters["dcache_misses"]
    assert (top.name, top.cycles, top.self_cycles, top.topdown) == ("stride", None, None, None)
    assert sum(row.events["dcache_misses"] for row in profile.functions) == misses
    assert profile.summary.sample_event == "dcache_misses"
    assert profile.paths[0].self_cycles is profile.traces[0].share is profile.contexts is None
    assert profile.traces[0].function == profile.loops[0].function == "stride"

    by_cycles = {row.name: row for row in record(period=50).profile("samples").functions}["stride"]
    error = by_cycles.events["dcache_misses"] - top.events["dcache_misses"]
    assert abs(error) <= by_cycles.error.events["dcache_misses"] < 0.25 * misses


def test_an_event_that_never_happens_says_so():
    profile = record(1, collect="samples", event="user2").profile()
    assert profile.functions is None
    assert any("the run had 0 user2" in note for note in profile.summary.notes)


def test_hot_traces_are_the_loops_and_can_aim_at_an_event():
    capture = record(period=50)
    replayed, sampled = capture.profile().traces, capture.profile("samples").traces
    assert {trace.function for trace in replayed[:2]} == {"work", "twin"}
    assert (replayed[0].replayed, sampled[0].replayed) == (True, False)
    assert replayed[0].share == pytest.approx(sampled[0].share, abs=0.01)
    assert replayed[0].source[0].endswith("program.c:5")
    assert 0.97 < sum(trace.share for trace in replayed) <= 1

    traces = HotTraces(capture.program, samples_of(capture), "dcache_misses").rows()
    assert traces[0].function == "stride"
    assert traces[0].events["dcache_misses"] > 0.8
    with pytest.raises(DaprofError, match="--event user0"):
        HotTraces(capture.program, samples_of(capture), "user0")


def test_side_exits_give_the_odds_of_leaving():
    text = """
        .global _start
        _start: ldr r0, =8000
                ldr r2, =1664525
        top:    mla r1, r2, r1, r2
                tst r1, #0xC0000000
        test:   beq rare
                nop; nop; nop; nop; nop; nop
        next:   subs r0, #1
                bne top
                b .
        rare:   nop
                b next
    """
    capture = record_program(build_text(text, "S", bare=True), collect="samples", period=31)
    trace, at = capture.profile().traces[0], capture.program.symbols.address_of
    assert (trace.head, trace.instructions) == (at("next"), 11)
    (side,) = trace.exits
    assert (side.source, side.target) == (at("test"), at("rare"))
    assert side.share == pytest.approx(0.25, abs=0.02)


def test_tasks_and_handlers_stay_apart():
    sampled, true = (
        record_program("scheduler", 1, period=20).profile(b) for b in ("samples", "trace")
    )
    found = {(row.name, row.kind): row.cycles for row in sampled.contexts}
    for row in true.contexts:
        assert found.get((row.name, row.kind), 0) == pytest.approx(
            row.cycles, abs=0.015 * true.summary.cycles
        )
    assert {tuple(path.stack) for path in sampled.paths} <= {tuple(p.stack) for p in true.paths}


def test_a_report_on_samples_needs_no_numba(tmp_path):
    daprof.run(build_text(SOURCE), [1], collect="samples", output=tmp_path / "capture")
    script = (
        "import daprof, sys; assert daprof.open_capture(sys.argv[1]).profile().traces; "
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "capture"], check=True)
