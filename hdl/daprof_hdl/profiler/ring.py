"""A queue in block RAM."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out


class Ring(wiring.Component):
    """Holds 2**`address_bits` entries, and one more at `tail`. `level` leaves that one out.

    Unlike `SyncFIFOBuffered`, it tells synthesis that no entry is read as it is written, which
    saves a LUT and two flip-flops for each bit of an entry.
    """

    def __init__(self, shape: Any, address_bits: int) -> None:
        super().__init__(
            {
                "head": In(stream.Signature(shape)),
                "tail": Out(stream.Signature(shape)),
                "level": Out(address_bits + 1),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        head, tail = self.head, self.tail
        written, fetched = Signal.like(self.level), Signal.like(self.level)
        m.submodules.entries = entries = Memory(
            shape=head.payload.shape(),
            depth=1 << len(self.level) - 1,
            init=[],
            attrs={"no_rw_check": 1},
        )
        write, read = entries.write_port(), entries.read_port()
        aligned, lapped = written[:-1] == fetched[:-1], written[-1] != fetched[-1]
        stored = lapped | ~aligned
        m.d.comb += [
            self.level.eq(written - fetched),
            self.empty.eq(~stored & ~tail.valid),
            head.ready.eq(~(aligned & lapped)),
            write.addr.eq(written),
            write.data.eq(head.payload),
            write.en.eq(head.valid & head.ready),
            read.addr.eq(fetched),
            read.en.eq(stored & (tail.ready | ~tail.valid)),
            tail.payload.eq(read.data),
        ]
        with m.If(write.en):
            m.d.sync += written.eq(written + 1)
        with m.If(read.en):
            m.d.sync += [fetched.eq(fetched + 1), tail.valid.eq(1)]
        with m.Elif(tail.ready):
            m.d.sync += tail.valid.eq(0)
        return m
