"""Turns whole packets of tokens into bytes."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...accesses import MANY_HITS, NEW, Lead, Start
from ...packets import Octet, PacketKind
from ..serializer import Serializer
from .predictor import Record


class Token(data.Struct):
    """All bytes that a token can have, in their order."""

    lead: Lead
    hits: 8
    record: Record
    last: 1  # of its packet


class Sender(wiring.Component):
    """A start must be offered only once all tokens of its packet are."""

    starts: In(stream.Signature(Start))
    tokens: In(stream.Signature(Token))
    octets: Out(stream.Signature(Octet))
    busy: Out(1)  # with a packet whose start it has taken

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.start = start = Serializer(Start.as_shape(), PacketKind.DATA)
        token, octets = self.tokens.payload, self.octets
        lead = token.lead
        address = [(lead.address == NEW) | lead.address.matches(*range(n, 5)) for n in range(1, 5)]
        needed = Cat(1, lead.hits == MANY_HITS, lead.route, lead.route, lead.span, *address)
        sent = Signal.like(needed)
        left = needed & ~sent
        ends = ~(left & (left - 1)).any()

        byte = Signal(8)
        for index in reversed(range(len(needed))):
            with m.If(left[index]):
                m.d.comb += byte.eq(token.as_value().word_select(index, 8))

        m.d.comb += [
            start.parts.payload.part.eq(self.starts.payload),
            start.parts.valid.eq(self.starts.valid & ~self.busy),
            start.octets.ready.eq(octets.ready),
            self.starts.ready.eq(start.parts.ready),
            self.tokens.ready.eq(self.busy & octets.ready & ends),
            octets.valid.eq(Mux(self.busy, self.tokens.valid, start.octets.valid)),
            octets.payload.byte.eq(Mux(self.busy, byte, start.octets.payload.byte)),
            octets.payload.last.eq(self.busy & ends & token.last),
            octets.payload.kind.eq(PacketKind.DATA),
        ]
        with m.If(~self.busy):
            m.d.sync += self.busy.eq(self.starts.valid & self.starts.ready)
        with m.Elif(octets.valid & octets.ready):
            m.d.sync += sent.eq(Mux(ends, 0, sent | left & -left))
            m.d.sync += self.busy.eq(~octets.payload.last)
        return m
