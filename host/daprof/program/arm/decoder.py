"""ARM's implementation of `isa.Decoder`."""

from bisect import bisect_right
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from daprof.program.arm import operations, unwinding
from daprof.program.arm.decode import Region, decode
from daprof.program.arm.discovery import discover
from daprof.program.arm.switches import table_after_call
from daprof.program.isa import Table
from daprof_hdl.retire import Kind

if TYPE_CHECKING:
    from daprof.program.elf import Program


class ArmDecoder:
    sp = operations.SP
    frame_pointers: tuple[int, ...] = (7, 11)
    operation = staticmethod(operations.operation)
    table_bound = staticmethod(operations.table_bound)

    def __init__(self, program: "Program") -> None:
        self._program = program

    def decode(self) -> tuple[NDArray[np.void], set[int]]:
        program = self._program
        regions, unmapped = self._mapped_regions()
        rows = decode(program.read, regions)
        called = rows["destination"][rows["kind"] == Kind.CALL.value]
        starts = {program.entry & ~1, *(called & ~1).tolist()}
        if unmapped:
            found, found_starts = discover(program, unmapped, rows["destination"].tolist())
            rows = decode(program.read, regions + found)
            starts |= found_starts
        return rows, starts

    def _mapped_regions(self) -> tuple[list[Region], list[tuple[int, int]]]:
        """The code that mapping symbols show, and the ranges that they leave out."""
        mapping = self._program.symbol_table.mapping
        addresses = [address for address, _ in mapping]
        regions, unmapped = [], []
        for low, high in self._program.code_ranges:
            inside = mapping[bisect_right(addresses, low - 1) : bisect_right(addresses, high - 1)]
            edges = [address for address, _ in inside] + [high]
            if edges[0] > low:
                unmapped.append((low, edges[0]))
            for (start, letter), end in zip(inside, edges[1:], strict=True):
                if letter in ("a", "t"):
                    regions.append(Region(start, end, letter == "t"))
        return regions, unmapped

    def table_after_call(self, pc: int, destination: int) -> Table | None:
        return table_after_call(self._program, pc, destination)

    def may_reach_label(self, pc: int, word: int) -> bool:
        return not pc & 1 or word & 0xFF80 != 0x4700  # Thumb's BX only returns and calls

    def landing_pads(self) -> list[tuple[int, int, int]]:
        return unwinding.landing_pads(self._program)
