"""Finds where a program switches tasks by a plain call, with no exception."""

import numpy as np

from daprof.program.graph import Graph
from daprof.program.listing import Listing
from daprof.program.tables import NONE
from daprof_hdl.retire import Kind

CONTEXT = 5  # registers that one instruction loads, at least, if it restores a task's


def find_stack_switchers(graph: Graph) -> list[int]:
    """The functions that are called, load sp from a variable and return. A longjmp does not
    count, nor a return from an exception, which the profiler follows."""
    listing = graph.listing
    called = {*graph.callee.values(), *(b for blocks in graph.tails.values() for b in blocks)}
    functions = [graph.function[block] for block in called - {NONE} if graph.returns[block]]
    moves = np.flatnonzero(listing.rows["moves_stack"] & np.isin(listing.function, functions))
    _, firsts, same = np.unique(listing.rows["word"][moves], return_index=True, return_inverse=True)
    loads = np.array([_loads_sp(listing, index) for index in moves[firsts]], np.bool_)
    others = listing.is_kind(Kind.RESUME) | listing.decoder.restores_context(listing.rows)
    followed = listing.function[others].tolist()
    return sorted(set(listing.function[moves[loads[same]]].tolist()) - {NONE, *followed})


def _loads_sp(listing: Listing, index: int) -> bool:
    """From anywhere but a constant or the function's own frame."""
    does, decoder = listing.operation(index), listing.decoder
    frame = sum(1 << register for register in (decoder.sp, *decoder.frame_pointers))
    loads = bool(does.width) or does.writes.bit_count() >= CONTEXT
    return loads and bool(does.writes >> decoder.sp & 1 and does.reads) and not does.reads & frame
