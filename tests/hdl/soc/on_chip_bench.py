"""cocotb tests of the system with its own RAM, and caches so small that they thrash."""

import os

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge

from daprof_hdl.soc.debug_registers import DebugRegister, Reason
from daprof_sim.arm9_bus import Arm9BusMonitor


async def command(dut, register, value=None):
    dut.debug__register.value = int(register)
    dut.debug__lanes.value = 0 if value is None else 0b1111
    dut.debug__write_data.value = value or 0
    dut.debug__valid.value = 1
    await RisingEdge(dut.clk)
    dut.debug__valid.value = 0
    await RisingEdge(dut.debug__done)
    await FallingEdge(dut.clk)
    return None if dut.debug__error.value else dut.debug__read_data.value.to_unsigned()


@cocotb.test(timeout_time=200, timeout_unit="us")
async def runs_from_reset_and_is_inspected(dut):
    dut.debug__valid.value, dut.rst.value = 0, 1
    Clock(dut.clk, 10, unit="ns").start()
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    monitor = Arm9BusMonitor(dut, dut.clk, "core_bus")
    await ClockCycles(dut.clk, 4)
    assert await command(dut, 0) is None  # not halted yet
    while dut.reason.value != Reason.SEMIHOSTING:
        await FallingEdge(dut.clk)

    assert [instruction.pc for instruction in monitor.instructions] == [
        int(pc) for pc in os.environ["PCS"].split()
    ]
    await command(dut, DebugRegister.ADDRESS, 0x400)
    assert [await command(dut, DebugRegister.MEMORY) for _ in range(8)] == [
        int(word) for word in os.environ["WORDS"].split()
    ]
    await command(dut, DebugRegister.ADDRESS, 0x1000)
    assert await command(dut, DebugRegister.MEMORY) is None
