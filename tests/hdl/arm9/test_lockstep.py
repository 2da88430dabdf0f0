"""Every step against Unicorn, with the pipeline running at full speed."""

import itertools
from functools import cache
from pathlib import Path

import capstone
import numpy as np
import pytest

from daprof_hdl.retire import Cause, Kind
from daprof_sim.records import column
from daprof_sim.soc import Region
from tests.models.arm_lockstep import check_lockstep, reference_steps
from tests.support.arm_streams import random_program
from tests.support.bare_metal import FAST_RAM, RAM_SIZE, assemble, boot, build

SLOW_RAM = Region(0, RAM_SIZE, wait_states=5, burst_wait_states=1)
UNCACHED_RAM = Region(0, RAM_SIZE, wait_states=1, cached=False)
SEEDS = range(6)


@cache
def stream(seed):
    image = assemble(random_program(seed, 60, timer_period=(0, 97)[seed % 2]))
    return image, reference_steps(image)


def check_accounting(cycles):
    """The retire bus's rules on which cycle belongs to which step."""
    valid, taken, cause, kind = (column(cycles, n) for n in ("valid", "taken", "cause", "kind"))
    flush, interrupt = cause == Cause.FLUSH.value, kind == Kind.INTERRUPT.value
    assert np.array_equal(valid, (cause == Cause.RETIRE.value) | flush & interrupt)
    refills = flush & (valid == 0)
    assert not refills[0]
    assert (taken | refills)[:-1][refills[1:]].all()
    assert refills[1:][taken[:-1] == 1].all()
    assert np.array_equal(taken, taken & (kind != Kind.NONE.value))
    ended = cycles[valid == 1]
    assert np.array_equal(column(ended, "target")[:-1], column(ended, "pc")[1:])


@pytest.mark.parametrize(
    "memory", [FAST_RAM, SLOW_RAM, UNCACHED_RAM], ids=["fast", "slow", "uncached"]
)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_streams(seed, memory):
    image, expected = stream(seed)
    cycles = check_lockstep(boot(image, [memory]), expected)
    check_accounting(cycles)
    interrupts = (column(cycles, "kind") == Kind.INTERRUPT.value).sum()
    assert interrupts > 100 if seed % 2 else interrupts == 0


@pytest.mark.parametrize("flags", ["-marm -O0", "-marm -O2", "-mthumb -Os"])
def test_compiled_programs(flags):
    source = Path(__file__).with_name("library_calls.c").read_text()
    library = ("-lm", "--specs=nosys.specs", "-Wl,--no-warnings")
    image = build("program.c", source, *flags.split(), *library)
    expected = reference_steps(image)
    assert len(expected) > 10_000
    check_accounting(check_lockstep(boot(image, [SLOW_RAM]), expected))


@cache
def disassembled():
    """What the random streams ran, as Capstone reads it: (Thumb, name, reads, writes)."""
    readers = [
        capstone.Cs(capstone.CS_ARCH_ARM, m) for m in (capstone.CS_MODE_ARM, capstone.CS_MODE_THUMB)
    ]
    for reader in readers:
        reader.detail = True
    found = []
    for image, steps in map(stream, SEEDS):
        for step in steps:
            thumb, at = step.pc & 1, step.pc & ~1
            one = next(readers[thumb].disasm(image.data[at : at + 4], at, 1))
            reads, writes = ({one.reg_name(r) for r in group} for group in one.regs_access())
            found.append((thumb, one.insn_name(), reads - {"pc", "cpsr"}, writes))
    return found


def test_the_streams_cover_every_instruction():
    both = """adc add and asr b bic bl blx bx cmn cmp eor ldm ldr ldrb ldrh ldrsb ldrsh lsl lsr mov
        mul mvn orr pop push ror rsb sbc stm str strb strh sub tst"""
    arm_only = [
        "clz",
        "ldmda",
        "ldmdb",
        "ldmib",
        "ldrd",
        "mla",
        "mrs",
        "msr",
        "pld",
        "qadd",
        "qdadd",
        "qdsub",
        "qsub",
        "rrx",
        "rsc",
        "smlal",
        "smull",
        "stmda",
        "stmdb",
        "stmib",
        "strd",
        "swp",
        "swpb",
        "teq",
        "umlal",
        "umull",
        "smlawb",
        "smlawt",
        "smulwb",
        "smulwt",
    ]
    arm_only += map("".join, itertools.product(["smla", "smul", "smlal"], "bt", "bt"))
    wanted = {(0, name) for name in arm_only} | set(itertools.product([0, 1], both.split()))
    assert wanted - {(thumb, name) for thumb, name, *_ in disassembled()} == set()


def unit(name):
    prefixes = {
        "narrow load": ("ldrb", "ldrh", "ldrs"),
        "block load": ("ldm", "pop", "ldrd"),
        "load": ("ldr", "swp"),
        "store": ("str", "stm", "push"),
        "multiplier": ("mul", "mla", "sm", "um", "q"),
        "branch": ("bx", "blx"),
    }
    return next((unit for unit, starts in prefixes.items() if name.startswith(starts)), "alu")


def test_the_streams_cover_every_hazard():
    """Each kind of result is used by each kind of instruction, 1, 2 and 3 instructions later."""
    seen, writers = set(), {}
    for now, (_, name, reads, writes) in enumerate(disassembled()):
        for register in reads & writers.keys():
            then, producer = writers[register]
            seen.add((producer, now - then, unit(name)))
        writers |= dict.fromkeys(writes, (now, unit(name)))  # a store writes back its base
    producers = ["alu", "load", "narrow load", "block load", "store", "multiplier"]
    wanted = {
        *itertools.product(producers, [1, 2, 3], ["alu", "store", "multiplier", "narrow load"]),
        *itertools.product(["alu", "load"], [1, 2, 3], ["load", "branch"]),
        *itertools.product(["load"], [1, 2, 3], ["block load"]),
    }
    assert wanted - seen == set()
