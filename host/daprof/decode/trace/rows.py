"""The instruction table, arranged so that a block costs the walk one look-up."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from daprof.decode.path import UNKNOWN
from daprof.program.flow import Flow
from daprof_hdl.retire import Kind

ROW = np.dtype(
    [
        # From the instruction to the end of its block.
        ("words", np.int64),
        ("count", np.uint32),
        # Of the block's last instruction.
        ("last_pc", np.uint32),
        ("target", np.int32),
        ("next", np.int32),
        # Of the instruction itself.
        ("pc", np.uint32),
        ("size", np.uint8),
        # Of the last again. A trap counts as no transfer: when it is taken, a note says so.
        ("kind", np.uint8),
        ("conditional", np.bool_),
        ("jump", np.bool_),
    ],
    align=True,
)

Rows = NDArray[np.void]


def build_rows(flow: Flow) -> Rows:
    table = flow.instructions
    ends = (flow.blocks["first"] + flow.blocks["count"])[table["block"]]
    last = table[ends - 1]
    sums = np.concatenate([[0], np.cumsum(table["word"], dtype=np.int64)])
    traps = last["kind"] == Kind.TRAP.value

    rows = np.zeros(len(table), ROW)
    rows["words"] = sums[ends] - sums[:-1]
    rows["count"] = ends - np.arange(len(table))
    rows["last_pc"] = last["pc"]
    rows["target"] = last["target"]
    rows["next"] = flow.indices(last["pc"] + last["size"])
    rows["pc"] = table["pc"]
    rows["size"] = table["size"]
    rows["kind"] = np.where(traps, Kind.NONE.value, last["kind"])
    rows["conditional"] = last["conditional"] & ~traps
    rows["jump"] = last["jump"]
    return rows


@njit
def _count_below(rows: Rows, pc: int) -> int:
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) >> 1
        if rows[middle]["pc"] < pc:
            low = middle + 1
        else:
            high = middle
    return low


@njit
def index_at(rows: Rows, pc: int) -> int:
    index = _count_below(rows, pc)
    return index if index < len(rows) and rows[index]["pc"] == pc else UNKNOWN


@njit
def index_before(rows: Rows, pc: int) -> int:
    """The instruction that ends where `pc` begins."""
    index = _count_below(rows, pc) - 1
    return index if index >= 0 and rows[index]["pc"] + rows[index]["size"] == pc else UNKNOWN
