"""Traces that are cut, damaged or joined late. The model writes them, with frequent syncs."""

import os
import random
import subprocess
import sys
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from daprof.capture.packets import Packet
from daprof.decode.path import RunFlag
from daprof.decode.trace.decoder import CUT, LOST_PACKETS, LOST_STEPS
from daprof.errors import DaprofError
from daprof_hdl.packets import PacketKind
from daprof_hdl.trace import Periods
from daprof_sim.records import column
from tests.host.decode.trace.sources import mixed, tasks
from tests.models.pipeline import Setup, placed_steps
from tests.models.tracer import trace_payloads
from tests.support.traced import CONFIG, decode, on_the_link

PERIODS = Periods(packet_steps=700, packet_weight=200, sync_steps=3000)
EXECUTIONS = {"mixed": lambda: mixed(2, thumb=True), "tasks": tasks}


@cache
def steps_of(name):
    return placed_steps(EXECUTIONS[name]().cycles, CONFIG, Setup(mapped=False))


@cache
def payloads_of(name, timing=True):
    return trace_payloads(steps_of(name), CONFIG, timing=timing, periods=PERIODS)


def as_packets(payloads):
    return [Packet(PacketKind.TRACE, payload, 0, 0) for payload in payloads]


def damaged(link, rng):
    link = bytearray(link)
    for _ in range(rng.randint(1, 3)):
        at, length = rng.randrange(len(link)), rng.choice((1, 1, 30, 600))
        match rng.choice(("cut", "flip", "flip", "drop", "drop", "insert")):
            case "cut":
                del link[max(at, 1) :]
            case "flip":
                link[at] ^= 1 << rng.randrange(8)
            case "drop":
                del link[max(at, 1) : at + length]
            case "insert":
                link[at:at] = rng.randbytes(length)
    return bytes(link)


@pytest.mark.parametrize("name", EXECUTIONS)
def test_what_is_given_is_right_and_the_rest_is_in_gaps(name):
    execution, rng = EXECUTIONS[name](), random.Random(name)
    link, given = on_the_link(payloads_of(name)), []
    for _ in range(150):
        decoded = decode(execution.program, damaged(link, rng))
        decoder, gaps = decoded.decoder, decoded.decoder.gaps
        for start, indices in decoded.stretches():
            assert np.array_equal(indices, execution.indices[start : start + len(indices)])
        assert {gap.reason for gap in gaps} <= {CUT, LOST_PACKETS}
        assert decoder.cycles == decoder.instructions + decoder.costs.stalls.sum()
        assert (decoder.costs.stalls <= execution_stalls(name)).all()
        if not gaps or gaps[-1].instructions is not None:
            assert decoder.instructions + sum(g.instructions for g in gaps) == len(execution.pcs)
            assert decoder.cycles + sum(g.cycles for g in gaps) == len(execution.cycles)
        given.append(decoder.instructions / len(execution.pcs))
    assert 0.6 < np.median(given) < 1


@cache
def execution_stalls(name):
    return EXECUTIONS[name]().stalls()


def test_a_cut_at_any_byte_keeps_the_packets_before_it():
    execution = EXECUTIONS["mixed"]()
    link = on_the_link(payloads_of("mixed", timing=False)[:4])
    sizes = set()
    for end in range(len(link) + 1):
        decoded = decode(execution.program, link[:end], timing=False)
        assert [gap.reason for gap in decoded.decoder.gaps] == [CUT]
        assert np.array_equal(decoded.indices, execution.indices[: len(decoded.indices)])
        sizes.add(len(decoded.indices))
    assert len(sizes) == 5


def frames_at_the_end(runs):
    stacks = {}
    for run in runs:
        if run["flags"] & (RunFlag.RESTART | RunFlag.FRESH):
            stacks[run["context"]] = []
        stack = stacks[run["context"]]
        assert run["pops"] <= len(stack)
        del stack[len(stack) - run["pops"] :]
        if run["flags"] & (RunFlag.CALL | RunFlag.RESTORED):
            stack.append(run["first"] + max(run["count"], 1) - 1)
    return stacks


@pytest.mark.parametrize("name", EXECUTIONS)
def test_joining_at_any_sync_gives_the_same_call_stacks(name):
    program, payloads = EXECUTIONS[name]().program, payloads_of(name)[:-4]
    whole = frames_at_the_end(decode(program, as_packets(payloads)).runs)
    assert any(whole.values())
    for skipped in range(1, len(payloads) * 2 // 3, 5):
        late = decode(program, as_packets(payloads[skipped:]))
        assert late.decoder.gaps[0].after_instructions == 0
        assert min(late.decoder.gaps[0].instructions, late.decoder.instructions) > 0
        assert frames_at_the_end(late.runs) == whole


def test_a_loss_that_the_packet_numbers_cannot_show_is_still_a_gap():
    payloads = payloads_of("mixed")
    first = next(n for n in range(1, len(payloads)) if payloads[n][1] & 0x10)
    second = next(n for n in range(first + 1, len(payloads)) if payloads[n][1] & 0x10)
    kept = [bytes([n]) + p[1:] for n, p in enumerate(payloads[:first] + payloads[second:])]
    (gap,) = decode(EXECUTIONS["mixed"]().program, as_packets(kept)).decoder.gaps
    assert (gap.reason, gap.instructions) == (LOST_PACKETS, PERIODS.sync_steps)


def test_steps_that_the_queue_lost_are_a_gap():
    execution = EXECUTIONS["mixed"]()
    ends = np.flatnonzero(column(execution.cycles, "valid")) + 1
    kept = placed_steps(execution.cycles[np.r_[: ends[8999], ends[9499] : ends[9999]]], CONFIG)
    kept[9000][0]["gap"] = 1
    decoded = decode(execution.program, as_packets(trace_payloads(kept, CONFIG, timing=True)))
    (gap,) = decoded.decoder.gaps
    assert (gap.reason, gap.after_instructions, gap.instructions) == (LOST_STEPS, 9000, None)
    assert np.array_equal(decoded.indices, execution.indices[np.r_[:9000, 9500:10_000]])


def decode_junk():
    rng = random.Random(0)
    for name, execution in EXECUTIONS.items():
        for trial in range(300):
            payloads = payloads_of(name, timing=trial % 2 == 0)[: rng.randint(1, 12)]
            junk = bytearray(payloads[-1])
            at = rng.randrange(len(junk))
            if trial % 3:
                junk[at] ^= 1 << rng.randrange(8)
            else:
                length = rng.choice((0, 5, 300, 65_000))
                junk[at:] = rng.choice((rng.randbytes(length), bytes(length), b"\xff" * length))
            with suppress(DaprofError):
                decoded = decode(execution().program, as_packets([*payloads[:-1], bytes(junk)]))
                assert decoded.runs["context"].max(initial=0) < CONFIG.contexts
                assert decoded.indices.max(initial=0) < len(execution().program.flow.instructions)


def test_junk_behind_a_valid_crc_stays_within_bounds(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    code = "from tests.host.decode.trace.test_damage import decode_junk; decode_junk()"
    subprocess.run([sys.executable, "-c", code], env=checked, check=True, timeout=600)
