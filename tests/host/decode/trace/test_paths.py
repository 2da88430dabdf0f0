"""The profiler's RTL and the decoder together, against Unicorn and the retire bus."""

import numpy as np
import pytest

from daprof.decode.path import UNKNOWN, RunFlag
from daprof.decode.trace.decoder import OVERFLOW
from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof.settings import Window
from daprof_firmware.build import NEED_TIMER, WORKLOADS, build_workload
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.steps import STALLS
from daprof_sim.records import column
from tests.host.decode.trace.sources import GENERATED, MIXED, PATCHED, mixed, tasks
from tests.models.pipeline import Setup, placed_steps
from tests.support.exact_profile import runs_of
from tests.support.programs import build_text
from tests.support.traced import CONFIG, Retired, decode
from tests.support.unicorn_run import run_unicorn


def stack_changes(runs):
    """For each run that pops or pushes: the instructions so far, and how many frames of each."""
    calls = runs["flags"] & RunFlag.CALL != 0
    changes = np.column_stack([np.cumsum(runs["count"]), runs["pops"], calls])
    return changes[calls | (runs["pops"] > 0)].tolist()


def assert_whole(decoded, execution):
    decoder = decoded.decoder
    assert decoder.gaps == []
    assert np.array_equal(decoded.indices, execution.indices)
    assert decoder.instructions == len(execution.pcs)
    assert decoder.cycles == decoded.runs["cycles"].sum() == len(execution.cycles)
    assert np.array_equal(decoder.costs.stalls, execution.stalls())


@pytest.mark.parametrize("thumb", [False, True])
def test_instructions_and_stalls_are_the_retire_buses(thumb):
    execution = mixed(thumb=thumb)
    assert_whole(execution.decode(), execution)


@pytest.mark.parametrize("thumb", [False, True])
@pytest.mark.parametrize("name", WORKLOADS)
def test_each_workload_decodes_to_the_path_that_unicorn_takes(name, thumb):
    execution = Retired(build_workload(name, thumb=thumb), 1)
    decoded = execution.decode()
    assert_whole(decoded, execution)
    if name not in NEED_TIMER:
        pcs = execution.program.flow.instructions["pc"][decoded.indices]
        assert np.array_equal(pcs, run_unicorn(execution.program, [1]).pcs)


@pytest.mark.parametrize("thumb", [False, True])
def test_frames_go_on_past_the_hardwares_depth(thumb):
    execution = mixed(thumb=thumb)
    reference = runs_of(execution.program, run_unicorn(execution.program, [6], sp=True))
    changes = stack_changes(execution.decode("flow").runs)
    assert changes == stack_changes(reference)
    assert max(pops for _, pops, _ in changes) > CONFIG.call_depth


def test_a_run_stays_in_one_block_and_without_timing_costs_its_count():
    execution = mixed()
    for link in (execution.trace("flow"), execution.trace("timing")):
        decoded = decode(execution.program, link, timing=False)
        runs, blocks = decoded.runs, execution.program.flow.instructions["block"]
        assert np.array_equal(decoded.indices, execution.indices)
        assert np.array_equal(blocks[runs["first"]], blocks[runs["first"] + runs["count"] - 1])
        assert np.array_equal(runs["cycles"], runs["count"])
        assert not decoded.decoder.costs.stalls.any()


def test_the_path_needs_no_loop_map():
    execution = mixed(thumb=True)
    assert_whole(execution.decode(loop_map=False), execution)


def test_interrupts_tasks_and_long_waits():
    execution = tasks()
    decoded = execution.decode()
    assert_whole(decoded, execution)
    runs = decoded.runs
    idle = np.count_nonzero(column(execution.cycles, "cause") == Cause.IDLE.value)
    assert runs["idle"].sum() == decoded.decoder.costs.stalls[:, STALLS.index(Cause.IDLE)].sum()
    assert runs["idle"].sum() == idle > 10 << CONFIG.stall_bits

    placed = placed_steps(execution.cycles, CONFIG, Setup())
    contexts = [place["context"] for step, place in placed if step["retired"]]
    assert set(contexts) == {0, 1, CONFIG.tasks}
    for flow in (decoded, execution.decode("flow")):
        runs = flow.runs
        assert np.repeat(runs["context"], runs["count"]).tolist() == contexts
        entries = runs[(runs["flags"] & RunFlag.FRESH != 0) & (runs["count"] == 0)]
        assert len(entries) == sum(step["kind"] is Kind.INTERRUPT for step, _ in placed) > 10
        assert set(execution.program.flow.instructions["pc"][entries["first"]]) == {0x18}


def test_code_outside_the_elf_is_unknown_and_may_call_back():
    execution = Retired(build_text(GENERATED))
    decoded = execution.decode()
    assert_whole(decoded, execution)
    assert np.count_nonzero(decoded.indices == UNKNOWN) == 30
    unknown = decoded.runs[decoded.runs["first"] == UNKNOWN]
    assert unknown["pops"].sum() == np.count_nonzero(unknown["flags"] & RunFlag.CALL) == 10


def patched(section, rounds):
    return Retired(build_text(PATCHED, flags=[f'-DSECTION="{section}"', f"-DROUNDS={rounds}"]))


def test_code_that_a_store_changed_is_unknown_from_then_on():
    execution = patched(".text", 50)
    decoded = execution.decode()
    expected = execution.indices.copy()
    answers = np.flatnonzero(execution.pcs == execution.program.symbols.address_of("answer"))
    expected[answers[50:]] = UNKNOWN
    assert decoded.decoder.gaps == []
    assert np.array_equal(decoded.indices, expected)


def test_changed_code_among_variables_is_a_gap():
    execution = patched(".data.ram", 70_000)
    decoded = execution.decode("flow")
    answers = np.flatnonzero(execution.pcs == execution.program.symbols.address_of("answer"))
    gaps = decoded.decoder.gaps
    assert all("was not as program.elf has it" in gap.reason for gap in gaps)
    given = np.concatenate([start + np.arange(len(part)) for start, part in decoded.stretches()])
    assert np.isin(answers[[0, -1]], given).all()
    assert not np.isin(answers[70_000:140_000], given).any()
    assert_stretches(decoded, execution)


def test_an_instruction_that_the_elf_lists_as_data_is_a_gap_and_no_wrong_elf():
    # A load from it makes it data beyond doubt.
    text = """.global _start
        _start: ldr r2, 1f
        1: .word 0xe1a00000
        mov r0, #0x18; ldr r1, =0x20026; svc 0x123456"""
    execution = Retired(build_text(text, "S", bare=True))
    (gap,) = execution.decode().decoder.gaps
    assert gap.reason == "near 0x8000, code ran that program.elf does not list"
    assert gap.instructions == len(execution.pcs)


def assert_stretches(decoded, execution):
    for start, indices in decoded.stretches():
        assert np.array_equal(indices, execution.indices[start : start + len(indices)])
    assert start + len(indices) == len(execution.indices)


def test_a_window_gives_its_calls_with_the_frames_above_them():
    execution = mixed()
    program = execution.program
    decoded = execution.decode(window=Window(start="frame", skip=1, count=3))
    starts = np.flatnonzero(execution.pcs == program.symbols.address_of("frame"))[1:4]
    site = execution.indices[starts[0] - 1]
    ends = [start + np.argmax(execution.indices[start:] == site + 1) for start in starts]
    expected = [execution.indices[start:end] for start, end in zip(starts, ends, strict=True)]
    assert decoded.decoder.gaps == []
    assert np.array_equal(decoded.indices, np.concatenate(expected))

    flags = decoded.runs["flags"]
    restored = decoded.runs["first"][flags & RunFlag.RESTORED != 0].reshape(3, -1)
    assert np.count_nonzero(flags & RunFlag.RESTART) == 3
    assert flags[0] == RunFlag.RESTART | RunFlag.RESTORED
    assert (restored[:, -1] == site).all()
    assert (program.flow.instructions["kind"][restored] == Kind.CALL.value).all()


def test_a_window_that_never_opens_gives_nothing_and_no_gap():
    decoded = mixed().decode(window=Window(start="frame", skip=100))
    assert (len(decoded.runs), decoded.decoder.gaps) == (0, [])


@pytest.mark.parametrize(("baud", "least", "most"), [(0, 1, 1), (10_000_000, 2, 12)])
def test_a_slow_link_gives_few_gaps_of_known_size(baud, least, most):
    execution = mixed(100)
    decoded = execution.decode(baud=baud)
    decoder = decoded.decoder
    assert least <= len(decoder.gaps) <= most
    assert {gap.reason for gap in decoder.gaps} == {OVERFLOW}
    assert decoder.cycles + sum(gap.cycles for gap in decoder.gaps) == len(execution.cycles)
    assert_stretches(decoded, execution)


def test_a_link_with_room_loses_nothing_though_the_core_never_waits():
    execution = mixed(100)
    decoded = execution.decode("flow", baud=100_000_000)
    assert decoded.decoder.gaps == []
    assert np.array_equal(decoded.indices, execution.indices)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (MIXED.replace("1.37", "n").replace("% 100", "% 99"), {}),
        (MIXED.replace("sink += 3", "sink += 4"), {}),  # the same path, and one other word
        (MIXED, {"thumb": True}),
        (MIXED, {"flags": ["-Wl,-Ttext-segment=0x100000"]}),
    ],
    ids=["edited", "one constant", "thumb", "moved"],
)
def test_another_build_is_refused(text, options):
    other = Program.load(build_text(text, **options))
    with pytest.raises(DaprofError, match="does not fit program"):
        decode(other, mixed().trace())
