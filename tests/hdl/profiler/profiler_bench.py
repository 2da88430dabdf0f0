"""cocotb tests of the profiler with only DAProf in it, against the plain models."""

import json
import os
import random

import cocotb
from cocotb.triggers import ReadOnly, RisingEdge

from daprof_hdl.config import Config
from daprof_hdl.registers import NUMBERS, Command, TaskSource
from tests.hdl.profiler import cases
from tests.support.instrument_driver import reset

CONFIG = Config(**json.loads(os.environ["CONFIG"]))


class Bench:
    def __init__(self, dut, busy):
        self.dut, self.busy = dut, busy
        self.rng = random.Random(0)
        self.received = bytearray()

    async def tick(self, retire=0, write=None):
        """Returns whether the profiler could take a write, and whether it is crowded."""
        dut, ready = self.dut, self.rng.random() >= self.busy
        dut.retire.value, dut.link__ready.value = retire, int(ready)
        dut.writes__valid.value, dut.writes__payload.value = int(write is not None), write or 0
        await ReadOnly()
        if ready and dut.link__valid.value:
            self.received.append(dut.link__payload.value.to_unsigned())
        state = bool(dut.writes__ready.value), bool(dut.crowded.value)
        await RisingEdge(dut.clk)
        return state

    async def write(self, number, value):
        assert (await self.tick(write=number << 32 | value))[0]

    async def record(self, case):
        writes = case.writes(CONFIG)
        for number, value in [*writes, (NUMBERS["command"], Command.ARM.value)]:
            await self.write(number, value)
        for row in case.cycles:
            _, crowded = await self.tick(int.from_bytes(row.tobytes(), "little"))
            while crowded and case.lossless:
                _, crowded = await self.tick()
                for _ in range(8):
                    await self.tick()
        await self.write(NUMBERS["command"], Command.FINISH.value)
        while not (await self.tick())[0]:
            pass
        for number, _ in writes:  # a reset leaves memories as they are
            await self.write(number, 0)
        return bytes(self.received)


async def check(dut, case, busy):
    await reset(dut, retire=0, writes__valid=0, writes__payload=0, link__ready=0)
    case.check(CONFIG, await Bench(dut, busy).record(case))


@cocotb.test(timeout_time=5, timeout_unit="ms")
@cocotb.parametrize(name=list(cases.DIRECTED), busy=[0.0, 0.8])
async def directed(dut, name, busy):
    await check(dut, cases.DIRECTED[name](CONFIG), busy)


@cocotb.test(timeout_time=5, timeout_unit="ms")
@cocotb.parametrize(source=[TaskSource.STACK, TaskSource.VARIABLE])
async def random_stream(dut, source):
    await check(dut, cases.random_case(CONFIG, source.value, 500, task_source=source), 0.7)
