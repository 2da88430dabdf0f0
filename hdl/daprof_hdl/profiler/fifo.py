"""A queue of the kind that suits its depth."""

from amaranth import Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out, connect, flipped

from .ring import Ring

_LARGEST_IN_LOGIC = 32  # a deeper queue needs block RAM, which reads a cycle late


class Fifo(wiring.Component):
    """Holds at least `depth` entries. While `level` is below `depth`, it has room for the rest."""

    def __init__(self, layout: data.Layout, depth: int) -> None:
        self._depth = depth
        super().__init__(
            {
                "head": In(stream.Signature(layout)),
                "tail": Out(stream.Signature(layout)),
                "level": Out(depth.bit_length() + 1),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout = self.head.payload.shape()
        if self._depth <= _LARGEST_IN_LOGIC:
            m.submodules.entries = fifo = SyncFIFO(width=layout.size, depth=self._depth)
            head, tail, level, empty = fifo.w_stream, fifo.r_stream, fifo.level, ~fifo.r_rdy
        else:
            m.submodules.entries = ring = Ring(layout, (self._depth - 1).bit_length())
            head, tail, level, empty = ring.head, ring.tail, ring.level, ring.empty
        connect(m, flipped(self.head), head)
        connect(m, tail, flipped(self.tail))
        m.d.comb += [self.level.eq(level), self.empty.eq(empty)]
        return m
