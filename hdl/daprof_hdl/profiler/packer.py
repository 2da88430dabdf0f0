"""Frames the instruments' packets for the link."""

from amaranth import Array, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from ..packets import ESCAPE, FLAG, TOGGLE, Header, Octet


class Packer(wiring.Component):
    """Takes whole packets from its `sources` in turn. `restart` numbers the next packet 0.

    It takes `width` bits of a byte in each cycle: 8 is the fastest, and 1 the smallest.
    """

    def __init__(self, sources: int, width: int) -> None:
        self._width = width
        super().__init__(
            {
                "sources": In(stream.Signature(Octet)).array(sources),
                "restart": In(1),
                "link": Out(stream.Signature(8)),
                "sent": Out(1),  # the link takes a packet's last byte
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        turn, index = Signal(range(len(self.sources))), Signal(2)
        octet, offered, header = Signal(Octet), Signal(), Signal(Header)
        sequence = Signal.like(header.sequence)
        m.d.comb += [
            octet.eq(Array(source.payload.as_value() for source in self.sources)[turn]),
            offered.eq(Array(source.valid for source in self.sources)[turn]),
            header.kind.eq(octet.kind),
            header.sequence.eq(sequence),
        ]
        pass_turn = turn.eq(Mux(turn == len(self.sources) - 1, 0, turn + 1))

        byte, valid, between, checking, closing = Signal(8), *(Signal() for _ in range(4))
        taken = self._encode(m, byte, valid, between, checking, closing)
        with m.FSM():
            with m.State("choose"):
                m.d.comb += between.eq(1)
                with m.If(offered):
                    m.next = "header"
                with m.Else():
                    m.d.sync += pass_turn
            with m.State("header"):
                m.d.comb += [byte.eq(header.as_value().word_select(index[0], 8)), valid.eq(1)]
                m.d.sync += index[0].eq(index[0] ^ taken)
                with m.If(taken & index[0]):
                    m.next = "payload"
            with m.State("payload"):
                m.d.comb += [byte.eq(octet.byte), valid.eq(offered)]
                for number, source in enumerate(self.sources):
                    m.d.comb += source.ready.eq(taken & (turn == number))
                with m.If(taken & octet.last):
                    m.next = "check"
            with m.State("check"):
                m.d.comb += [checking.eq(1), valid.eq(1)]
                m.d.sync += index.eq(index + taken)
                with m.If(taken & index.all()):
                    m.next = "flag"
            with m.State("flag"):
                m.d.comb += closing.eq(1)
                with m.If(self.sent):
                    m.d.sync += [sequence.eq(sequence + 1), pass_turn]
                    m.next = "choose"

        with m.If(self.restart):
            m.d.sync += sequence.eq(0)
        return m

    def _encode(
        self, m: Module, byte: Value, valid: Value, between: Value, checking: Value, closing: Value
    ) -> Value:
        """Shifts `byte`, or the CRC's next, into a register that the link empties with escapes.

        Returns whether the last of its bits go in.
        """
        width, link = self._width, self.link
        crc = CRC32_ETHERNET(data_width=width).create()
        m.submodules.crc = ResetInserter(between)(crc)
        held, full, escaped, lane = Signal(8), Signal(), Signal(), Signal(range(8 // width))

        special = held.matches(FLAG, ESCAPE)
        leaves = full & link.ready & (escaped | ~special)
        bits = Mux(checking, crc.crc[:width], byte.word_select(lane, width))
        m.d.comb += [
            crc.valid.eq(valid & (leaves | ~full)),
            crc.data.eq(Mux(checking, ~bits, bits)),  # on its own complement, the CRC only shifts
            link.valid.eq(full | closing),
            link.payload.eq(Mux(escaped, held ^ TOGGLE, Mux(special, ESCAPE, held))),
        ]
        with m.If(~full):
            m.d.comb += [link.payload.eq(FLAG), self.sent.eq(closing & link.ready)]
        with m.Elif(link.ready):
            m.d.sync += [escaped.eq(~leaves), full.eq(~leaves)]
        with m.If(crc.valid):
            m.d.sync += [held.eq(held >> width | bits << 8 - width), lane.eq(lane + 1)]
            m.d.sync += full.eq(lane.all())
        return crc.valid & lane.all()
