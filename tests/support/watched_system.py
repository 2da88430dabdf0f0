"""The system and the profiler as one design on one clock, as on a chip, and its cocotb run."""

import json
import os
import time
from pathlib import Path

import cocotb
from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from cocotb.triggers import FallingEdge

from daprof_hdl.profiler.profiler import Profiler
from daprof_hdl.registers import NUMBERS, Command, Write
from daprof_hdl.retire import Retire
from daprof_hdl.soc.on_chip import OnChipSystem
from tests.support.cocotb_bench import run_bench
from tests.support.instrument_driver import reset


class WatchedSystem(wiring.Component):
    """With no `config` there is no profiler."""

    writes: In(stream.Signature(Write))
    link: Out(stream.Signature(8))
    retire: Out(Retire)

    def __init__(self, image, config, **sizes):
        self.image, self.config, self.sizes = image, config, sizes
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules.system = system = OnChipSystem(
            self.image.data, entry=self.image.entry, **self.sizes
        )
        m.d.comb += self.retire.eq(system.retire)
        if self.config:
            m.submodules.profiler = profiler = Profiler(self.config)
            m.d.comb += profiler.retire.eq(system.retire)
            connect(m, flipped(self.writes), profiler.writes)
            connect(m, profiler.link, flipped(self.link))
        return m


def watch(design, simulator, folder, *, control, cycles):
    """Returns the retire bus in each cycle, the link's bytes in them, and their CPU seconds."""
    folder.mkdir(exist_ok=True)
    result = folder / "result.json"
    env = {"CONTROL": str(control), "CYCLES": str(cycles), "RESULT": str(result)}
    run_bench(design, __name__, simulator, folder, env=env)
    retired, sent, seconds = json.loads(result.read_text())
    return retired, bytes(sent), seconds


@cocotb.test()
async def run_program(dut):
    await reset(dut, writes__valid=0, writes__payload=0, link__ready=1)
    writes = [NUMBERS["control"] << 32 | int(os.environ["CONTROL"]), Command.ARM.value]
    retired, sent, start = [], [], time.process_time()
    for _ in range(int(os.environ["CYCLES"])):
        await FallingEdge(dut.clk)
        dut.writes__valid.value = bool(writes)
        dut.writes__payload.value = writes.pop(0) if writes else 0
        retired.append(dut.retire.value.to_unsigned())
        if dut.link__valid.value:
            sent.append(dut.link__payload.value.to_unsigned())
    Path(os.environ["RESULT"]).write_text(json.dumps([retired, sent, time.process_time() - start]))
