"""The sampler within the whole profiler's free-running model."""

from bisect import bisect_left
from functools import cache

import numpy as np
import pytest

from daprof.analysis.sampled.intervals import Tally, margin
from daprof.capture.packets import read_packets
from daprof.decode.samples import CAUSE_EVENTS, MISSING, NAMES, read_samples
from daprof_hdl.packets import PacketKind, summary_layout
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.samples import Event
from tests.models import sampler as model
from tests.models.pipeline import placed_steps
from tests.support.sampled import CONFIG, record_stream, samples_in
from tests.support.streams import random_cycles, to_cycles


@cache
def walk(seed, steps, **options):
    cycles = random_cycles(seed, steps, **options)
    return cycles, placed_steps(cycles, CONFIG)


def retire(pc, target=None, sp=0x1_0000, kind=Kind.JUMP):
    if target is None:
        return {"valid": 1, "pc": pc, "target": pc + 4, "sp": sp}
    return {"valid": 1, "pc": pc, "target": target, "sp": sp, "kind": kind, "taken": 1}


def ring(length):
    """A loop of one-cycle instructions at 0x100."""
    last = 0x100 + 4 * (length - 1)
    return [*(retire(pc) for pc in range(0x100, last, 4)), retire(last, 0x100)]


def summary_in(received):
    *_, last = read_packets([received])
    return summary_layout(CONFIG).from_bits(int.from_bytes(last.payload, "little"))


def share_of(samples, chosen):
    """With its error bar."""
    tally = Tally.of(chosen.astype(int), samples.weight.astype(float), 2)
    return tally.total[1] / tally.total.sum(), margin(tally, tally.whole())[1]


@pytest.mark.parametrize("event", Event, ids=NAMES.get)
def test_every_event_is_counted_and_sampled(event):
    cycles, placed = walk(5, 3000)
    period = max(1, model.counters(placed)[event] // 150)
    samples = samples_in(record_stream(cycles, NAMES[event], period))
    model.check(samples, placed, CONFIG)
    assert len(samples) >= 150
    assert (samples.position // period).tolist() == list(range(len(samples)))


@pytest.mark.parametrize(
    ("options", "period", "baud"),
    [
        ({}, 1, None),
        ({}, 5000, None),
        ({"stalls": 0}, 3, None),
        ({"tasks": 20, "interrupts": 0.1}, 11, None),
        ({}, 7, 50_000_000),
        ({}, 1, 0),
    ],
    ids=str,
)
def test_random_streams(options, period, baud):
    cycles, placed = walk(5, 3000, **options)
    model.check(samples_in(record_stream(cycles, period=period, baud=baud)), placed, CONFIG)


def descent(depth, body):
    """Calls `depth` deep, runs `body` instructions at 0x2000, and returns to 0x108."""
    sps = [0x1_0000 - 8 * n for n in range(depth + 1)]
    rows = [retire(0x104, 0x1000, sps[0], Kind.CALL)]
    for n in range(1, depth):
        inner = 0x1000 + 16 * n if n < depth - 1 else 0x2000
        at = 0x1000 + 16 * (n - 1)
        rows += [retire(at, sp=sps[n]), retire(at + 4, inner, sps[n], Kind.CALL)]
    rows += [retire(0x2000 + 4 * n, sp=sps[depth]) for n in range(body)]
    at = 0x2000 + 4 * body
    for n in reversed(range(depth)):
        back = 0x1000 + 16 * (n - 1) + 8 if n else 0x108
        rows.append(retire(at, back, sps[n], Kind.POP))
        at = back
    return rows


def test_stacks_deeper_than_the_hardware_s_say_so():
    cycles = to_cycles([*descent(200, 50), retire(0x108, 0x104)] * 3)
    samples = samples_in(record_stream(cycles, period=9))
    model.check(samples, placed_steps(cycles, CONFIG), CONFIG)
    assert any(stack[-1:] == (MISSING,) for stack in samples.stacks)


def test_snapshots_are_atomic_and_the_categories_sum_to_the_cycles():
    cycles, placed = walk(5, 3000)
    totals = {event: model.running_totals(placed, event) for event in Event}
    packets = read_packets([record_stream(cycles, period=20)])
    snapshots = [packet for packet in packets if packet.kind is PacketKind.COUNTERS]
    assert len(snapshots) > 3
    for packet in snapshots:
        counters = read_samples([packet], CONFIG).counters
        step = bisect_left(totals[Event.CYCLES], counters[Event.CYCLES])
        assert counters == {event: totals[event][step] for event in Event}
        assert sum(counters[event] for event in CAUSE_EVENTS.values()) == counters[Event.CYCLES]


@pytest.mark.parametrize("period", [64, 100, 8192])
def test_a_program_of_the_sampling_period_does_not_alias(period):
    cycles = to_cycles(ring(period))
    count = 4000 if period < 1000 else 240
    samples = samples_in(
        record_stream(np.tile(cycles, (20, 1)), period=period, repeats=count // 20)
    )
    assert len(samples) == count
    bins = 20 if period == 100 else 16
    seen = np.bincount((samples.pc - 0x100) // 4 * bins // period, minlength=bins)
    assert np.sum((seen - count / bins) ** 2 / (count / bins)) < 44  # chi-squared, p = 0.001


def test_a_stall_is_blamed_on_the_instruction_that_waits():
    """The wait is longer than a step can hold, and than the period."""
    first, waiting, branch = ring(3)
    rows = [first, *[{"cause": Cause.DATA}] * 2995, waiting, branch, *[{"cause": Cause.FLUSH}] * 2]
    samples = samples_in(record_stream(to_cycles(rows), period=1, repeats=2))
    pairs, counts = np.unique(np.stack([samples.pc, samples.cause]), axis=1, return_counts=True)
    assert {(pc, Cause(cause)): n for (pc, cause), n in zip(pairs.T, counts, strict=True)} == {
        (0x100, Cause.RETIRE): 2,
        (0x104, Cause.DATA): 2 * 2995,
        (0x104, Cause.RETIRE): 2,
        (0x108, Cause.RETIRE): 2,
        (0x108, Cause.FLUSH): 4,
    }


def test_long_samples_on_a_slow_link_are_not_underrated():
    """In the deep half of the time, a sample is several times as long."""
    deep = descent(120, 3000)
    shallow = [retire(0x108, 0x8000), *(retire(0x8000 + 4 * n) for n in range(len(deep) - 2))]
    cycles = to_cycles([*deep, *shallow, retire(shallow[-1]["target"], 0x104)])
    received = record_stream(cycles, period=16, baud=100_000_000, repeats=300)
    samples = samples_in(received)
    assert samples.period.max() >= 1024
    assert samples.weight.sum() == 300 * len(cycles)
    assert summary_in(received).lost_steps == 0
    share, error = share_of(samples, samples.pc >= 0x8000)
    assert abs(share - 0.5) < error < 0.04


@pytest.mark.parametrize("baud", [0, 3_000_000, 500_000_000])
def test_keeps_up_with_a_branch_in_every_cycle(baud):
    received = record_stream(np.tile(to_cycles(ring(1)), (600_000, 1)), period=1, baud=baud)
    samples = samples_in(received)
    assert summary_in(received).lost_steps == 0
    assert samples.counters[Event.TAKEN_BRANCHES] == samples.weight.sum() == 600_000
    assert set(samples.sources[1:].ravel()) <= {0, 0x100}


def test_the_default_period_grows_with_the_run():
    idle = to_cycles([{"cause": Cause.IDLE}] * 999 + ring(1))
    samples = samples_in(record_stream(np.tile(idle, (100, 1)), repeats=35))
    assert np.unique(samples.period).tolist() == [256, 512, 1024]
    assert 8000 < len(samples) < 9000
