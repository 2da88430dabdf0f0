"""The example firmware on our core, with the generated Verilog on its bus, in Icarus."""

import json
import subprocess
from contextlib import chdir
from importlib.resources import files
from types import SimpleNamespace

import numpy as np
import pytest
from amaranth import ClockSignal, Instance, Module, ResetSignal, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out, connect

from daprof.capture.reader import Capture
from daprof.cli.main import main
from daprof.program.elf import Program
from daprof.report.json_report import render_json
from daprof_hdl.ip.address_map import BUS_REGISTERS
from daprof_hdl.ip.taps import TAPS
from daprof_hdl.soc.on_chip import Ram
from daprof_hdl.soc.system import System
from daprof_sim.model import to_verilog
from tests.support.generated import icarus
from tests.support.outside import need

START = ".global _start; _start: mov sp, #0x2000; bl main; svc 0x123456\n"
BENCH = """
module bench;
  reg clk = 0;
  always #1 clk = !clk;
  top top(.clk(clk), .rst(1'b0));
  always @(posedge clk) begin
    if (top.printed[8]) $display("printed %0d", top.printed[7:0]);
    if (top.read[8]) $display("read %0d", top.read[7:0]);
    if (top.retired[32]) $display("retired %0d %0d", top.retired[31:0], $time / 2);
    if (top.halted && $time > 100 || $time > 100000) $finish;
  end
endmodule
"""


class UsersSoc(wiring.Component):
    """RAM at 0 and the block at 0x80000000. Each output has its valid bit on top."""

    printed: Out(9)
    read: Out(9)
    retired: Out(33)
    halted: Out(1)

    def __init__(self, program):
        self.program = program
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        image = bytearray(0x2000)
        for segment in self.program.segments:
            image[segment.address : segment.address + len(segment.data)] = segment.data
        m.submodules.ram = ram = Ram(base=0, size=len(image), image=image)
        m.submodules.system = system = System(
            instruction_cache=1024, data_cache=1024, entry=self.program.entry
        )
        bus, core, ack, word = system.memory, system.core_bus, Signal(), Signal(32)
        chosen = bus.valid & bus.address[31]
        tapped = {
            f"i_{name}": Value.cast(value)
            for path, _, value in core.signature.flatten(core)
            if not (name := "_".join(path)).startswith(TAPS["arm9"].unused)
        }
        m.submodules.block = Instance(
            "daprof",
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_events=Signal(4),
            i_link_ready=0,
            i_wb_cyc_i=chosen,
            i_wb_stb_i=chosen,
            i_wb_we_i=bus.lanes.any(),
            i_wb_adr_i=bus.address[2:14],
            i_wb_sel_i=bus.lanes,
            i_wb_dat_i=bus.write_data,
            o_wb_dat_o=word,
            o_wb_ack_o=ack,
            **tapped,
        )
        with m.If(chosen):
            m.d.comb += [bus.ack.eq(ack), bus.read_data.eq(word), bus.writable.eq(1)]
        with m.Else():
            connect(m, bus, ram.bus)
        with m.If(ack & (bus.address[2:14] == BUS_REGISTERS["data"].word)):
            m.d.comb += self.read.eq(word)
        m.d.comb += [
            system.console.ready.eq(1),
            self.printed.eq(system.console.valid << 8 | system.console.payload),
            self.retired.eq(system.retire.valid << 32 | system.retire.pc),
            self.halted.eq(system.reason.any()),
        ]
        return m


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    need("arm-none-eabi-gcc")
    folder = tmp_path_factory.mktemp("soc")
    with chdir(folder):
        assert main(["generate", "--preset", "small", "--tap", "arm9", "-o", "daprof.v"]) == 0
        (folder / "start.s").write_text(START)
        example = files("daprof_firmware") / "self_profile/example.c"
        flags = "-mcpu=arm926ej-s -O2 -g -I. -nostdlib -Wl,-Ttext=0,-n -DDAPROF_SETUP_WRITES=80"
        strict = "-std=c99 -Wall -Wextra -Wpedantic -Wconversion -Werror"
        command = ["arm-none-eabi-gcc", *flags.split(), *strict.split(), "start.s", example]
        subprocess.run([*command, "-lgcc", "-o", "firmware.elf"], check=True)
        assert main(["ip", "fill", "firmware.elf"]) == 0
    program = Program.load(folder / "firmware.elf")
    (folder / "top.v").write_text(to_verilog(UsersSoc(program)) + BENCH)
    seen = {"printed": [], "read": [], "retired": []}
    for line in icarus(folder, "-g2005", "top.v", "daprof.v").splitlines():
        name, *numbers = line.split()
        if name in seen:
            seen[name].append([int(number) for number in numbers])
    printed, read = (bytes(byte for (byte,) in seen[name]) for name in ("printed", "read"))
    (folder / "link.bin").write_bytes(read)
    return SimpleNamespace(
        folder=folder,
        program=program,
        loops=[[int(word, 16) for word in line.split()] for line in printed.splitlines()],
        retired=np.array(seen["retired"]),
    )


def test_firmware_finds_its_own_hot_loops(ran):
    found = [
        (ran.program.symbols.function_at(header).name, executions, iterations, exact)
        for header, executions, iterations, _, exact in ran.loops
    ]
    assert found == [("filter", 1, 40, 1), ("filter", 40, 240, 1), ("make_input", 1, 46, 1)]
    pcs, times = ran.retired.T
    for header, _, iterations, _, _ in ran.loops:
        assert (pcs == header).sum() == iterations
    # A loop that runs once lasts from the step before its first pass to the end of its last.
    for header, _, _, cycles, _ in (ran.loops[0], ran.loops[2]):
        first, second, *_, last = np.flatnonzero(pcs == header)
        assert cycles == times[last + second - first - 1] - times[first - 1]


def test_the_bytes_that_it_read_make_a_capture_with_the_same_loops(ran):
    with chdir(ran.folder):
        assert main(["ip", "capture", "link.bin", "--elf", "firmware.elf", "-o", "run.cap"]) == 0
    report = json.loads(render_json(Capture.open(ran.folder / "run.cap").profile()))
    assert report["summary"]["complete"]
    names = ("header", "executions", "iterations", "cycles")
    rows = [[loop[name] for name in names] for loop in report["loops"]]
    assert rows[:3] == [loop[:4] for loop in ran.loops]
