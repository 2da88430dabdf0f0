"""Runs a program on Unicorn's ARM926, the reference for what executes.

Memory map, command line and semihosting are the product's, so a program takes the same path as on
the simulated core unless it reads the clock. There is a UART, but no timer and no exception.
"""

import ctypes
import hashlib
import io
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import unicorn
from unicorn import arm_const as arm
from unicorn.unicorn_py3.unicorn import uclib

from daprof.program.elf import Program
from daprof.target.semihosting import Semihosting, command_line
from daprof.target.system import System
from daprof_hdl.cache import build_once, cache_root

REGISTERS = [getattr(arm, f"UC_ARM_REG_R{number}") for number in range(15)]
SEMIHOSTING_CALLS = {True: b"\xab\xdf", False: b"\x56\x34\x12\xef"}  # by Thumb state
UART = 0x1000


@dataclass
class Run:
    pcs: np.ndarray  # of every instruction, the exit call included; bit 0 marks Thumb
    sps: np.ndarray | None  # after each of them
    exit_status: int | None  # None if the run reached `limit` or `until`
    stdout: bytes
    stderr: bytes


def run_unicorn(program, arguments=(), *, sp=False, stdin=b"", files=None, until=None, limit=10**8):
    """`program` is a Program or a path. The run ends before the instruction at `until`."""
    if not isinstance(program, Program):
        program = Program.load(program)
    system = System.default(program)
    stdout, stderr = io.BytesIO(), io.BytesIO()
    host = Semihosting(
        command_line(program, [str(argument) for argument in arguments]),
        system.free_memory(program),
        files=files,
        clock_hz=50_000_000,
        stdin=io.BytesIO(stdin),
        stdout=stdout,
        stderr=stderr,
    )
    core = _Core(system, host)
    system.place(program, core)
    pcs, sps = core.run(program.entry, until, limit, sp)
    host.close()
    whole = core.whole_instructions(pcs)
    if sp:
        sps = np.append(sps[whole][1:], np.uint32(core.register(13)))
    return Run(pcs[whole], sps, host.exit_status, stdout.getvalue(), stderr.getvalue())


class _Trace(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("read_register", "stop", "pcs", "sps")),
        *((name, ctypes.c_uint64) for name in ("count", "limit")),
        *((name, ctypes.c_int) for name in ("cpsr", "sp")),
    )


class _Core:
    """Unicorn behind the product's `Halted` interface."""

    def __init__(self, system, host):
        self.host = host
        self.trace = _Trace(cpsr=arm.UC_ARM_REG_CPSR, sp=arm.UC_ARM_REG_SP)
        self.engine = engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM)
        engine.ctl_set_cpu_model(arm.UC_CPU_ARM_926)
        for region in system.regions:
            engine.mem_map(region.base, region.size)
        engine.mmio_map(system.peripheral_base + UART, 0x1000, None, None, self._transmit, None)
        engine.reg_write(arm.UC_ARM_REG_CPSR, 0xD3)
        engine.hook_add(unicorn.UC_HOOK_INTR, self._exception)

    def read(self, address, size):
        try:
            return bytes(self.engine.mem_read(address, size))
        except unicorn.UcError:
            raise IndexError(address) from None

    def write(self, address, data):
        try:
            self.engine.mem_write(address, data)
        except unicorn.UcError:
            raise IndexError(address) from None

    def register(self, number):
        return self.engine.reg_read(REGISTERS[number])

    def set_register(self, number, value):
        self.engine.reg_write(REGISTERS[number], value)

    def run(self, entry, until, limit, with_sp):
        trace = self.trace
        pcs, sps = np.empty(limit, np.uint32), np.empty(limit * with_sp, np.uint32)
        trace.read_register = ctypes.cast(uclib.uc_reg_read, ctypes.c_void_p)
        trace.stop = ctypes.cast(uclib.uc_emu_stop, ctypes.c_void_p)
        trace.pcs, trace.sps = pcs.ctypes.data, sps.ctypes.data if with_sp else None
        trace.limit = limit
        everywhere = ctypes.c_uint64(1), ctypes.c_uint64(0)
        handle = ctypes.byref(ctypes.c_size_t())
        status = uclib.uc_hook_add(
            self.engine._uch,
            handle,
            unicorn.UC_HOOK_CODE,
            _hook(),
            ctypes.byref(trace),
            *everywhere,
        )
        assert status == unicorn.UC_ERR_OK
        self.engine.emu_start(entry, 0xFFFF_FFFF if until is None else until & ~1)
        return pcs[: trace.count], sps[: trace.count] if with_sp else None

    def whole_instructions(self, pcs):
        """A mask that drops the second half of each Thumb BL that Unicorn split between pages."""
        whole = np.ones(len(pcs), bool)
        seams = np.flatnonzero(pcs & 0x3FF == 0x3FF)
        for pc in np.unique(pcs[seams]).tolist():
            if self.read(pc, 1)[0] & 0xF8 == 0xF0:
                halves = seams[(pcs[seams] == pc) & (seams + 1 < len(pcs))] + 1
                whole[halves[pcs[halves] == pc + 2]] = False
        return whole

    def _transmit(self, engine, offset, size, value, _):
        if offset == 0:
            self.host.show(bytes([value & 0xFF]))

    def _exception(self, engine, number, _):
        pc = engine.reg_read(arm.UC_ARM_REG_PC)
        call = SEMIHOSTING_CALLS[bool(engine.reg_read(arm.UC_ARM_REG_CPSR) & 0x20)]
        assert self.read(pc - len(call), len(call)) == call, f"exception {number} at {pc:#x}"
        self.host.serve(self, self.trace.count)
        if self.host.exit_status is not None:
            self.trace.limit = self.trace.count
            engine.emu_stop()


@cache
def _hook():
    source = Path(__file__).with_name("unicorn_hook.c")

    def build(folder):
        compiler = [sys.executable, "-m", "ziglang", "cc", "-O2", "-shared", "-nostdlib"]
        subprocess.run([*compiler, source, "-o", folder / "hook.so"], check=True)

    key = hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    folder = build_once(cache_root() / "test-programs" / f"unicorn-hook-{key}", build)
    return ctypes.CDLL(folder / "hook.so").record
