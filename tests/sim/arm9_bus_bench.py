"""cocotb tests of the driver and the monitor, around the tap alone."""

import random
from collections import Counter

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from daprof_hdl.arm9.isa import Vector
from daprof_hdl.retire import Access, Cause, Kind, Retire
from daprof_sim.arm9_bus import Arm9BusDriver, Arm9BusMonitor, Instruction, ProtocolError, Transfer

KINDS = {0xE1A00000: Kind.NONE, 0xEBFFFFF0: Kind.CALL, 0xE8BD8010: Kind.POP, 0x4770: Kind.RETURN}


def random_transfer(rng, abort=False):
    size, waits = rng.choice([1, 2, 4]), rng.choice([0, 0, 1, 5])
    data = int.from_bytes(rng.randbytes(size) * (4 // size), "little")
    miss = waits > 0 and rng.random() < 0.5
    return Transfer(rng.getrandbits(32) & -size, size, rng.random() < 0.5, data, waits, miss, abort)


def random_instruction(rng):
    word, aborts = rng.choice(list(KINDS)), rng.random() < 0.1
    short, jumped = word < 0x10000, aborts or KINDS[word] != Kind.NONE
    transfers = [random_transfer(rng) for _ in range(rng.choice([0, 1, 1, 3]))]
    transfers += [random_transfer(rng, abort=True)] * aborts
    stalls = Counter({cause: rng.choice([0, 0, 2]) for cause in Cause if cause != Cause.RETIRE})
    stalls[Cause.FLUSH] *= jumped
    stalls[Cause.DATA] += sum(transfer.waits + transfer.abort for transfer in transfers)
    stalls[Cause.MULTICYCLE] += max(len(transfers) - 1, 0)
    return Instruction(
        pc=rng.getrandbits(30) << 2 | short,
        word=word,
        next_pc=rng.getrandbits(32),
        sp=rng.getrandbits(32),
        short=short,
        jumped=jumped,
        thread=rng.getrandbits(32),
        exception=Vector.DATA_ABORT if aborts else Vector.NONE,
        transfers=transfers,
        stalls=+stalls,
        fetch_misses=stalls[Cause.FETCH] // 2,
    )


async def start(dut):
    driver = Arm9BusDriver(dut, dut.clk)
    dut.events.value, dut.rst.value = 0, 1
    Clock(dut.clk, 10, unit="ns").start()
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    return driver, Arm9BusMonitor(dut, dut.clk)


async def collect(dut, cycles):
    while True:
        await RisingEdge(dut.clk)
        cycle = Retire.from_bits(dut.retire.value.to_unsigned())
        if cycle.active:
            cycles.append(cycle)


def check_step(instruction, cycles):
    [end] = [cycle for cycle in cycles if cycle.valid]
    aborted = instruction.exception != Vector.NONE
    assert end.kind == (Kind.INTERRUPT if aborted else KINDS[instruction.word])
    assert (end.pc, end.target, end.sp) == (instruction.pc, instruction.next_pc, instruction.sp)
    assert (end.word, end.task, end.taken) == (
        instruction.word,
        instruction.thread,
        instruction.jumped,
    )
    assert Counter(cycle.cause for cycle in cycles if not cycle.valid) == instruction.stalls
    assert sum(cycle.fetch_miss for cycle in cycles) == instruction.fetch_misses
    assert sum(cycle.data_miss for cycle in cycles) == sum(t.miss for t in instruction.transfers)
    accesses = [
        (cycle.address, 1 << cycle.size, cycle.access == Access.WRITE and cycle.stored)
        for cycle in cycles
        if cycle.access != Access.NONE
    ]
    assert accesses == [
        (transfer.address, transfer.size, transfer.write and transfer.data % 256**transfer.size)
        for transfer in instruction.transfers
        if not transfer.abort
    ]


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def the_tap_and_the_monitor_both_see_what_was_played(dut):
    driver, monitor = await start(dut)
    rng, cycles = random.Random(1), []
    played = [random_instruction(rng) for _ in range(200)]
    cocotb.start_soon(collect(dut, cycles))
    await driver.play(played[:150])
    await driver.play(played[150:])
    await ClockCycles(dut.clk, 3)

    assert monitor.instructions == played
    assert [(fetch.address, fetch.data, fetch.waits) for fetch in monitor.fetches] == [
        (instruction.pc & ~1, instruction.word, instruction.stalls[Cause.FETCH])
        for instruction in played
    ]
    for instruction in played:
        count = 1 + instruction.stalls.total()
        check_step(instruction, cycles[:count])
        del cycles[:count]
    assert not cycles


@cocotb.test(expect_error=ProtocolError)
@cocotb.parametrize(
    fault=[{"transfers": [Transfer(2)]}, {"stalls": Counter({Cause.FLUSH: 1})}],
)
async def the_monitor_refuses(dut, fault):
    driver, _ = await start(dut)
    await driver.play([Instruction(0, 0, 4, **fault)])
    await ClockCycles(dut.clk, 2)
