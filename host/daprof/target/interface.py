"""What the host needs of a system that runs programs."""

from typing import Protocol

from daprof_sim.records import Cycles
from daprof_sim.soc import Halt, Stop


class Halted(Protocol):
    """The memory and registers of a halted core."""

    def read(self, address: int, size: int) -> bytes:
        """Raises IndexError where there is no memory, as does `write`."""

    def write(self, address: int, data: bytes) -> None: ...

    def register(self, number: int) -> int: ...

    def set_register(self, number: int, value: int) -> None: ...


class Target(Halted, Protocol):
    """The simulator, or a board. Only the simulator's retire bus is seen; a board gives none."""

    cycles: int  # since the program started
    more_memory: str  # tells the user what to do about an address with no memory

    def start(self, entry: int) -> None: ...

    def set_breakpoint(self, address: int | None) -> None: ...

    def set_catch(self, halts: set[Halt]) -> None: ...

    def run(self, cycles: int) -> tuple[Cycles, Stop | None]:
        """Run until a halt, or for a while: the simulator for that many cycles."""

    def retire_exit(self) -> Cycles:
        """Run the call at which the core has halted, as the program's last instruction."""

    def console(self) -> bytes:
        """What the program wrote to its UART since the last call."""
