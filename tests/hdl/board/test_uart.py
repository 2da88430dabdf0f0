"""The UART against waveforms that are drawn and read here, in exact time."""

import random

import pytest
from amaranth.sim import Simulator

from daprof_hdl.board.uart import Receiver, Transmitter

RATES = [(50_000_000, 3_000_000), (25_000_000, 3_000_000)]
DATA = bytes([0, 0xFF, 0x55, 0x80, 1]) + random.Random(1).randbytes(15)


def simulate(design, bench):
    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def bits_of(data):
    return [bit for byte in data for bit in (0, *(byte >> n & 1 for n in range(8)), 1)]


def receive(levels, clock_hz, baud):
    receiver, received = Receiver(clock_hz=clock_hz, baud=baud), bytearray()

    async def bench(context):
        for level in [1] * 3 + levels + [1] * 30:
            context.set(receiver.rx, level)
            await context.tick()
            if context.get(receiver.bytes.valid):
                received.append(context.get(receiver.bytes.payload))

    simulate(receiver, bench)
    return received


def stretch(bits, cycles):
    return [bits[int(cycle / cycles)] for cycle in range(int(len(bits) * cycles))]


@pytest.mark.parametrize(("clock_hz", "baud"), RATES)
def test_bytes_leave_back_to_back_at_the_exact_rate(clock_hz, baud):
    transmitter, levels = Transmitter(clock_hz=clock_hz, baud=baud), []
    cycles, bits = clock_hz / baud, bits_of(DATA)

    async def bench(context):
        left = list(DATA)
        for _ in range(int((len(bits) + 3) * cycles)):
            context.set(transmitter.bytes.valid, bool(left))
            context.set(transmitter.bytes.payload, left[0] if left else 0)
            *_, ready, level = await context.tick().sample(transmitter.bytes.ready, transmitter.tx)
            levels.append(level)
            left = left[ready:]

    simulate(transmitter, bench)
    start = levels.index(0)
    assert [levels[start + int((n + 0.5) * cycles)] for n in range(len(bits))] == bits


@pytest.mark.parametrize(("clock_hz", "baud"), RATES)
@pytest.mark.parametrize("mismatch", [0.97, 1, 1.03])
def test_bytes_arrive_despite_a_mismatch(clock_hz, baud, mismatch):
    assert receive(stretch(bits_of(DATA), clock_hz / baud / mismatch), clock_hz, baud) == DATA


def test_a_glitch_and_a_break_give_no_byte():
    levels = [0, 0, *stretch([1] * 2 + [0] * 25 + [1] + bits_of(b"x"), 16)]
    assert receive(levels, 16, 1) == b"x"
