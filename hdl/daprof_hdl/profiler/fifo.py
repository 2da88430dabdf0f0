"""Picks the kind of queue that suits a depth."""

from amaranth.lib import data
from amaranth.lib.fifo import FIFOInterface, SyncFIFO, SyncFIFOBuffered

_LARGEST_IN_LOGIC = 32  # a deeper queue needs block RAM, which reads a cycle late


def fifo_for(layout: data.Layout, depth: int) -> FIFOInterface:
    kind = SyncFIFO if depth <= _LARGEST_IN_LOGIC else SyncFIFOBuffered
    return kind(width=layout.size, depth=depth)
