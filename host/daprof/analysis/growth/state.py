"""The arrays in which the kernel counts the cells that calls and loops touch.

A *scope* is a call or a loop's execution. Each context has a stack of each kind, whose row 0 stands
for all time before the outermost scope. A clock ticks whenever a scope opens, and each context
keeps, for each cell, the time of its last access and of its last write.
"""

from typing import NamedTuple

import numpy as np

from daprof.analysis.exact.state import Records, record

PAGE_BITS = 12
CALLS, LOOPS = 0, 1
INPUT, TOUCHED, WRITTEN = range(3)

TOTAL = record(
    cell_bits=np.int64,
    by_context=np.bool_,
    context=np.int64,  # the one that runs
    clock=np.int64,
    seen_from=np.int64,  # a call that began before this position has unknown accesses
    pages=np.int64,
    points=np.int64,
    next_move=np.int64,
    next_access=np.int64,
)
CONTEXT = record(tops=(np.int64, 2), moved=(np.int64, 2))  # by stack; bytes by READ and WRITE
CELL = record(
    accessed=np.int64,  # negated if the host has written to it since
    written=np.int64,
)
SCOPE = record(
    opened=np.int64,
    # Of each kind. The sum from a scope up to the top of its stack is the scope's true count.
    cells=(np.int64, 3),
    position=np.int64,
    costs=(np.int64, 2),  # as it opened: a call's cycles and instructions, or a loop's `moved`
    subject=np.int32,
    node=np.int32,
    depth=np.int32,
)
TRAFFIC = record(moved=(np.int64, 2), cells=(np.int64, 3))  # the most TOUCHED; sums of the others
POINT = record(
    subject=np.int64,  # a function, or a node of the calling-context tree
    size=np.int64,
    calls=np.int64,  # 0 in a free row
    least=(np.int64, 2),  # cycles and instructions
    sum=(np.int64, 2),
    most=(np.int64, 2),
)


class State(NamedTuple):
    total: Records  # one row
    contexts: Records
    calls: Records  # by context and height
    loops: Records
    directory: Records  # by page of memory and context: its page of `cells`, or 0
    cells: Records
    traffic: Records  # by loop
    points: Records  # a hash table


def start(contexts: int, loops: int, cell_bytes: int, by_context: bool) -> State:
    """The large arrays take memory only where they are touched."""
    cell_bits = cell_bytes.bit_length() - 1
    state = State(
        total=np.zeros(1, TOTAL),
        contexts=np.zeros(contexts, CONTEXT),
        calls=np.zeros((contexts, 16), SCOPE),
        loops=np.zeros((contexts, 16), SCOPE),
        directory=np.zeros((1 << 32 - PAGE_BITS, contexts), np.int32),
        cells=np.zeros((8, 1 << PAGE_BITS - cell_bits), CELL),
        traffic=np.zeros(loops, TRAFFIC),
        points=np.zeros(64, POINT),
    )
    total = state.total[0]
    total["cell_bits"], total["by_context"], total["pages"] = cell_bits, by_context, 1
    return state
