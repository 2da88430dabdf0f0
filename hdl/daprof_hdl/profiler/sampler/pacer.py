"""Chooses the size of each stratum."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...samples import MAX_SHIFT, Sampling


class Pacer(wiring.Component):
    """Doubles the period when the link falls behind, and halves it again when the link is idle.

    While the buffer has room it doubles only every few strata, so that a run too short for the
    link still gets samples of like weight.
    """

    sampling: In(Sampling)
    started: In(1)
    lossless: In(1)
    grow: In(1)  # GROW_EVERY more samples were sent
    ended: In(1)  # a stratum
    aligned: In(1)  # one of twice the size may follow it

    idle: In(1)  # nothing waits for the link
    backlog: In(1)  # a few samples do
    crowded: In(1)  # half the buffer does
    sent: In(1)  # a packet left
    dropped: In(1)

    shift: Out(5)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        least = Signal.like(self.shift)
        with m.If(self.grow & self.sampling.grow & (least != MAX_SHIFT)):
            m.d.sync += least.eq(least + 1)

        moved, overrun = Signal(), Signal()
        waited = Signal(3)  # a bit for each stratum since the last rise
        behind = overrun | self.crowded & ~moved | self.backlog & ~moved & waited[-1]
        with m.If(self.ended):
            m.d.sync += [moved.eq(0), waited.eq(waited << 1 | 1)]
            with m.If((self.shift < least) | behind & ~self.lossless):
                with m.If(self.aligned & (self.shift != MAX_SHIFT)):
                    m.d.sync += [self.shift.eq(self.shift + 1), waited.eq(0), overrun.eq(0)]
            with m.Elif(self.idle & (self.shift != least)):
                m.d.sync += self.shift.eq(self.shift - 1)
        with m.If(self.sent):
            m.d.sync += moved.eq(1)
        with m.If(self.dropped):
            m.d.sync += overrun.eq(1)

        with m.If(~self.started):
            m.d.sync += [least.eq(self.sampling.shift), self.shift.eq(self.sampling.shift)]
        return m
