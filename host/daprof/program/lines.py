"""Where in the source an address comes from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from daprof.program.elf import Program

PLACE = np.dtype([("file", np.int32), ("line", np.int32)])
"""`file` is an index into `Lines.files`, or -1; `line` counts from 1, and is 0 if unknown."""


@dataclass(frozen=True)
class Frame:
    """A function, inlined or not, and the place in it."""

    function: str | None
    file: str | None
    line: int | None


class Lines:
    """Addresses may have the Thumb bit. Missing or damaged debug information gives unknowns."""

    def __init__(self, program: "Program") -> None:
        self.files: list[str] = []  # paths as compiled; grows as units are read

    def locate(self, addresses: ArrayLike) -> NDArray[np.void]:
        """A PLACE for each address: the innermost, where code is inlined."""
        raise NotImplementedError

    def at(self, address: int) -> tuple[str, int] | None:
        """The file and line of one address."""
        raise NotImplementedError

    def frames(self, address: int) -> list[Frame]:
        """Innermost first, as `addr2line -f -i -C` prints them. Never empty."""
        raise NotImplementedError

    def source_files(self, addresses: ArrayLike) -> list[str]:
        """The sorted paths of the files that hold these addresses' lines."""
        raise NotImplementedError
