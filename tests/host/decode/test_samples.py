import random
from functools import cache

import numpy as np
import pytest

from daprof.capture.packets import Packet, read_packets
from daprof.decode.samples import LONGEST_PERIOD, MISSING, read_samples, sampler_settings
from daprof.errors import DaprofError
from daprof_hdl.packets import PacketKind
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.samples import FULL_STACK_EVERY, Event, Sampling
from tests.support.sampled import CONFIG, record_stream, samples_in
from tests.support.streams import random_cycles, to_cycles

GOLDEN_SAMPLE = bytes.fromhex(
    "04800000"  # the return address
    "0001 0002"  # the jump, within 64 KB
    "0102 0080 0000"  # the call, from further away
    "01010100 00100020"  # pc and sp
    "000000 000000"  # block, offset and unit
    "8000 30"  # the event, the number and the cause
    "02 20 20 0000"  # the step's cycles and miss, and the frame
)


@cache
def received():
    return record_stream(random_cycles(5, 3000, recursion=0.5, interrupts=0), period=10)


@pytest.mark.parametrize("period", [1, 1000, 4096, 4097, 10_007, 8191, 10**9, LONGEST_PERIOD])
def test_periods_keep_twelve_bits(period):
    fields = Sampling.from_bits(sampler_settings("cycles", period)["sampling"])
    assert (fields.unit + 1) << fields.shift == pytest.approx(period, rel=1 / 4096)
    assert not fields.grow


def test_event_names_may_be_typed_loosely():
    assert sampler_settings(" DCache-Misses") == sampler_settings("dcache_misses")


@pytest.mark.parametrize(
    ("event", "period", "words"),
    [("misses", 1, "dcache_misses"), ("cycles", 0, "Give 1"), ("cycles", 1 << 40, "Give 1")],
)
def test_bad_settings_name_the_remedy(event, period, words):
    with pytest.raises(DaprofError, match=words):
        sampler_settings(event, period)


def test_no_packets_are_no_samples():
    samples = read_samples([], CONFIG)
    assert (len(samples), samples.counters, samples.final) == (0, None, False)


@pytest.mark.parametrize("seed", range(12))
def test_damage_costs_only_the_samples_that_it_hits(seed):
    rng, whole, damaged = random.Random(seed), samples_in(received()), bytearray(received())
    for _ in range(rng.randint(1, 8)):
        at = rng.randrange(len(damaged) - 400)
        damaged[at : at + rng.choice((0, 1, 1, 200))] = rng.randbytes(rng.choice((1, 3)))
    samples = samples_in(bytes(damaged))
    kept = np.searchsorted(whole.position, samples.position)
    assert samples.lost == len(whole) - len(samples)
    assert samples.counters == whole.counters
    for name in ("position", "weight", "pc", "sp", "cause", "sources", "targets"):
        assert np.array_equal(getattr(samples, name), getattr(whole, name)[kept])
    unsure = 0
    for index, true_index in zip(samples.stack, whole.stack[kept], strict=True):
        stack, true = samples.stacks[index], whole.stacks[true_index]
        assert all(frame in (MISSING, other) for frame, other in zip(stack, true, strict=True))
        unsure += stack != true
    assert unsure < FULL_STACK_EVERY * max(1, samples.lost)


def test_a_cut_stream_keeps_its_latest_snapshot():
    whole, samples = samples_in(received()), samples_in(received()[: len(received()) * 3 // 4])
    assert not samples.final
    assert 0 < samples.counters[Event.CYCLES] < whole.counters[Event.CYCLES]
    assert set(samples.weight) == {10}


def test_the_last_samples_are_missed_too():
    packets = list(read_packets([received()]))
    last = max(n for n, packet in enumerate(packets) if packet.kind is PacketKind.SAMPLE)
    samples = read_samples(packets[:last] + packets[last + 1 :], CONFIG)
    assert samples.lost == 1
    assert set(samples.weight) == {10}


@pytest.mark.parametrize("kind", [PacketKind.SAMPLE, PacketKind.COUNTERS])
def test_payloads_of_another_form_are_refused(kind):
    rng = random.Random(1)
    for size in (1, 3, 23, 25, 41, 121, 701):
        with pytest.raises(DaprofError, match="record again"):
            read_samples([Packet(kind, rng.randbytes(size), 0, 0)], CONFIG)


def test_golden_bytes():
    step = {"valid": 1, "sp": 0x2000_1000, "taken": 1}
    rows = [
        step | {"pc": 0x8000, "target": 0x1_0200, "kind": Kind.CALL},
        step | {"pc": 0x1_0200, "target": 0x1_0101, "kind": Kind.JUMP},
        {"cause": Cause.DATA, "data_miss": 1},
        step | {"pc": 0x1_0101, "target": 0x1_0103, "taken": 0, "short": 1},
    ]
    sample, counters, _ = read_packets([record_stream(to_cycles(rows), "data_stalls", 1)])
    assert sample.payload.hex(" ", -2) == GOLDEN_SAMPLE.hex(" ", -2)
    totals = [4, 3, 0, 0, 1, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0]
    assert counters.payload == b"".join(n.to_bytes(8, "little") for n in totals) + b"\x01\x48"

    samples = read_samples([sample, counters], CONFIG)
    assert (samples.pc[0], samples.sp[0], samples.cause[0]) == (0x1_0101, 0x2000_1000, 3)
    assert samples.stacks == [(0x8004,)]
    assert samples.sources[0, : samples.branches[0]].tolist() == [0x1_0200, 0x8000]
    assert samples.targets[0, :2].tolist() == [0x1_0101, 0x1_0200]
