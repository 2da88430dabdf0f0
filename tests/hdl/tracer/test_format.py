"""Golden bytes. Captures outlive releases: if these change, so must the capture's version."""

import random
import zlib

import pytest

from daprof_hdl.config import Config
from daprof_hdl.profiler.tracer.tracer import longest_packet
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.trace import Periods
from tests.hdl.tracer.cases import CONFIG, PERIODS, random_steps
from tests.models.pipeline import placed_steps
from tests.models.tracer import trace_payloads
from tests.support.streams import to_cycles


def test_a_loop_of_three_passes_bit_by_bit():
    row = {"valid": 1, "pc": 0x8000, "kind": Kind.JUMP, "conditional": 1, "word": 0x1AFF_FFFE}
    rows = [row | {"taken": 1, "target": 0x8000}] * 2 + [row | {"target": 0x8004}]

    def low(value, bits):
        return f"{value:0{bits}b}"[::-1]

    bits = low(0x1000, 16) + low(0, 96)  # packet 0, a sync at the start
    bits += "11" + "1 11 11 0" + "00 0"  # a note (31 in order 2), after 0 steps
    bits += low(0b1_0010_0010, 16) + "0" + low(0x8000, 16) + "0"  # retired, fresh, stack; the pc
    bits += "00 0" + "00 0"  # two runs of 0: a cleared predictor says "not taken"
    bits += "11" + "1 11 11 0" + "1 1 0"  # a note, after 3 steps in order 1
    bits += low(1, 16) + "0" + low(3 * 0x1AFF_FFFE, 32)  # it closes; the checksum
    first, last = trace_payloads(placed_steps(to_cycles(rows), Config()), Config(), timing=False)
    assert low(int.from_bytes(first, "little"), 8 * len(first)) == bits.replace(" ", "").ljust(
        8 * len(first), "0"
    )
    assert last.hex(" ", -2) == "0150 0300 0000 0000 0300 0000 0000 0000 0000"


@pytest.mark.parametrize(("timing", "crc"), [(False, 4088054413), (True, 3739595148)])
def test_the_predictions_stay_as_they_are(timing, crc):
    rng, rows, pc = random.Random(0), [], 0
    places = [rng.randrange(1 << 20) | 1 for _ in range(300)]
    for _ in range(2000):
        kind, taken = Kind(1 + pc // 2 % 6), rng.random() < 0.8
        target = places[(pc + rng.randrange(2)) % 300] if taken else pc + 2
        rows += [{"cause": Cause(2 + pc % 5)}] * (pc % 7 * rng.choice((1, 1, 1, 20)))
        row = {"valid": 1, "pc": pc, "target": target, "word": pc, "short": 1, "conditional": 1}
        rows += [row | {"kind": kind, "taken": taken}] + [{"cause": Cause.FLUSH}] * 2 * taken
        pc = target
    payloads = trace_payloads(placed_steps(to_cycles(rows), Config()), Config(), timing=timing)
    assert zlib.crc32(b"".join(payloads)) == crc


@pytest.mark.parametrize("periods", [PERIODS, Periods()])
def test_packets_of_the_wildest_steps_fit_the_buffer(periods):
    rng, placed = random.Random(0), random_steps(0, 1000, unruly=True)
    for step, place in placed:
        step["target"] = rng.getrandbits(32)
        step["stalls"] = {name: rng.randrange(512, 1024) for name in step["stalls"]}
        place |= {"depth": 0xFFFF, "floor": 0, "returned": 0}
    longest = max(map(len, trace_payloads(placed, CONFIG, timing=True, periods=periods)))
    assert longest_packet(CONFIG, periods) / 4 < longest <= longest_packet(CONFIG, periods)
