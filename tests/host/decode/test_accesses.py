"""From the retire bus through the whole profiler to decoded accesses."""

import io
import random

import numpy as np
import pytest

import daprof
from daprof.capture.packets import read_packets
from daprof.decode.accesses import HOST_WRITE, READ, UNSEEN, WRITE, AccessDecoder
from daprof_hdl.config import Config
from daprof_hdl.packets import PacketKind
from daprof_hdl.registers import NUMBERS, Control
from daprof_sim.profiler import SimulatedProfiler
from tests.models import accesses as model
from tests.support.access_streams import random_accesses
from tests.support.programs import build_text
from tests.support.streams import pack


def packets_of(cycles, baud=None):
    profiler = SimulatedProfiler(Config(data=True), baud=baud)
    profiler.write(NUMBERS["control"], pack(Control, {"data": 1, "lossless": baud is None}))
    profiler.arm()
    link = profiler.feed(cycles) + profiler.finish()
    return [packet for packet in read_packets([link]) if packet.kind is PacketKind.DATA]


def decoded(packets, decoder):
    return [row for chunk in decoder.accesses(packets) for row in chunk.tolist()][:-1]


def on_the_bus(cycles):
    rows, retired = [], (made for retired, made in model.bus_accesses(cycles) if retired)
    for position, made in enumerate(retired, 1):
        for kind, way in ((READ, model.READ), (WRITE, model.WRITE)):
            if same := [access for access in made if access[0] == way]:
                rows.append((position, sum(size for _, _, size in same), same[0][1], kind))
    return rows


def assert_all_but_the_gaps(rows, truth):
    gaps = [range(position, position + size) for position, size, _, k in rows if k == UNSEEN]
    seen = [row for row in truth if not any(row[0] in gap for gap in gaps)]
    assert 0 < len(seen) < len(truth)
    assert [row for row in rows if row[3] != UNSEEN] == seen


@pytest.fixture(scope="module")
def cycles():
    return random_accesses(7, 25_000, long_stalls=0.001)


def test_every_access_arrives(cycles):
    decoder, packets = AccessDecoder(), packets_of(cycles)
    assert len(packets) > 3
    assert decoded(packets, decoder) == on_the_bus(cycles)
    assert (decoder.gaps, decoder.ended) == (0, True)


@pytest.mark.parametrize("loss", ["slow link", "first packet", "middle packet", "last packet"])
def test_a_loss_is_a_gap_and_spoils_nothing_else(cycles, loss):
    decoder, packets = (
        AccessDecoder(),
        packets_of(cycles, 3_000_000 * (loss == "slow link") or None),
    )
    if loss != "slow link":
        del packets[{"first packet": 0, "middle packet": 2, "last packet": -1}[loss]]
    assert_all_but_the_gaps(decoded(packets, decoder), on_the_bus(cycles))
    assert decoder.gaps


def test_accesses_that_fit_no_span_are_a_gap():
    cycles, decoder = random_accesses(8, 1000, irregular=0.02), AccessDecoder()
    assert_all_but_the_gaps(decoded(packets_of(cycles), decoder), on_the_bus(cycles))
    steps = model.bus_accesses(cycles)
    assert decoder.missing == sum(model.span_of(made) is None for retired, made in steps if retired)


def test_any_payload_decodes_or_is_skipped(cycles):
    rng, packet = random.Random(1), packets_of(cycles[:300])[0]
    junk = [rng.randbytes(rng.randrange(60)) for _ in range(300)] + [b"\x07\xff" * 30_000]
    for tokens in junk:
        rows = decoded([packet._replace(payload=bytes(12) + tokens)], AccessDecoder())
        assert np.all(np.diff([row[0] for row in rows]) >= 0)
        assert rows[-1][3] == UNSEEN


TRANSFERS = """
    .syntax unified; .global _start; _start: ldr r8, =buffer; mov sp, r8
    stmdb r8, {r0-r7}; ldmib r8, {r0-r2}; ldrd r2, r3, [r8, #8]; strd r2, r3, [r8, #16]
    ldrb r0, [r8, #3]; strh r0, [r8, #6]; ldrsh r0, [r8, #2]; swp r0, r1, [r8]; swpb r0, r1, [r8]
    cmp r0, r0; ldrne r0, [r8]; stmne r8, {r0-r3}; streq r0, [r8, #4]; ldr r0, [r8, #5]
    blx 1f; mov r0, #0x30; mov r1, r8; svc 0x123456; b .
    .thumb; .thumb_func; 1: push {r4, r5, lr}; pop {r4, r5, pc}
    .data; .align 3; .space 64; .global buffer; buffer: .space 64
"""


def test_each_kind_of_transfer_on_the_core():
    elf = build_text(TRANSFERS, "S", bare=True)
    capture = daprof.run(elf, collect="data", stdout=io.BytesIO())
    base = capture.program.symbols.address_of("buffer")
    rows = decoded(capture.packets(), AccessDecoder(capture.host_writes))
    assert [
        (position, kind, address - base, size) for position, size, address, kind in rows[1:]
    ] == [
        *((3, WRITE, -32, 32), (4, READ, 4, 12), (5, READ, 8, 8), (6, WRITE, 16, 8)),
        *((7, READ, 3, 1), (8, WRITE, 6, 2), (9, READ, 2, 2)),
        *((10, READ, 0, 4), (10, WRITE, 0, 4), (11, READ, 0, 1), (11, WRITE, 0, 1)),
        *((15, WRITE, 4, 4), (16, READ, 4, 4), (18, WRITE, -12, 12), (19, READ, -12, 12)),
        (22, HOST_WRITE, 0, 8),
    ]
