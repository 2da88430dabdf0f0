"""cocotb tests of the access tracer and the gatherer against their plain model."""

import random

import cocotb
from cocotb.triggers import ReadOnly, RisingEdge

from daprof_hdl.accesses import IRREGULAR
from daprof_hdl.config import Config
from daprof_hdl.packets import PacketKind
from daprof_hdl.registers import Control
from daprof_sim.records import column
from tests.models.accesses import bus_accesses, payloads, span_of
from tests.support.access_streams import random_accesses
from tests.support.instrument_driver import drive, reset
from tests.support.streams import pack

CONFIG = Config(data=True)
TOKENS = 30
test = cocotb.test(timeout_time=2, timeout_unit="ms")


def random_steps(seed, count, *, windows=False):
    cycles, rng, recording, placed = random_accesses(seed, count), random.Random(seed), 1, []
    pcs = column(cycles, "pc")[column(cycles, "valid") == 1].tolist()
    for pc, (retired, made) in zip(pcs, bus_accesses(cycles), strict=True):
        recording ^= windows and rng.random() < (0.01 if recording else 0.3)
        step = {"pc": pc, "retired": int(retired), "last": 0, "span": span_of(made)}
        placed.append((step | {"address": made[0][1] if made else pc}, {"recording": recording}))
    return [*placed, (placed[-1][0] | {"retired": 0, "last": 1}, {"recording": 0})]


async def start(dut, **control):
    await reset(dut, control=pack(Control, control), steps__valid=0, octets__ready=0, retire=0)


async def record(dut, placed, **pace):
    packets, _ = await drive(dut, CONFIG, placed, **pace)
    assert {kind for kind, _ in packets} == {PacketKind.DATA}
    return [payload for _, payload in packets]


@test
async def every_kind_of_access_and_then_another_recording(dut):
    await start(dut, data=1, lossless=1)
    for placed in (random_steps(1, 2500), random_steps(2, 100), random_steps(2, 1)[-1:]):
        assert await record(dut, placed) == payloads(placed, TOKENS)


@test
async def windows_under_back_pressure(dut):
    await start(dut, data=1, lossless=1)
    placed = random_steps(3, 700, windows=True)
    assert await record(dut, placed, idle=0.2, busy=0.6) == payloads(placed, TOKENS)


@test
async def a_slow_link_loses_steps_between_packets_and_holds_none_up(dut):
    await start(dut, data=1)
    placed = [each for each in random_steps(4, 2500) if each[0]["retired"] or each[0]["last"]]
    holds = cocotb.start_soon(count_holds(dut, len(placed) - 1))
    found = await record(dut, placed, busy=0.7)
    opens = [int.from_bytes(payload[:6], "little") for payload in found]
    assert found == payloads(placed, TOKENS, opens) != payloads(placed, TOKENS)
    assert await holds == 0


async def count_holds(dut, cycles):
    holds = 0
    for _ in range(cycles):
        await dut.clk.falling_edge
        holds += not dut.steps__ready.value
    return holds


@test
async def switched_off_it_takes_each_step_at_once(dut):
    await start(dut)
    placed = random_steps(5, 100)
    assert await drive(dut, CONFIG, placed, busy=1.0) == ([], len(placed))


@test
async def the_gatherer_sums_up_each_step(dut):
    await start(dut)
    cycles = random_accesses(6, 500, irregular=0.1)
    made = (made for _, made in bus_accesses(cycles))
    for row, valid in zip(cycles, column(cycles, "valid").tolist(), strict=True):
        dut.retire.value = int.from_bytes(row.tobytes(), "little")
        await ReadOnly()
        if valid:
            accesses, span = next(made), dut.span.value.to_unsigned()
            if span_of(accesses) is None:
                assert span >> 2 & 3 == IRREGULAR
            else:
                assert span == span_of(accesses)
                assert not accesses or dut.address.value == accesses[0][1]
        await RisingEdge(dut.clk)
