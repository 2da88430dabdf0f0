"""The simulated system: the Verilator model of core and caches, over a model of memory."""

import ctypes
import mmap
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from daprof_hdl.soc.debug_registers import CATCH_ALL, DebugRegister, Reason

from .accelerator import Accelerator, load_accelerator
from .records import WORDS, Cycles
from .soc_model import load_soc

SUPERVISOR = 0xD3  # the CPSR after reset, with interrupts masked
_ALL_LANES = 0b1111

Commits = NDArray[np.uint64]
"""For each cycle: the CPSR after it, then the sideband's `early` and `late` register writes."""


@dataclass(frozen=True)
class Region:
    """Memory on the system bus. It starts as zeros, and costs host memory only where touched."""

    base: int
    size: int
    wait_states: int = 4  # before the first word of an access
    burst_wait_states: int = 0  # before each further word of a line fill
    cached: bool = True
    writable: bool = True  # if not, a store by the core aborts


@dataclass(frozen=True)
class Stub:
    """A peripheral that ignores writes. Reads give `values` in turn, and then start over."""

    base: int
    size: int
    values: tuple[int, ...] = (0,)
    wait_states: int = 0


class Halt(Enum):
    SEMIHOSTING = Reason.SEMIHOSTING  # at the call; `run` goes on after it
    BREAKPOINT = Reason.BREAKPOINT  # before the instruction retires
    STUCK = Reason.STUCK  # a branch to itself, or a wait for an interrupt, that nothing can end
    REQUEST = Reason.REQUEST  # after `request_halt`, between two instructions
    # Each of these halts before the exception is taken; `run` then takes it.
    UNDEFINED = Reason.UNDEFINED
    SYSTEM_CALL = Reason.SYSTEM_CALL
    PREFETCH_ABORT = Reason.PREFETCH_ABORT
    DATA_ABORT = Reason.DATA_ABORT


@dataclass(frozen=True)
class Stop:
    halt: Halt
    pc: int  # bit 0 marks Thumb
    address: int = 0  # of the access, for an abort


def stop_at(halt: Halt, pc: int, fault_address: int) -> Stop:
    addresses = {Halt.DATA_ABORT: fault_address, Halt.PREFETCH_ABORT: pc & ~1}
    return Stop(halt, pc, addresses.get(halt, 0))


def catch_bits(halts: set[Halt]) -> int:
    return sum(1 << halt.value for halt in halts) & CATCH_ALL


def word_writes(address: int, data: bytes) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    """The aligned words that hold `data`, and the lanes to write of each."""
    before, after = address % 4, -(address + len(data)) % 4
    words = np.frombuffer(bytes(before) + data + bytes(after), np.uint32)
    lanes = np.full(len(words), _ALL_LANES, np.uint8)
    lanes[0] &= _ALL_LANES << before
    lanes[-1] &= _ALL_LANES >> after
    return words, lanes


class Soc:
    """Halted at first. Nothing that the host does takes a cycle or changes a cache tag.

    An accelerator, a stub or an earlier region hides the regions under it. Between two calls of
    `run` with no halt, the core is in mid-instruction: `write` and the registers are out of reach,
    and `read` may miss the last few stores.
    """

    def __init__(
        self,
        regions: list[Region],
        stubs: list[Stub],
        *,
        instruction_cache: int = 16384,
        data_cache: int = 16384,
        peripheral_base: int = 0xF000_0000,
        accelerators: Sequence[Accelerator] = (),
    ) -> None:
        _check(regions, stubs, peripheral_base)
        self._model = model = load_soc(instruction_cache, data_cache)
        self._soc = soc = ctypes.c_void_p(model.soc_new(peripheral_base))
        weakref.finalize(self, model.soc_delete, soc)
        self._started = False

        for accelerator in accelerators:
            library = load_accelerator(accelerator.design)
            instance = ctypes.c_void_p(library.accelerator_new())
            weakref.finalize(self, library.accelerator_delete, instance)
            model.soc_add_accelerator(
                soc, accelerator.base, accelerator.size, instance, library.accelerator_tick
            )
        for stub in stubs:
            values = np.array(stub.values, np.uint32)
            model.soc_add_stub(
                soc, stub.base, stub.size, stub.wait_states, values.ctypes, len(values)
            )
        self._memories = []
        for region in regions:
            pages = mmap.mmap(-1, region.size, flags=mmap.MAP_PRIVATE)
            memory = np.frombuffer(pages, np.uint8)
            self._memories.append((region.base, memory))
            timing = (region.wait_states, region.burst_wait_states)
            kind = (region.cached, region.writable)
            model.soc_add_region(soc, region.base, region.size, *timing, *kind, memory.ctypes)

    @property
    def halted(self) -> bool:
        return bool(self._model.soc_reason(self._soc))

    def read(self, address: int, size: int) -> bytes:
        """Raises IndexError outside the regions, as does `write`."""
        return b"".join(piece.tobytes() for piece in self._pieces(address, size))

    def write(self, address: int, data: bytes) -> None:
        pieces = list(self._pieces(address, len(data)))
        if not self._started:  # the caches are empty
            rest = np.frombuffer(data, np.uint8)
            for piece in pieces:
                piece[:], rest = rest[: len(piece)], rest[len(piece) :]
        elif data:
            words, lanes = word_writes(address, data)
            self._debug(DebugRegister.ADDRESS, address)
            self._model.soc_debug_words(
                self._soc, DebugRegister.MEMORY, lanes.ctypes, words.ctypes, len(words)
            )

    def register(self, number: int) -> int:
        """While halted: r0 to r14 of the current mode, 15 for the pc, 16 for the CPSR."""
        return self._debug(number)

    def set_register(self, number: int, value: int) -> None:
        self._debug(number, value)

    def start(self, entry: int) -> None:
        """Begin at `entry`, bit 0 for Thumb, in supervisor mode with interrupts masked."""
        self._debug(DebugRegister.CPSR, SUPERVISOR)
        self._debug(DebugRegister.PC, entry)

    def set_breakpoint(self, address: int | None) -> None:
        self._post(DebugRegister.BREAKPOINT, 0 if address is None else address | 1)

    def set_catch(self, halts: set[Halt]) -> None:
        """Choose which exceptions halt the core. At first all four do."""
        self._post(DebugRegister.CATCH, catch_bits(halts))

    def request_halt(self) -> None:
        """Make `run` stop within a few instructions. Does nothing if the core is halted."""
        if not self.halted:
            self._post(DebugRegister.RUN, 0)

    def run(self, cycles: int) -> tuple[Cycles, Stop | None]:
        """Run that many cycles, or until a halt. Returns the retire bus's active cycles."""
        return self._run(cycles, None)

    def run_with_commits(self, cycles: int) -> tuple[Cycles, Commits, Stop | None]:
        """As `run`, with what a lockstep check needs."""
        commits = np.empty((cycles, 3), np.uint64)
        records, stop = self._run(cycles, commits.ctypes)
        return records, commits[: len(records)], stop

    def console(self) -> bytes:
        """What the program wrote to the UART since the last call."""
        buffer, text = ctypes.create_string_buffer(4096), bytearray()
        while count := self._model.soc_console(self._soc, buffer, len(buffer)):
            text += buffer.raw[:count]
        return bytes(text)

    def _run(self, cycles: int, commits: object) -> tuple[Cycles, Stop | None]:
        self._started = True
        if self.halted:
            self._debug(DebugRegister.RUN, 1)
            self._model.soc_tick(self._soc)
        records = np.empty((cycles, WORDS), np.uint32)
        count = self._model.soc_run(self._soc, records.ctypes, commits, cycles)
        return records[:count], self._stop() if self.halted else None

    def _stop(self) -> Stop:
        halt, pc = Halt(self._debug(DebugRegister.RUN)), self._debug(DebugRegister.PC)
        return stop_at(halt, pc, self._debug(DebugRegister.FAULT_ADDRESS))

    def _debug(self, register: int, value: int | None = None) -> int:
        if not self.halted:
            raise RuntimeError("the core is running; call request_halt() and run() first")
        lanes = 0 if value is None else _ALL_LANES
        return self._model.soc_debug(self._soc, register, lanes, value or 0)

    def _post(self, register: int, value: int) -> None:
        self._model.soc_post(self._soc, register, value)

    def _pieces(self, address: int, size: int) -> Iterator[NDArray[np.uint8]]:
        end = address + size
        while address < end:
            stop = end
            for base, memory in self._memories:
                if address < base:
                    stop = min(stop, base)
                elif address < base + len(memory):
                    piece = memory[address - base : stop - base]
                    yield piece
                    address += len(piece)
                    break
            else:
                raise IndexError(f"no memory at {address:#010x}")


def _check(regions: list[Region], stubs: list[Stub], peripheral_base: int) -> None:
    for region in regions:
        if region.base % 4 or region.size % 4 or region.size <= 0:
            raise ValueError(f"a region is one or more whole words, unlike {region}")
    for stub in stubs:
        if not stub.values:
            raise ValueError(f"the stub at {stub.base:#010x} has no value to give")
    if peripheral_base % 4096:
        raise ValueError(f"the peripherals' base {peripheral_base:#x} is not a multiple of 4096")
