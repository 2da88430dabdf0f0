"""Frames the instruments' packets for the link."""

from amaranth import Array, Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from ..packets import ESCAPE, FLAG, TOGGLE, Header, Octet


class Packer(wiring.Component):
    """Takes whole packets from its `sources` in turn. `restart` numbers the next packet 0."""

    def __init__(self, sources: int) -> None:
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
        between = Signal()
        crc = CRC32_ETHERNET(data_width=8).create()
        m.submodules.crc = ResetInserter(between)(crc)
        turn = Signal(range(len(self.sources)))
        octet, offered = Signal(Octet), Signal()
        header = Signal(Header)
        sequence = Signal.like(header.sequence)
        m.d.comb += [
            octet.eq(Array(source.payload.as_value() for source in self.sources)[turn]),
            offered.eq(Array(source.valid for source in self.sources)[turn]),
            header.kind.eq(octet.kind),
            header.sequence.eq(sequence),
        ]

        byte, escaped, index = Signal(8), Signal(), Signal(2)
        special = byte.matches(FLAG, ESCAPE)
        moves = self.link.valid & self.link.ready
        taken = moves & (escaped | ~special)  # `byte` is out
        m.d.comb += [crc.data.eq(byte), crc.valid.eq(taken)]
        with m.If(escaped):
            m.d.comb += self.link.payload.eq(byte ^ TOGGLE)
        with m.Elif(special):
            m.d.comb += self.link.payload.eq(ESCAPE)
        with m.Else():
            m.d.comb += self.link.payload.eq(byte)
        with m.If(moves):
            m.d.sync += escaped.eq(~taken)

        with m.FSM():
            with m.State("choose"):
                m.d.comb += between.eq(1)
                with m.If(offered):
                    m.next = "header"
                with m.Else():
                    self._pass_turn(m, turn)
            with m.State("header"):
                m.d.comb += [byte.eq(header.as_value().word_select(index[0], 8))]
                m.d.comb += self.link.valid.eq(1)
                m.d.sync += index[0].eq(index[0] ^ taken)
                with m.If(taken & index[0]):
                    m.next = "payload"
            with m.State("payload"):
                m.d.comb += [byte.eq(octet.byte), self.link.valid.eq(offered)]
                for number, source in enumerate(self.sources):
                    m.d.comb += source.ready.eq(taken & (turn == number))
                with m.If(taken & octet.last):
                    m.next = "check"
            with m.State("check"):
                # Fed the complement of its low byte, the CRC only shifts.
                m.d.comb += [byte.eq(crc.crc[:8]), crc.data.eq(~byte), self.link.valid.eq(1)]
                m.d.sync += index.eq(index + taken)
                with m.If(taken & index.all()):
                    m.next = "flag"
            with m.State("flag"):
                m.d.comb += [self.link.payload.eq(FLAG), self.link.valid.eq(1), self.sent.eq(moves)]
                with m.If(moves):
                    m.d.sync += sequence.eq(sequence + 1)
                    self._pass_turn(m, turn)
                    m.next = "choose"

        with m.If(self.restart):
            m.d.sync += sequence.eq(0)
        return m

    def _pass_turn(self, m: Module, turn: Signal) -> None:
        m.d.sync += turn.eq(turn + 1)
        with m.If(turn == len(self.sources) - 1):
            m.d.sync += turn.eq(0)
