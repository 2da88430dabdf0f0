"""cocotb tests of the tracer against its plain model."""

import cocotb

from daprof_hdl.packets import PacketKind
from daprof_hdl.registers import Control
from daprof_hdl.trace import ESCAPE_RUN
from tests.hdl.tracer.cases import CONFIG, PERIODS, loop_steps, random_steps
from tests.models.tracer import overflowed, trace_payloads
from tests.support.instrument_driver import drive, reset
from tests.support.streams import pack

test = cocotb.test(timeout_time=2, timeout_unit="ms")


async def start(dut, **control):
    await reset(dut, control=pack(Control, control), steps__valid=0, octets__ready=0)


async def record(dut, placed, timing, **pace):
    """Returns the payloads, once they equal the model's."""
    packets, _ = await drive(dut, CONFIG, placed, **pace)
    assert {kind for kind, _ in packets} == {PacketKind.TRACE}
    payloads = [payload for _, payload in packets]
    model = trace_payloads(placed, CONFIG, timing=timing, periods=PERIODS, observed=payloads)
    assert [payload.hex() for payload in payloads] == [payload.hex() for payload in model]
    return payloads


@test
async def flow_across_a_sync_and_into_another_recording(dut):
    await start(dut, flow=1, lossless=1)
    payloads = await record(dut, random_steps(1, 1800, recursion=0.5), 0, idle=0.2, busy=0.5)
    assert not any(map(overflowed, payloads))
    await record(dut, random_steps(2, 300), 0)


@test
async def timing_of_unruly_steps_under_back_pressure(dut):
    await start(dut, flow=1, timing=1, lossless=1)
    payloads = await record(dut, random_steps(3, 1200, unruly=True), 1, busy=0.9)
    assert not any(map(overflowed, payloads))


@test
async def overflow_drops_whole_steps_and_resumes(dut):
    await start(dut, flow=1, timing=1)
    payloads = await record(dut, random_steps(4, 6000, unruly=True), 1, busy=0.3)
    assert any(map(overflowed, payloads[:-1]))


@test
async def runs_around_the_escape_take_a_cycle_a_step(dut):
    await start(dut, flow=1)
    *placed, last = loop_steps([*range(ESCAPE_RUN - 2, ESCAPE_RUN + 4), 700, 1, 2, 3, 1, 1, 5, 2])
    monitor = cocotb.start_soon(count_holds(dut, len(placed)))
    payloads = await record(dut, [*placed, last], 0)
    assert not any(map(overflowed, payloads))
    assert await monitor <= 8 * len(payloads)


async def count_holds(dut, steps):
    holds = 0
    while steps:
        await dut.clk.falling_edge
        steps -= int(dut.steps__ready.value)
        holds += not dut.steps__ready.value
    return holds


@test
async def an_empty_recording_has_only_its_end(dut):
    await start(dut, flow=1)
    assert len(await record(dut, loop_steps([1])[-1:], 0)) == 1


@test
async def switched_off_it_takes_each_step_at_once(dut):
    await start(dut)
    placed = random_steps(5, 200)
    assert await drive(dut, CONFIG, placed, busy=1.0) == ([], len(placed))
