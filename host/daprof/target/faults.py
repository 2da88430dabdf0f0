"""Tells a fault from an exception that the firmware handles, and says what went wrong."""

import struct
from collections import deque

import numpy as np

from daprof.program.arm.abi import REBUILD
from daprof.program.elf import Program
from daprof.target.interface import Target
from daprof.target.system import NULL_PAGE, System
from daprof_hdl.retire import Kind
from daprof_sim.records import Cycles, column
from daprof_sim.soc import Halt, Stop

VECTORS = {Halt.UNDEFINED: 1, Halt.SYSTEM_CALL: 2, Halt.PREFETCH_ABORT: 3, Halt.DATA_ABORT: 4}
VECTOR_TABLES = (0, 0xFFFF_0000)
TABLE_BYTES = 32
BRANCH_TO_ITSELF = 0xEAFF_FFFE
EMPTY_RUN = 16  # zeros do execute, but no program runs this many in a row
CPSR, FAULT_MODES = 16, (0x17, 0x1B)  # abort and undefined

_FLOAT = "a hard-float instruction, and the core has no FPU", REBUILD
_THUMB2 = "a Thumb-2 instruction, and the core is ARMv5TE", REBUILD
_LATER = "an instruction of ARMv6 or later, and the core is ARMv5TE", REBUILD
_TRAP = (
    "a deliberately undefined instruction",
    "Compilers put one for __builtin_trap and where behaviour is undefined.",
)
_BREAKPOINT = "a breakpoint instruction", "Remove it. On this core, semihosting is called by SVC."
_UNDEFINED = "an undefined instruction", "Check that it is code, and built for ARMv5TE."
# Mask, bits, meaning. A Thumb instruction's first halfword is the high one here.
_THUMB_ENCODINGS = [
    (0xEC00_0E00, 0xEC00_0A00, _FLOAT),
    (0xF000_0000, 0xF000_0000, _THUMB2),
    (0xF800_0000, 0xE800_0000, _THUMB2),
    (0xF500_0000, 0xB100_0000, _THUMB2),  # CBZ, CBNZ
    (0xFF00_0000, 0xBF00_0000, _THUMB2),  # IT
    (0xFF00_0000, 0xBE00_0000, _BREAKPOINT),
    (0xF300_0000, 0xB200_0000, _LATER),  # extensions, REV, CPS
    (0xFF00_0000, 0xDE00_0000, _TRAP),
]
_ARM_ENCODINGS = [
    (0x0E00_0E00, 0x0C00_0A00, _FLOAT),
    (0x0F00_0E00, 0x0E00_0A00, _FLOAT),
    (0xFE00_0000, 0xF200_0000, _FLOAT),  # Advanced SIMD
    (0xFFF0_00F0, 0xE7F0_00F0, _TRAP),
    (0xFFF0_00F0, 0xE120_0070, _BREAKPOINT),
    (0x0E00_0010, 0x0600_0010, _LATER),  # media instructions
    (0x0FB0_0000, 0x0300_0000, _LATER),  # MOVW, MOVT
]


class Faults:
    """Watches one run. Each message names the pc and its function, then the remedy."""

    def __init__(self, program: Program, system: System, target: Target) -> None:
        self._program = program
        self._system = system
        self._target = target
        self._recent: deque[Cycles] = deque(maxlen=2)
        self._in_handler = ""  # the fault that the firmware was given and has not returned from
        self._first_handled = ""

    def watch(self, cycles: Cycles) -> tuple[Cycles, str]:
        """The cycles, and no message; or those before the program ran into empty memory."""
        if self._in_handler and (column(cycles, "kind")[_steps(cycles)] == Kind.RESUME.value).any():
            self._in_handler = ""
        empty = self._first_empty_step(cycles)
        if empty is not None:
            cycles, pc = cycles[:empty], int(column(cycles, "pc")[empty])
        if len(cycles):
            self._recent.append(cycles)
        if empty is None:
            return cycles, ""
        return cycles, self._in_handler or self._astray(pc & ~1, "which holds no code")

    def judge(self, stop: Stop) -> str:
        """The message, if the run must end at this exception or standstill."""
        if not self._recent and self._target.register(CPSR) & 0x1F not in FAULT_MODES:
            self._in_handler = ""  # with no cycles to watch, the mode tells of the return
        if stop.halt is Halt.STUCK:
            return self._in_handler
        in_table = any(0 <= stop.pc - table < TABLE_BYTES for table in VECTOR_TABLES)
        if in_table or not self._has_handler(VECTORS[stop.halt]):
            return (in_table and self._in_handler) or self._explain(stop)
        if stop.halt is Halt.SYSTEM_CALL:
            self._target.set_catch(set(VECTORS) - {Halt.SYSTEM_CALL})
        else:
            self._in_handler = self._in_handler or self._explain(stop)
            self._first_handled = self._first_handled or self._in_handler.splitlines()[0]
        return ""

    def handled(self) -> str:
        first = self._first_handled
        return first and f"{first} The firmware's own handler took this and any later fault."

    def _first_empty_step(self, cycles: Cycles) -> int | None:
        if np.count_nonzero(column(cycles, "valid") > column(cycles, "word")) < EMPTY_RUN:
            return None
        steps = _steps(cycles)
        zeros = np.flatnonzero(column(cycles, "word")[steps] == 0)
        starts = zeros[: 1 - EMPTY_RUN]
        starts = steps[starts[zeros[EMPTY_RUN - 1 :] - starts == EMPTY_RUN - 1]]
        outside = starts[~self._is_code(column(cycles, "pc")[starts])]
        return int(outside[0]) if len(outside) else None

    def _has_handler(self, vector: int) -> bool:
        for table in VECTOR_TABLES:
            words = struct.unpack("<8I", self._read(table, TABLE_BYTES))
            jumps = [_is_jump(word) for word in words]
            if jumps[vector] and sum(jumps) > 1 and words[vector] != BRANCH_TO_ITSELF:
                return True
        return False

    def _explain(self, stop: Stop) -> str:
        pc = stop.pc & ~1
        if stop.halt is Halt.DATA_ABORT:
            return self._bad_access(pc, stop.address)
        if not any(0 <= pc - region.base < region.size for region in self._system.regions):
            return self._astray(pc, "where there is no memory")
        if stop.halt is Halt.SYSTEM_CALL:
            return (
                f"At {self._describe(pc)}, the program makes a system call (SVC), and has no "
                "handler for it.\nThe core runs no operating system: link with "
                "--specs=rdimon.specs, or give the firmware exception vectors."
            )
        if stop.pc & 1:
            first, second = struct.unpack("<2H", self._read(pc, 4))
            word, encodings = first << 16 | second, _THUMB_ENCODINGS
            shown = word if first >= 0xE800 else first
        else:
            word, encodings = int.from_bytes(self._read(pc, 4), "little"), _ARM_ENCODINGS
            shown = word
        what, remedy = next((m for mask, bits, m in encodings if word & mask == bits), _UNDEFINED)
        if not self._is_code(np.array([pc]))[0]:
            return self._astray(pc, f"outside its code, and meets {_UNDEFINED[0]} ({shown:#x})")
        return f"At {self._describe(pc)}, {shown:#x} is {what}.\n{remedy}"

    def _bad_access(self, pc: int, address: int) -> str:
        start = f"At {self._describe(pc)}, the program"
        if any(0 <= address - r.base < r.size and not r.writable for r in self._system.regions):
            return (
                f"{start} writes to {address:#x}, which is read-only.\n"
                "Check the pointer, or make that memory writable in the --soc file."
            )
        hint = ""
        if abs(address - self._target.register(13)) < NULL_PAGE:
            hint = "The stack has overflowed, or sp is wrong. "
        elif address < NULL_PAGE:
            hint = "This looks like a null pointer. "
        hint += self._target.more_memory
        return f"{start} accesses {address:#x}, where there is no memory.\n{hint}"

    def _astray(self, pc: int, place: str) -> str:
        """The core is at `pc`, with nothing to run. The step to blame is the last in the code."""
        for cycles in reversed(self._recent):
            steps = cycles[_steps(cycles)]
            steps = steps[self._is_code(column(steps, "pc"))][-1:]
            if not len(steps):
                continue
            last, target, kind, taken = (
                int(column(steps, name)[0]) & ~(name in ("pc", "target"))
                for name in ("pc", "target", "kind", "taken")
            )
            start = f"At {self._describe(last)}, the program"
            if kind == Kind.INTERRUPT.value:
                return (
                    f"{start} takes an interrupt, and has no handler at {target:#x}.\n"
                    "Give the firmware exception vectors, or leave the interrupt masked."
                )
            if not taken:
                return (
                    f"{start} runs off the end of its code to {pc:#x}, {place}.\n"
                    "End it with an exit call or a branch to itself, or use --until."
                )
            onward = "" if target == pc else f" and goes on to {pc:#x}"
            return (
                f"{start} jumps to {target:#x}{onward}, {place}.\n"
                "Look for a bad function pointer, an overwritten stack or a return from _start."
            )
        return (
            f"The program is at {pc:#x}, {place}.\n"
            "Check its entry point, and that its code is loaded where it runs."
        )

    def _is_code(self, pcs: np.ndarray) -> np.ndarray:
        edges = np.array(self._program.code_ranges).ravel()
        return np.searchsorted(edges, pcs, "right") % 2 == 1

    def _read(self, address: int, size: int) -> bytes:
        """Zeros past the end of memory."""
        data = b""
        for offset in range(0, size, 2):
            try:
                data += self._target.read(address + offset, 2)
            except IndexError:
                break
        return data.ljust(size, b"\0")

    def _describe(self, pc: int) -> str:
        return self._program.symbols.describe(pc)


def _steps(cycles: Cycles) -> np.ndarray:
    return np.flatnonzero(column(cycles, "valid"))


def _is_jump(word: int) -> bool:
    """An unconditional ARM branch, or a load or calculation of the pc."""
    return word >> 25 == 0b1110_101 or word & 0xF800_F000 == 0xE000_F000
