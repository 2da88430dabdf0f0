"""Finds instructions written with `.word`, as in newlib's setjmp, and so look like data."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from daprof.program.arm.decode import ALWAYS, Region, decode
from daprof.program.symtab import FUNC
from daprof_hdl.retire import Kind

if TYPE_CHECKING:
    from daprof.program.elf import Program

CALLS = (Kind.CALL.value, Kind.COMPUTED_CALL.value)


def spelled_as_data(
    program: "Program", data: list[tuple[int, int]], rows: NDArray[np.void]
) -> list[Region]:
    """The parts of `data` that a function starts with, or that `rows` run or branch into."""
    edges, literals = np.array(data, np.int64).ravel(), set(rows["literal"].tolist())

    def within_data(pcs: NDArray[np.int64]) -> list[int]:
        return pcs[np.searchsorted(edges, pcs & ~1, "right") % 2 == 1].tolist()

    entries = [symbol.value for symbol in program.symbol_table.symbols if symbol.type == FUNC]
    after = (rows["pc"] + rows["size"])[_runs_on(rows)]
    pending = within_data(np.concatenate([np.array(entries, np.int64), after, rows["destination"]]))
    # Pools and tables follow calls too. Take only an unconditional ARM word, with more of the
    # function after it.
    for pc in within_data((rows["pc"] + rows["size"])[np.isin(rows["kind"], CALLS)]):
        following = int(edges[np.searchsorted(edges, pc & ~1, "right")])
        always = not pc & 1 and int.from_bytes(program.read(pc, 4), "little") >> 28 == ALWAYS
        if always and following not in entries and following in rows["pc"]:
            pending.append(pc)

    regions: list[Region] = []
    taken: set[int] = set()  # halfwords
    while pending:
        pc = pending.pop()
        start = end = pc & ~1
        if start in taken or start in literals:
            continue
        limit = int(edges[np.searchsorted(edges, start, "right")])
        found = decode(program.read, [Region(start, limit, bool(pc & 1))])
        onward = _goes_on(found) | np.isin(found["kind"], CALLS)
        for row, goes_on in zip(found, onward, strict=True):
            halfwords = range(end, end + int(row["size"]), 2)
            if row["pc"] & ~1 != end or end in literals or not taken.isdisjoint(halfwords):
                break
            taken.update(halfwords)
            end = halfwords.stop
            literals.add(int(row["literal"]))
            pending += within_data(np.array([row["destination"]]))
            if not goes_on:
                break
        regions.append(Region(start, end, bool(pc & 1)))
    return regions


def _goes_on(rows: NDArray[np.void]) -> NDArray[np.bool_]:
    plain = (rows["kind"] == Kind.NONE.value) & ~rows["stops"] & (rows["word"] != 0)
    return plain | rows["conditional"]


def _runs_on(rows: NDArray[np.void]) -> NDArray[np.bool_]:
    """Whether each instruction surely has another after it. A no-op has if the code before it
    runs into it, and is otherwise padding."""
    index = np.arange(len(rows))
    starts = rows["pc"] != np.roll(rows["pc"] + rows["size"], 1)
    deciding = np.maximum.accumulate(np.where(~rows["padding"] | starts, index, 0))
    return (_goes_on(rows) & ~rows["padding"])[deciding] & _goes_on(rows)
