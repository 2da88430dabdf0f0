"""Checks every step of the core against Unicorn's ARM926: registers, CPSR and memory accesses."""

from dataclasses import dataclass, field

import unicorn
from unicorn import arm_const

from daprof_hdl.retire import Access, Kind
from daprof_sim.records import column
from tests.support.bare_metal import RAM_SIZE, TIMER

_REGISTERS = [getattr(arm_const, f"UC_ARM_REG_R{n}") for n in range(15)]
_STATE = [*_REGISTERS, arm_const.UC_ARM_REG_CPSR]
_USER = list(range(15))
# Where the sideband numbers each mode's r0 to r14.
_BANKS = {
    0x10: _USER,
    0x1F: _USER,
    0x11: [*_USER[:8], *range(24, 31)],
    0x12: [*_USER[:13], 16, 17],
    0x13: [*_USER[:13], 18, 19],
    0x17: [*_USER[:13], 20, 21],
    0x1B: [*_USER[:13], 22, 23],
}


@dataclass
class Step:
    pc: int
    next_pc: int = 0
    state: tuple = ()  # r0 to r14 and the CPSR, afterwards
    accesses: list = field(default_factory=list)  # address, bytes, value stored or None


def reference_steps(image):
    """Unicorn's steps, up to the first SVC."""
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM)
    cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_926)
    cpu.mem_map(0, RAM_SIZE)
    cpu.mem_map(TIMER, 4096)
    cpu.mem_write(0, image.data)
    cpu.reg_write(arm_const.UC_ARM_REG_CPSR, 0xD3)
    steps, halves = [Step(0)], set()

    def before_instruction(cpu, address, size, _):
        if address in halves:
            return
        state = tuple(cpu.reg_read_batch(_STATE))
        thumb = state[-1] >> 5 & 1
        if thumb and size == 2 and cpu.mem_read(address + 1, 1)[0] >> 3 == 0b11110:
            halves.add(address + 2)  # Unicorn splits a BL that crosses a page
        steps[-1].state, steps[-1].next_pc = state, address | thumb
        steps.append(Step(address | thumb))

    def on_access(cpu, access, address, size, value, _):
        stored = value % (1 << 8 * size) if access == unicorn.UC_MEM_WRITE else None
        steps[-1].accesses.append((address, size, stored))

    cpu.hook_add(unicorn.UC_HOOK_CODE, before_instruction)
    cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, on_access)
    cpu.hook_add(unicorn.UC_HOOK_INTR, lambda cpu, *_: cpu.emu_stop())
    cpu.emu_start(image.entry, RAM_SIZE)
    return steps[1:-1]


def core_steps(cycles, commits):
    """The core's steps, without those of interrupt handlers."""
    names = ("valid", "kind", "pc", "target", "sp", "access", "address", "size", "stored")
    rows = zip(commits.tolist(), *(column(cycles, name).tolist() for name in names), strict=True)
    registers, accesses, in_handler = [0] * 32, [], False
    for (cpsr, *writes), valid, kind, pc, target, sp, access, address, size, stored in rows:
        for write in writes:
            registers[write >> 32] = write & 0xFFFF_FFFF
        if access:
            accesses.append((address, 1 << size, stored if access == Access.WRITE.value else None))
        if not valid:
            continue
        state = (*(registers[index] for index in _BANKS[cpsr & 0x1F]), cpsr)
        assert sp == state[13]
        in_handler |= kind == Kind.INTERRUPT.value
        if not in_handler:
            yield Step(pc, target, state, accesses)
        in_handler &= kind != Kind.RESUME.value
        accesses = []


def check_lockstep(soc, expected):
    """Run `soc` to its first halt, compare it with `expected`, and return its cycles."""
    cycles, commits, stop = soc.run_with_commits(100 * len(expected))
    for ours, theirs in zip(core_steps(cycles, commits), expected, strict=True):
        assert ours == theirs, f"at {theirs.pc:#x}: {soc.read(theirs.pc & ~1, 4)[::-1].hex()}"
    assert stop.pc == expected[-1].next_pc
    assert [soc.register(number) for number in range(15)] == list(expected[-1].state[:15])
    return cycles
