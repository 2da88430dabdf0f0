"""Sums up the accesses of one step."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...accesses import IRREGULAR, Span
from ...retire import Access, Retire


class Gatherer(wiring.Component):
    """`address` and `span` cover the accesses since the last step ended, this cycle's included."""

    retire: In(Retire)
    address: Out(32)
    span: Out(Span)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        retire, span = self.retire, self.span
        address, held, following = Signal(32), Signal(Span), Signal(32)
        writes = retire.access == Access.WRITE
        alike = (retire.size == held.size) & (held.reads ^ held.writes)
        continues = (held.writes == writes) & (retire.address == following) & ~held.more.all()
        swaps = held.reads & writes & (retire.address == address) & ~held.more.any()

        m.d.comb += [self.address.eq(address), span.eq(held)]
        with m.If(retire.active & (retire.access != Access.NONE)):
            m.d.sync += following.eq(retire.address + (1 << retire.size))
            with m.If(~held.reads & ~held.writes):
                m.d.comb += [self.address.eq(retire.address), span.size.eq(retire.size)]
                m.d.comb += [span.reads.eq(~writes), span.writes.eq(writes)]
            with m.Elif(alike & continues):
                m.d.comb += span.more.eq(held.more + 1)
            with m.Elif(alike & swaps):
                m.d.comb += span.writes.eq(1)
            with m.Else():
                m.d.comb += span.size.eq(IRREGULAR)

        m.d.sync += [address.eq(self.address), held.eq(span)]
        with m.If(retire.active & retire.valid):
            m.d.sync += held.eq(0)
        return m
