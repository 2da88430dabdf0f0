"""The system alone: cycles per instruction on the workloads, and the speed of its simulation."""

import io
import os
import statistics
import tempfile
import time
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Timer

from daprof.program.elf import Program
from daprof.target.execution import Execution
from daprof.target.system import System
from daprof_firmware.build import WORKLOADS, build_workload
from daprof_hdl.soc.debug_registers import Reason
from daprof_hdl.soc.on_chip import OnChipSystem
from daprof_sim.records import column
from daprof_sim.soc_model import load_soc
from tests.support.bare_metal import FIBONACCI, assemble
from tests.support.cocotb_bench import run_bench

ICARUS_CYCLES = 10_000


def on_verilator(name):
    """Cycles per instruction, and cycles per second of CPU time."""
    program = Program(build_workload(name).read_bytes(), name)
    execution = Execution(program, System.default(program), stdout=io.BytesIO())
    start = time.thread_time()
    instructions = sum(int(column(cycles, "valid").sum()) for cycles in execution)
    seconds = time.thread_time() - start
    assert execution.ending.exit_status == 0, execution.ending
    return execution.cycles / instructions, execution.cycles / seconds


@cocotb.test()
async def free_running(dut):
    dut.debug__valid.value, dut.rst.value = 0, 1
    Clock(dut.clk, 10, unit="ns").start()
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    start = time.process_time()
    await Timer(10 * ICARUS_CYCLES, unit="ns")
    Path(os.environ["SECONDS_FILE"]).write_text(str(time.process_time() - start))
    assert dut.reason.value == Reason.NONE


def on_icarus():
    """Cycles per second of CPU time, with cocotb driving only the clock."""
    design = OnChipSystem(assemble(FIBONACCI.format(count=30)).data, entry=0)
    with tempfile.TemporaryDirectory() as folder:
        seconds = Path(folder, "seconds")
        env = {"SECONDS_FILE": str(seconds), "COCOTB_LOG_LEVEL": "ERROR", "GPI_LOG_LEVEL": "ERROR"}
        run_bench(design, "tests.benchmarks.core", "icarus", Path(folder), env=env)
        return ICARUS_CYCLES / float(seconds.read_text())


def main():
    load_soc(16384, 16384)
    results = {name: on_verilator(name) for name in WORKLOADS}
    for name, (cpi, speed) in results.items():
        print(f"{name:12} {cpi:5.2f} cycles/instruction {speed / 1e6:5.2f} M cycles/s")
    cpi, speed = map(statistics.median, zip(*results.values(), strict=True))
    print(f"{'median':12} {cpi:5.2f} cycles/instruction {speed / 1e6:5.2f} M cycles/s")
    icarus = on_icarus()
    print(
        f"cocotb on Icarus: {icarus:,.0f} cycles/s; Verilator is {speed / icarus:,.0f} times that"
    )


if __name__ == "__main__":
    main()
