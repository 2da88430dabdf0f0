"""What the analysis of control flow needs to know of an instruction set."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

DECODED = np.dtype(
    [
        ("pc", np.int64),  # these five as in tables.INSTRUCTION
        ("word", np.uint32),
        ("size", np.uint8),
        ("kind", np.uint8),
        ("conditional", np.bool_),
        ("destination", np.int64),  # the pc that a JUMP or CALL goes to, or -1
        ("literal", np.int64),  # the address of a word that it loads relative to the pc, or -1
        ("stops", np.bool_),  # undefined on purpose: nothing follows it
        ("padding", np.bool_),
        ("moves_stack", np.bool_),  # it may write sp
        ("adds_pc", np.bool_),  # it forms an address from the pc
    ],
    align=True,
)


class Operation(NamedTuple):
    """What one instruction does to registers. `reads` and `writes` have a bit for each.

    If `result` is a register, it gets `offset` plus each term's register times its scale; or, with
    a `width`, that many bytes loaded from there. A pc that is read is part of `offset`.
    """

    reads: int = 0
    writes: int = 0
    result: int | None = None
    terms: tuple[tuple[int, int], ...] = ()
    offset: int = 0
    pc_relative: bool = False
    width: int = 0
    sets: int = 0  # bits that are then set in the result
    growth: int = 0  # a fixed number of bytes by which sp falls; sp is then not in `writes`
    effects: bool = False  # it stores, or does something else that this cannot describe
    conditional: bool = False


class Table(NamedTuple):
    """A jump goes to `bias + scale * entry`, for one of the entries from `address` on."""

    address: int
    width: int
    scale: int = 1
    bias: int = 0
    signed: bool = False


class Decoder(Protocol):
    """An instruction set's reading of one program."""

    sp: int
    frame_pointers: tuple[int, ...]

    def decode(self) -> tuple[NDArray[np.void], set[int]]:
        """Every instruction as DECODED, by pc, and the addresses known to start a function."""

    def operation(self, pc: int, word: int) -> Operation:
        """A computed transfer's `result` is its target."""

    def table_after_call(self, pc: int, destination: int) -> Table | None:
        """The table, if the call is to a routine that returns through one."""

    def table_bound(self, pc: int, word: int) -> int | None:
        """The number of cases, if the instruction can be a switch's check of its range."""

    def may_reach_label(self, pc: int, word: int) -> bool:
        """Whether a compiler would use this computed jump within a function."""

    def saves_context(self, rows: NDArray[np.void]) -> NDArray[np.bool_]:
        """Whether each instruction is the one by which setjmp is known without its name."""

    def restores_context(self, rows: NDArray[np.void]) -> NDArray[np.bool_]:
        """The same for longjmp."""

    def landing_pads(self) -> list[tuple[int, int, int]]:
        """(start, end, pad): an exception from a call in that range continues at `pad`."""

    def unwinders(self) -> list[int]:
        """The routines that the unwinding tables name."""
