"""A program's instructions, basic blocks, loops and calls."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from daprof.program.symbols import Symbols
from daprof.program.tables import Mark

if TYPE_CHECKING:
    from daprof.program.elf import Program


class Flow:
    """The tables are structured arrays, with the dtypes in `tables`."""

    instructions: NDArray[np.void]
    blocks: NDArray[np.void]
    edges: NDArray[np.void]
    loops: NDArray[np.void]
    functions: NDArray[np.void]
    calls: NDArray[np.void]
    symbols: Symbols

    def __init__(self, program: "Program") -> None:
        raise NotImplementedError

    def indices(self, pcs: ArrayLike) -> NDArray[np.int32]:
        """The instruction at each pc, Thumb bit included, or NONE."""
        raise NotImplementedError

    def successors(self, block: int) -> NDArray[np.int32]:
        raise NotImplementedError

    @property
    def heights(self) -> NDArray[np.int32]:
        """For each instruction, the bytes by which sp lies below its value at the frame's call,
        before the instruction runs; NONE where the code does not fix that, as after alloca."""
        raise NotImplementedError

    def marks(
        self, loops: Iterable[int] | None = None, *, max_rank: int = 15, every_jump: bool = True
    ) -> list[Mark]:
        """The loop map for `loops` and the loops around them, or for all, sorted by pc.

        A loop whose rank would pass `max_rank` gets no header. Without `every_jump`, a call that
        only jumps is marked only where a loop needs it; call stacks then hold false frames.
        """
        raise NotImplementedError
