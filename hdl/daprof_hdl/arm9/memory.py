"""The memory stage: waits for the data port, and writes the execute stage's result."""

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..retire import Cause
from .isa import Psr, Size
from .stages import NO_REGISTER, Completed, Computed, bubble


class MemoryStage(wiring.Component):
    computed: In(Computed)
    out: Out(Completed)

    waiting: In(1)
    aborted: In(1)
    loaded: In(32)
    product: In(32)
    status: In(Psr)
    resumed_thumb: In(1)

    early: Out(5)  # the register that takes `computed.result` in this cycle
    value: Out(32)  # for `computed.late`
    value_final: Out(1)  # it needs no aligning, so it can be forwarded

    def elaborate(self, platform: object) -> Module:
        m = Module()
        computed, out, load = self.computed, self.out, self.computed.load

        writes = ~self.waiting & (self.aborted == computed.undo)
        m.d.comb += [
            self.early.eq(Mux(writes, computed.early, NO_REGISTER)),
            self.value.eq(Mux(computed.accesses, self.loaded, self.product)),
            self.value_final.eq((load.size == Size.WORD) & (load.offset == 0)),
        ]
        m.d.sync += [
            out.fetch_miss.eq(computed.fetch_miss & ~self.waiting),
            out.pc.eq(computed.pc),
            out.word.eq(computed.word),
            out.next_pc.eq(computed.next_pc),
            out.early.eq(self.early),
            out.result.eq(computed.result),
            out.value.eq(self.value),
            out.status.eq(self.status),
            out.status.thumb.eq(Mux(load.resumes, self.resumed_thumb, computed.next_pc[0])),
        ]
        with m.If(self.waiting | self.aborted):
            m.d.sync += [out.slot.eq(bubble(Cause.DATA)), out.late.eq(NO_REGISTER), out.load.eq(0)]
        with m.Else():
            m.d.sync += [out.slot.eq(computed.slot), out.late.eq(computed.late), out.load.eq(load)]
        return m
