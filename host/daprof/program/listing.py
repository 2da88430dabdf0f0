"""A program's instructions in order, with the ways to look around one of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from daprof.program.isa import Decoder, Operation
from daprof.program.symbols import Symbols
from daprof.program.tables import NONE
from daprof.program.values import Trail
from daprof_hdl.retire import Kind

if TYPE_CHECKING:
    from daprof.program.elf import Program

VENEER = 2  # instructions that go from one state to the other


def positions(ordered: NDArray[np.int64], values: ArrayLike) -> NDArray[np.int32]:
    """Where each value stands in a sorted array, or NONE."""
    values = np.asarray(values, np.int64)
    if not len(ordered):
        return np.full(values.shape, NONE, np.int32)
    found = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[found] == values, found, NONE).astype(np.int32)


class Listing:
    """Each array has an element for each instruction. `rows` are `isa.DECODED`."""

    def __init__(self, program: "Program", decoder: Decoder) -> None:
        self.program, self.decoder = program, decoder
        self.rows, starts = decoder.decode()
        self.pc = self.rows["pc"].copy()
        self.address = self.pc & ~1
        self.end = self.address + self.rows["size"]
        self.target = positions(self.pc, self.rows["destination"])
        self.symbols = self._name_functions(starts)
        self.function = self.symbols.indices(self.address)
        self.follows = self.address == np.roll(self.end, 1)  # no data before it

        starts_at = [function.start for function in self.symbols.functions]
        self.entries = positions(self.address, starts_at)  # of each function
        self.is_entry = self.flags(self.entries)
        # Whether control may arrive other than from the instruction before.
        self.is_label = self.is_entry | self.flags(self.target) | ~self.follows
        self.is_label[1:] |= (self.rows["kind"][:-1] != Kind.NONE.value) | self.rows["stops"][:-1]

        self._addresses: list[int] = self.address.tolist()

    def _name_functions(self, starts: set[int]) -> Symbols:
        """A lone jump to a register is no function: it is how a core without BLX calls one."""
        called = self.flags(self.target[self.is_kind(Kind.CALL)])
        jumps = called & self.is_kind(Kind.COMPUTED_JUMP) & ~self.rows["conditional"]
        stubs = [i for i in np.flatnonzero(jumps).tolist() if not self.operation(i).pc_relative]
        starts = starts - set(self.address[stubs].tolist())
        program, ends = self.program, self.end[stubs].tolist()
        return Symbols(program.symbol_table, program.code_ranges, program.name, starts, ends)

    def __len__(self) -> int:
        return len(self.rows)

    def flags(self, indices: ArrayLike) -> NDArray[np.bool_]:
        """True at `indices`, which may hold NONE."""
        flags = np.zeros(len(self) + 1, np.bool_)
        flags[np.asarray(indices, np.int64)] = True
        return flags[:-1]

    def is_kind(self, *kinds: Kind) -> NDArray[np.bool_]:
        return np.isin(self.rows["kind"], [kind.value for kind in kinds])

    def index(self, address: int) -> int:
        index = bisect_left(self._addresses, address & ~1)
        return index if index < len(self) and self._addresses[index] == address & ~1 else NONE

    def is_data(self, address: int) -> bool:
        index = bisect_right(self._addresses, address) - 1
        return index < 0 or address >= self.end[index]

    def named(self, names: frozenset[str]) -> list[int]:
        """The first instructions of the functions that have one of these symbols."""
        symbols = self.program.symbol_table.symbols
        found = (self.index(symbol.address) for symbol in symbols if symbol.name in names)
        return [index for index in found if index != NONE]

    def beginning_with(self, flags: NDArray[np.bool_]) -> list[int]:
        """The entries of the functions that do a flagged instruction first, or after a veneer."""
        found = np.flatnonzero(flags & (self.function != NONE))
        entries = self.entries[self.function[found]]
        return entries[(entries != NONE) & (found - entries <= VENEER)].tolist()

    def operation(self, index: int) -> Operation:
        return self.decoder.operation(int(self.pc[index]), int(self.rows["word"][index]))

    def trail(self, index: int) -> Trail:
        return Trail(self._backwards(index), self.program.constant)

    def _backwards(self, index: int) -> Iterator[Operation]:
        yield self.operation(index)
        while not self.is_label[index]:
            index -= 1
            yield self.operation(index)

    @cached_property
    def pointers(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """The addresses of the data words that point to an instruction, and those instructions."""
        places, values = self.program.words
        targets = positions(self.address, values & ~1)
        places, targets = places[targets != NONE], targets[targets != NONE]
        before = np.searchsorted(self.address, places, "right") - 1
        in_data = (before < 0) | (places >= self.end[before])
        return places[in_data], targets[in_data]

    @cached_property
    def address_taken(self) -> NDArray[np.bool_]:
        """The entries of functions that data points to, or whose address the code forms."""
        adding = np.flatnonzero(self.rows["adds_pc"]).tolist()
        formed = [self.trail(index).constant() for index in adding]
        named = [self.index(address) for address in formed + self.decoder.unwinders() if address]
        return self.is_entry & (self.flags(self.pointers[1]) | self.flags(named))
