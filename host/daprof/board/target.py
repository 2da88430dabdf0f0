"""The core and memory of a board, as a target."""

import numpy as np

from daprof.board.commands import Commands, Read
from daprof_hdl.board.config import BoardConfig
from daprof_hdl.board.protocol import REPLY_BYTES, BoardRegister, Events, Unit
from daprof_hdl.soc.debug_registers import DebugRegister, Reason
from daprof_sim.records import WORDS, Cycles
from daprof_sim.soc import SUPERVISOR, Halt, Stop, catch_bits, stop_at, word_writes

_NO_CYCLES: Cycles = np.empty((0, WORDS), np.uint32)
_MOST_READ = REPLY_BYTES // 2  # bytes for one reply
_LEAST_READ = 32  # a round trip costs more than these
_ATTENTION = Events.const({"halted": 1, "console": 1}).as_bits()


class BoardTarget:
    """A halt is seen, and a write takes effect, only at the next exchange with the board."""

    def __init__(self, commands: Commands, config: BoardConfig) -> None:
        self.cycles = 0
        self._commands = commands
        self._ram = range(config.ram_base, config.ram_base + config.ram_size)
        self.more_memory = f"The board has RAM from {self._ram[0]:#x} to {self._ram[-1]:#x}."
        self._halted = False
        self._pending: Stop | None = None  # a halt that `run` has yet to tell of
        self._registers: dict[int, int] = {}
        self._block = (0, b"")  # the memory last read in this halt
        self._console = b""

    def read(self, address: int, size: int) -> bytes:
        self._check(address, size)
        start, block = self._block
        if not start <= address <= start + len(block) - size:
            start, block = address & ~3, b""
            end = min(max(address + size + 3 & ~3, start + _LEAST_READ), self._ram.stop)
            self._set(DebugRegister.ADDRESS, start)
            for at in range(start, end, _MOST_READ):
                words = min(_MOST_READ, end - at) // 4
                block += self._commands.read(Read(Unit.DEBUG, DebugRegister.MEMORY, words))
            self._block = start, block
        return block[address - start :][:size]

    def write(self, address: int, data: bytes) -> None:
        if not data:
            return
        self._check(address, len(data))
        self._block = (0, b"")
        self._set(DebugRegister.ADDRESS, address)
        words, lanes = word_writes(address, data)
        for part in np.split(np.arange(len(words)), np.flatnonzero(np.diff(lanes)) + 1):
            values = words[part].tolist()
            self._commands.write(
                Unit.DEBUG, DebugRegister.MEMORY, *values, lanes=int(lanes[part[0]])
            )

    def register(self, number: int) -> int:
        if number not in self._registers:
            [self._registers[number]] = self._commands.read_words(Read(Unit.DEBUG, number))
        return self._registers[number]

    def set_register(self, number: int, value: int) -> None:
        self._registers.clear()
        self._set(number, value)

    def start(self, entry: int) -> None:
        self.set_register(DebugRegister.CPSR, SUPERVISOR)
        self.set_register(DebugRegister.PC, entry)

    def set_breakpoint(self, address: int | None) -> None:
        self._set(DebugRegister.BREAKPOINT, 0 if address is None else address | 1)

    def set_catch(self, halts: set[Halt]) -> None:
        self._set(DebugRegister.CATCH, catch_bits(halts))

    def run(self, cycles: int) -> tuple[Cycles, Stop | None]:
        if not self._pending:
            self.resume()
            self.poll()
        stop, self._pending = self._pending, None
        return _NO_CYCLES, stop

    def retire_exit(self) -> Cycles:
        pc = self.register(DebugRegister.PC)
        self.set_breakpoint(pc + (2 if pc & 1 else 4))
        self._commands.write(Unit.BOARD, BoardRegister.LAST_STEP, 1)
        self.resume()
        self.halt()
        return _NO_CYCLES

    def console(self) -> bytes:
        text, self._console = self._console, b""
        return text

    def halt(self) -> None:
        """If the core halts for a reason of its own meanwhile, the next `run` tells of that."""
        while not self._halted:
            self._set(DebugRegister.RUN, 0)
            self.poll()

    def resume(self) -> None:
        """Unless the core runs, or waits at a halt that nobody has been told of."""
        if self._halted and not self._pending:
            self._halted, self._block = False, (0, b"")
            self._registers.clear()
            self._set(DebugRegister.RUN, 1)

    def reset(self) -> None:
        """Of core and profiler alike. The core is then halted."""
        self._commands.write(Unit.BOARD, BoardRegister.RESET, 1)
        self._halted, self._pending, self.cycles = True, None, 0
        self._registers.clear()

    def clear_memory(self) -> None:
        self._block = (0, b"")
        self._set(DebugRegister.ADDRESS, self._ram.start)
        self._commands.fill(Unit.DEBUG, DebugRegister.MEMORY, 0, len(self._ram) // 4)

    def poll(self) -> None:
        """Waits briefly for a halt, and brings along what a semihosting call needs first."""
        commands, wanted = self._commands, (0, 1, DebugRegister.PC, DebugRegister.FAULT_ADDRESS)
        commands.write(Unit.BOARD, BoardRegister.WAIT, _ATTENTION)
        reason, low, high, *values = commands.read_words(
            Read(Unit.DEBUG, DebugRegister.RUN),
            Read(Unit.BOARD, BoardRegister.CYCLES_LOW, 2),
            *(Read(Unit.DEBUG, number) for number in wanted),
        )
        self.cycles, self._halted = high << 32 | low, reason != Reason.NONE
        if self._halted:
            self._registers = dict(zip(wanted, values, strict=True))
            if reason != Reason.REQUEST:
                self._pending = stop_at(Halt(reason), *values[-2:])
        while waiting := commands.status.console:
            self._console += commands.read(Read(Unit.CONSOLE, 0, min(waiting, _MOST_READ - 1)))
            if not self._halted:  # it may never end
                break

    def _set(self, register: int, value: int) -> None:
        self._commands.write(Unit.DEBUG, register, value)

    def _check(self, address: int, size: int) -> None:
        if not self._ram.start <= address <= self._ram.stop - size:
            raise IndexError(f"no memory for {size} bytes at {address:#010x}")
