"""What the host needs of a system that runs programs."""

from typing import Protocol


class Halted(Protocol):
    """The memory and registers of a halted core."""

    def read(self, address: int, size: int) -> bytes:
        """Raises IndexError where there is no memory, as does `write`."""

    def write(self, address: int, data: bytes) -> None: ...

    def register(self, number: int) -> int: ...

    def set_register(self, number: int, value: int) -> None: ...
