"""Drives an instrument's ports under cocotb."""

import random

from cocotb.clock import Clock
from cocotb.triggers import ReadOnly, RisingEdge

from daprof_hdl.packets import Octet
from daprof_hdl.steps import place_layout, step_layout
from tests.support.streams import pack


async def reset(dut, **inputs):
    """Starts the clock, and resets the design with the given values on its inputs."""
    Clock(dut.clk, 10, unit="ns").start()
    for name, value in inputs.items():
        getattr(dut, name).value = value
    dut.rst.value = 1
    await RisingEdge(dut.clk)
    await RisingEdge(dut.clk)
    dut.rst.value = 0


async def drive(dut, config, placed, *, idle=0.0, busy=0.0, seed=0):
    """Offers each (step, place) in turn. Returns the packets' payloads and the cycles it took.

    `idle` is the chance of a cycle without a step, and `busy` that of one without the link.
    """
    rng = random.Random(seed)
    layouts = step_layout(config), place_layout(config)
    payloads, payload, cycles = [], bytearray(), 0
    for step, place in placed:
        dut.steps__step.value, dut.steps__place.value = map(pack, layouts, (step, place))
        valid = accepted = False
        while not accepted:
            valid = valid or rng.random() >= idle
            ready = rng.random() >= busy
            dut.steps__valid.value, dut.octets__ready.value = int(valid), int(ready)
            await ReadOnly()
            accepted = valid and bool(dut.steps__ready.value)
            if ready and dut.octets__valid.value:
                octet = Octet.from_bits(dut.octets__payload.value.to_unsigned())
                payload.append(octet.byte)
                if octet.last:
                    payloads.append((octet.kind, bytes(payload)))
                    payload.clear()
            await RisingEdge(dut.clk)
            cycles += 1
    dut.steps__valid.value = 0
    return payloads, cycles
