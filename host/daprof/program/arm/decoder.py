"""ARM's implementation of `isa.Decoder`."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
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

CODE = ("a", "t")


def _runs_on(rows: NDArray[np.void]) -> NDArray[np.bool_]:
    """Whether each instruction surely has another after it."""
    plain = (rows["kind"] == Kind.NONE.value) & ~rows["padding"] & ~rows["stops"]
    return plain | rows["conditional"]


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
        if spelled := list(self._spelled_as_data(rows)):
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

    def _spelled_as_data(self, rows: NDArray[np.void]) -> Iterator[Region]:
        """Instructions written with `.word`, as in newlib's setjmp: data that code runs into."""
        data = {start: end for start, end, letter in self._pieces if letter == "d"}
        arrivals = np.append((rows["pc"] + rows["size"])[_runs_on(rows)], rows["destination"])
        arrivals = arrivals[np.isin(arrivals & ~1, list(data))]
        arrivals = arrivals[~np.isin(arrivals & ~1, rows["literal"])]
        for start, pc in {pc & ~1: pc for pc in arrivals.tolist()}.items():
            region = Region(start, data[start], bool(pc & 1))
            found = decode(self._program.read, [region])
            ends = found[~_runs_on(found)]
            yield (
                region._replace(end=int(ends["pc"][0] & ~1) + int(ends["size"][0]))
                if len(ends)
                else region
            )

    def table_after_call(self, pc: int, destination: int) -> Table | None:
        return table_after_call(self._program, pc, destination)

    def may_reach_label(self, pc: int, word: int) -> bool:
        return not pc & 1 or word & 0xFF80 != 0x4700  # Thumb's BX only returns and calls

    def landing_pads(self) -> list[tuple[int, int, int]]:
        return unwinding.landing_pads(self._program)

    def unwinders(self) -> list[int]:
        return unwinding.personality_routines(self._program)
