"""A board from the host's first command to its last."""

import struct
import zlib
from collections.abc import Callable, Iterable

from daprof.board.commands import Commands, Read
from daprof.board.port import Port
from daprof.board.target import BoardTarget
from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof.target.system import System, occupied
from daprof_hdl.board.config import PERIPHERAL_BASE, RAM_WAIT_STATES, RELEASE_WORDS, BoardConfig
from daprof_hdl.board.protocol import BoardRegister, Events, Unit
from daprof_hdl.config import MAP_BANKS
from daprof_hdl.registers import MAP_BASE, NUMBERS, Command, Control
from daprof_hdl.soc.debug_registers import DebugRegister
from daprof_sim.soc import Halt, Region

_NO_PROGRAM = 1  # as the board's OWNER; otherwise that is a program's fingerprint
_DRAINED = Events.const({"drained": 1}).as_bits()
# mcr p15, 0, r0, c7, c7, 0 invalidates both caches, and svc 0x123456 halts.
_EMPTY_CACHES = struct.pack("<2I", 0xEE07_0F17, 0xEF12_3456)


def board_system(config: BoardConfig) -> System:
    """The simulated system that takes the same cycles as the board."""
    return System(
        [Region(config.ram_base, config.ram_size, RAM_WAIT_STATES, RAM_WAIT_STATES)],
        instruction_cache=config.instruction_cache,
        data_cache=config.data_cache,
        peripheral_base=PERIPHERAL_BASE,
    )


def check_fit(program: Program, config: BoardConfig) -> None:
    spans = list(occupied(program))
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    base, size = config.ram_base, config.ram_size
    if start < base or start >= base + size or max(spans)[0] >= base + size + (1 << 24):
        raise DaprofError(
            f"{program.name} is linked for {start:#x} to {end - 1:#x}, and the board's RAM is "
            f"{base:#x} to {base + size - 1:#x}.\nLink it there, or build with another --ram-base."
        )
    if end > base + size:
        raise DaprofError(
            f"{program.name} is {end - base - size:,} bytes too large: it ends at {end:#x}, and "
            f"the board's {size // 1024} KB of RAM at {base + size:#x}.\n"
            "Make it smaller, or simulate it with `daprof run`."
        )


class Connection:
    """Checks the gateware's release, and reads its `config`. That changes nothing on the board."""

    def __init__(self, port: Port, timeout: float) -> None:
        self.commands = commands = Commands(port, timeout)
        own = BoardConfig().to_words()
        self._owner, *words = commands.read_words(
            Read(Unit.BOARD, BoardRegister.OWNER),
            Read(Unit.BOARD, BoardRegister.IDENTITY, len(own)),
        )
        if words[: RELEASE_WORDS + 1] != own[: RELEASE_WORDS + 1]:
            raise DaprofError(
                f"The board's gateware is from daprof {_release(words)}, and this is daprof "
                f"{_release(own)}.\nLoad it anew with `daprof build --program`."
            )
        self.config = BoardConfig.from_words(words)
        self.target = BoardTarget(commands, self.config)

    def load(self, program: Program) -> None:
        """Leaves the board as a new simulation is: empty caches, and halted at the entry."""
        target, config = self.target, self.config
        check_fit(program, config)
        self._own(_NO_PROGRAM)
        target.reset()
        # What this leaves in the instruction cache lies in the stack, where no code runs.
        place = config.ram_base + config.ram_size - 64
        target.write(place, _EMPTY_CACHES)
        target.start(place)
        while not target.run(0)[1]:
            pass
        self._discard_recording()
        target.reset()
        target.clear_memory()
        for number in range(DebugRegister.PC):
            target.set_register(number, 0)
        target.start(program.entry)
        board_system(config).place(program, target)
        self._own(_fingerprint(program))

    def attach_to(self, program: Program) -> None:
        """Checks that it runs, and sees how far it is."""
        if self._owner != _fingerprint(program):
            running = "another program" if self._owner > _NO_PROGRAM else "no program"
            raise DaprofError(
                f"The board runs {running}, so there is nothing to attach to as {program.name}.\n"
                "Give the ELF that was loaded, or leave out --attach to load this one."
            )
        self.target.poll()

    def take_over(self) -> None:
        """Halts the core where it is. The profiler keeps its call stacks."""
        self.target.halt()
        self.target.set_catch(set(Halt))
        self._discard_recording()

    def arm(self, writes: Iterable[tuple[int, int]], on_packets: Callable[[bytes], object]) -> None:
        """`writes` are for a profiler fresh from reset."""
        commands = self.commands
        commands.fill(Unit.PROFILER, NUMBERS["command"] + 1, 0, len(NUMBERS) - 1)
        commands.fill(Unit.PROFILER, MAP_BASE, 0, MAP_BANKS * self.config.profiler.map_slots)
        for number, value in [*writes, (NUMBERS["command"], Command.ARM.value)]:
            commands.write(Unit.PROFILER, number, value)
        commands.port.on_packets = on_packets

    def finish(self) -> None:
        """Halts the core, and returns once all of the recording has arrived."""
        self.target.halt()
        self.commands.write(Unit.PROFILER, NUMBERS["command"], Command.FINISH.value)
        while True:
            self.commands.write(Unit.BOARD, BoardRegister.WAIT, _DRAINED)
            self.commands.read()
            if self.commands.status.events.drained:
                return

    def leave(self, *, running: bool) -> None:
        """Lets the program run on, or notes that it has ended."""
        if running:
            self.target.set_breakpoint(None)
            self.target.resume()
        else:
            self._own(_NO_PROGRAM)
        self.commands.read()

    def _discard_recording(self) -> None:
        """Only a FINISH empties the table and the counters, and only if they are switched on."""
        control = Control.const({"loops": 1, "samples": 1}).as_bits()
        self.finish()
        self.commands.write(Unit.PROFILER, NUMBERS["control"], control)
        self.finish()

    def _own(self, owner: int) -> None:
        self.commands.write(Unit.BOARD, BoardRegister.OWNER, owner)


def _fingerprint(program: Program) -> int:
    loaded = [(segment.load_address, segment.data) for segment in program.segments]
    return max(zlib.crc32(repr(loaded).encode()), _NO_PROGRAM + 1)


def _release(words: list[int]) -> str:
    name = struct.pack(f"<{RELEASE_WORDS}I", *words[:RELEASE_WORDS]).rstrip(b"\0")
    return f"{name.decode(errors='replace')} (revision {words[RELEASE_WORDS]:08x})"
