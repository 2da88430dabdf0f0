"""The simulated system: the Verilator model of core and caches, over a model of memory."""

from dataclasses import dataclass
from enum import Enum, auto

from .records import Cycles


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
    SEMIHOSTING = auto()  # at the call; `run` goes on after it
    BREAKPOINT = auto()  # before the instruction retires
    STUCK = auto()  # a branch to itself, or a wait for an interrupt, that nothing can end
    # Each of these halts before the exception is taken; `run` then takes it.
    UNDEFINED = auto()
    SYSTEM_CALL = auto()
    PREFETCH_ABORT = auto()
    DATA_ABORT = auto()


@dataclass(frozen=True)
class Stop:
    halt: Halt
    pc: int  # bit 0 marks Thumb
    address: int = 0  # of the access, for an abort


class Soc:
    """Halted at first. Nothing that the host does takes a cycle or changes a cache tag."""

    def __init__(
        self,
        regions: list[Region],
        stubs: list[Stub],
        *,
        instruction_cache: int = 16384,
        data_cache: int = 16384,
        peripheral_base: int = 0xF000_0000,
    ) -> None:
        raise NotImplementedError

    def read(self, address: int, size: int) -> bytes:
        """Raises IndexError outside the regions, as does `write`."""
        raise NotImplementedError

    def write(self, address: int, data: bytes) -> None:
        raise NotImplementedError

    def register(self, number: int) -> int:
        """r0 to r14 of the current mode, while halted."""
        raise NotImplementedError

    def set_register(self, number: int, value: int) -> None:
        raise NotImplementedError

    def start(self, entry: int) -> None:
        """Begin at `entry`, bit 0 for Thumb, in supervisor mode with interrupts masked."""
        raise NotImplementedError

    def set_breakpoint(self, address: int | None) -> None:
        raise NotImplementedError

    def set_catch(self, halts: set[Halt]) -> None:
        """Choose which exceptions halt the core. At first all four do."""
        raise NotImplementedError

    def run(self, cycles: int) -> tuple[Cycles, Stop | None]:
        """Run that many cycles, or until a halt. Returns the retire bus's active cycles."""
        raise NotImplementedError

    def console(self) -> bytes:
        """What the program wrote to the UART since the last call."""
        raise NotImplementedError
