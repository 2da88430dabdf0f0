"""ARM's implementation of `isa.Decoder`."""

from bisect import bisect_right
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from daprof.program.arm import operations, unwinding
from daprof.program.arm.decode import Region, decode
from daprof.program.arm.discovery import discover
from daprof.program.arm.spelled import spelled_as_data
from daprof.program.arm.switches import table_after_call
from daprof.program.isa import Table
from daprof_hdl.retire import Kind

if TYPE_CHECKING:
    from daprof.program.elf import Program

CODE = ("a", "t")


def _moves_context(rows: NDArray[np.void], opcode: int) -> NDArray[np.bool_]:
    """Whether each is that STMIA or LDMIA at r0, of r4 to r11, sp and lr, as in newlib."""
    return rows["word"] & 0xFFDF_EFFF == opcode | 0x6FF0


class ArmDecoder:
    sp = operations.SP
    frame_pointers: tuple[int, ...] = (7, 11)
    operation = staticmethod(operations.operation)
    table_bound = staticmethod(operations.table_bound)

    def __init__(self, program: "Program") -> None:
        self._program = program

    def decode(self) -> tuple[NDArray[np.void], set[int]]:
        program = self._program
        regions = [Region(low, high, is_ == "t") for low, high, is_ in self._pieces if is_ in CODE]
        unmapped = [(start, end) for start, end, letter in self._pieces if not letter]
        rows = decode(program.read, regions)
        data = [(start, end) for start, end, letter in self._pieces if letter == "d"]
        if spelled := spelled_as_data(program, data, rows):
            regions += spelled
            rows = decode(program.read, regions)
        called = rows["destination"][rows["kind"] == Kind.CALL.value]
        starts = {program.entry & ~1, *(called & ~1).tolist()}
        if unmapped:
            found, found_starts = discover(program, unmapped, rows["destination"].tolist())
            rows = decode(program.read, regions + found)
            starts |= found_starts
        return rows, starts

    @cached_property
    def _pieces(self) -> list[tuple[int, int, str]]:
        """The code ranges, cut at each mapping symbol, with its letter; "" before the first."""
        mapping = self._program.symbol_table.mapping
        addresses = [address for address, _ in mapping]
        pieces = []
        for low, high in self._program.code_ranges:
            inside = mapping[bisect_right(addresses, low - 1) : bisect_right(addresses, high - 1)]
            edges = pairwise([(low, ""), *inside, (high, "")])
            pieces += [(start, end, letter) for (start, letter), (end, _) in edges if start < end]
        return pieces

    def table_after_call(self, pc: int, destination: int) -> Table | None:
        return table_after_call(self._program, pc, destination)

    def may_reach_label(self, pc: int, word: int) -> bool:
        return not pc & 1 or word & 0xFF80 != 0x4700  # Thumb's BX only returns and calls

    def saves_context(self, rows: NDArray[np.void]) -> NDArray[np.bool_]:
        return _moves_context(rows, 0xE880_0000)

    def restores_context(self, rows: NDArray[np.void]) -> NDArray[np.bool_]:
        return _moves_context(rows, 0xE890_0000)

    def landing_pads(self) -> list[tuple[int, int, int]]:
        return unwinding.landing_pads(self._program)

    def unwinders(self) -> list[int]:
        return unwinding.personality_routines(self._program)
