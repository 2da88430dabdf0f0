"""cocotb tests of the sampler alone, against the plain model."""

from dataclasses import replace

import cocotb

from daprof.capture.packets import Packet
from daprof.decode.samples import read_samples, sampler_settings
from daprof_hdl.config import Config
from daprof_hdl.registers import Control
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.samples import LOW_BITS, Event
from tests.models import sampler as model
from tests.models.pipeline import Setup, placed_steps
from tests.support.instrument_driver import drive, reset
from tests.support.streams import BASE, pack, random_cycles, to_cycles

CONFIG = replace(Config(), call_depth=8, branch_buffer=5)
STEPS = 400
TIMEOUT = {"timeout_time": 2, "timeout_unit": "ms"}


def scattered(placed):
    """Moves the code's second half far away, across a 64 KB line, and makes it all Thumb."""

    def move(pc):
        return pc + 1 + (0x4000_7EF0 if pc >= BASE + 200 else 0)

    for step, _ in placed:
        crosses = (step["pc"] >= BASE + 200) != (step["target"] >= BASE + 200)
        step |= {"pc": move(step["pc"]), "target": move(step["target"])}
        step["taken"] |= crosses
    return placed


async def take(dut, placed, event, period, *, lossless=1, **link):
    dut.control.value = pack(Control, {"samples": 1, "lossless": lossless})
    dut.sampling.value = sampler_settings(event, period)["sampling"]
    payloads, cycles = await drive(dut, CONFIG, placed, **link)
    return read_samples([Packet(kind, payload, 0, 0) for kind, payload in payloads], CONFIG), cycles


async def record(dut, placed, *settings, **link):
    samples, cycles = await take(dut, placed, *settings, **link)
    model.check(samples, placed, CONFIG)
    return samples, cycles


async def start(dut):
    await reset(dut, steps__valid=0, octets__ready=0, control=0, sampling=0)


@cocotb.test(**TIMEOUT)
@cocotb.parametrize((("idle", "busy"), [(0, 0), (0.4, 0.5)]))
async def samples_every_stratum_under_back_pressure(dut, idle, busy):
    await start(dut)
    placed = scattered(placed_steps(random_cycles(1, STEPS, recursion=0.6), CONFIG))
    samples, _ = await record(dut, placed, "cycles", 23, idle=idle, busy=busy)
    assert (samples.position // 23).tolist() == list(range(len(samples)))
    assert len(samples) > 20


@cocotb.test(**TIMEOUT)
async def records_again_inside_a_window(dut):
    await start(dut)
    cycles = random_cycles(2, STEPS)
    pcs = [step["pc"] for step, _ in placed_steps(cycles, CONFIG)]
    placed = placed_steps(cycles, CONFIG, Setup(start=pcs[50], stop=pcs[120]))
    for event, period in (("backend_bound", 9), ("dcache_misses", 1)):
        samples, _ = await record(dut, placed, event, period)
        assert len(samples) > 1


@cocotb.test(**TIMEOUT)
async def drops_samples_rather_than_hold_up_steps(dut):
    await start(dut)
    placed = placed_steps(random_cycles(3, STEPS, stalls=0), CONFIG)
    samples, cycles = await record(dut, placed, "cycles", 2, lossless=0)
    assert samples.period.max() > 2
    assert cycles < len(placed) + 500  # the final snapshot and its way out


@cocotb.test(**TIMEOUT)
async def is_silent_while_switched_off(dut):
    await start(dut)
    placed = placed_steps(random_cycles(4, 50), CONFIG)
    assert await drive(dut, CONFIG, placed) == ([], len(placed))


@cocotb.test(**TIMEOUT)
async def carries_past_32_bits(dut):
    await start(dut)
    high = (1 << 32) - 2  # even, as the flip-flops start from 0
    for n, byte in enumerate(high.to_bytes(6, "little")):
        dut.counters.highs[8 * Event.CYCLES.value + 2 + n].value = byte
    wait = to_cycles([{"cause": Cause.IDLE}] * 9000)
    samples, _ = await take(dut, placed_steps(wait, CONFIG), "cycles", 4000)
    assert samples.counters[Event.CYCLES] == (high << LOW_BITS) + 9000


@cocotb.test(**TIMEOUT)
async def copies_frames_before_new_calls_overwrite_them(dut):
    """Six calls and a longjmp, over and over, each time from other places."""
    await start(dut)
    rows = []
    for n in range(140):
        depth = n % 7
        kind, sp = (Kind.CALL, 0x9000 - 8 * depth) if depth < 6 else (Kind.COMPUTED_JUMP, 0x9008)
        row = {"pc": BASE + 8 * n, "target": BASE + 8 * n + 8, "sp": sp, "kind": kind}
        rows.append(row | {"valid": 1, "taken": 1})
    samples, _ = await record(dut, placed_steps(to_cycles(rows), CONFIG), "cycles", 10)
    assert max(map(len, samples.stacks)) >= 5
