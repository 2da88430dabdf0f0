"""Where the profiler's bytes leave the block."""

from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out, connect, flipped

from ..packets import FLAG
from .address_map import BANNER_BYTES, Banner


class Outlet(wiring.Component):
    """A pulse of `announce` puts the `banner` before the next byte of `packets`.

    Its queue keeps the profiler's logic out of the user's timing paths.
    """

    packets: In(stream.Signature(8))
    banner: In(Banner)
    announce: In(1)
    bytes: Out(stream.Signature(8))
    empty: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = SyncFIFO(width=8, depth=2)
        connect(m, queue.r_stream, flipped(self.bytes))

        bits = self.banner.as_value()
        nibbles = (Cat(Const(0, 4), bits.word_select(n, 4)) for n in range(BANNER_BYTES))
        text = Array([FLAG, *nibbles, FLAG])
        sent = Signal(range(len(text) + 1), init=len(text))
        announcing = sent != len(text)
        m.d.comb += [
            queue.w_data.eq(Mux(announcing, text[sent], self.packets.payload)),
            queue.w_en.eq(announcing | self.packets.valid),
            self.packets.ready.eq(queue.w_rdy & ~announcing),
            self.empty.eq(~announcing & ~queue.r_rdy),
        ]
        m.d.sync += sent.eq(Mux(self.announce, 0, sent + (announcing & queue.w_rdy)))
        return m
