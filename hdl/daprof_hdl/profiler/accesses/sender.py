"""Turns whole packets of tokens into bytes."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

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

        with m.If(~self.busy):
            m.d.comb += start.parts.payload.part.eq(self.starts.payload)
            m.d.comb += start.parts.valid.eq(self.starts.valid)
            m.d.comb += self.starts.ready.eq(start.parts.ready)
            connect(m, start.octets, flipped(octets))
            m.d.sync += self.busy.eq(self.starts.valid & self.starts.ready)
        with m.Else():
            for byte in reversed(range(len(needed))):
                with m.If(left[byte]):
                    m.d.comb += octets.payload.byte.eq(token.as_value().word_select(byte, 8))
            m.d.comb += [
                octets.payload.kind.eq(PacketKind.DATA),
                octets.payload.last.eq(ends & token.last),
                octets.valid.eq(self.tokens.valid),
                self.tokens.ready.eq(octets.ready & ends),
            ]
            with m.If(octets.valid & octets.ready):
                m.d.sync += sent.eq(Mux(ends, 0, sent | left & -left))
                m.d.sync += self.busy.eq(~octets.payload.last)
        return m
