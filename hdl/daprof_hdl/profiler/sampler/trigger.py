"""Draws one event from each stratum."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...samples import BLOCK_BITS, MAX_SHIFT, UNIT_BITS

_SEED = 0x16A_09E6_67F3  # any will do that has about as many ones as zeros


class Trigger(wiring.Component):
    """Works on one step at a time, in a pass for each block that the step's events touch.

    `advance` ends a pass. With `counts`, it also takes on the `amount` of the next step.
    `fire` says that the pass holds the drawn event, with `behind` more of the step's after it; it
    stays until `taken`, which must come no later than `advance`.
    """

    def __init__(self, amount_bits: int) -> None:
        super().__init__(
            {
                "unit": In(UNIT_BITS),  # less 1
                "shift": In(5),  # may change with `ended`, and rise only if `aligned`
                "started": In(1),
                "amount": In(amount_bits),
                "counts": In(1),  # only with an `advance` that has no `more`
                "stir": In(1),  # a real step is in hand, so `advance` moves the random numbers on
                "advance": In(1),
                "taken": In(1),
                "more": Out(1),
                "fire": Out(1),
                "behind": Out(amount_bits),
                "block": Out(BLOCK_BITS),
                "offset": Out(UNIT_BITS),
                "ended": Out(1),
                "aligned": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        noise = Signal(41, init=_SEED)  # x**41 + x**38 + 1
        # If `draw` is uniform below the unit, so is the half of it plus either the unit or 0.
        draw = Signal(UNIT_BITS)
        with m.If(self.advance & self.stir):
            m.d.sync += noise.eq(Cat(noise[40] ^ noise[37], noise))
            m.d.sync += draw.eq((Cat(1, draw) + Mux(noise[0], Cat(1, self.unit), 0))[2:])

        count = Signal(UNIT_BITS + 1)  # the block's events, to the end of the step in hand
        pick, fired = Signal(MAX_SHIFT, init=_SEED % (1 << MAX_SHIFT)), Signal()
        mask = Signal(MAX_SHIFT)
        over, past = Signal(len(count) + 1), Signal(len(count) + 1)
        full = ~over[-1]
        m.d.comb += [
            mask.eq(~(Const(-1, MAX_SHIFT) << self.shift)),
            over.eq(count + ~Cat(self.unit, 0, 0)),  # count - (unit + 1)
            past.eq(count + ~Cat(self.offset, 0, 0)),
            self.more.eq(full & over.any()),
            self.behind.eq(past),
            self.fire.eq(~fired & ~past[-1] & ~((self.block ^ pick) & mask).any()),
            self.ended.eq(self.advance & full & ~(~self.block & mask).any()),
            self.aligned.eq(self.block.bit_select(self.shift, 1)),
        ]
        with m.If(self.advance):
            m.d.sync += count.eq(Mux(full, over, count) + Mux(self.counts, self.amount, 0))
            with m.If(full):
                m.d.sync += self.block.eq(self.block + 1)
        with m.If(self.taken):
            m.d.sync += fired.eq(1)
        with m.If(self.ended):
            m.d.sync += [fired.eq(0), self.offset.eq(draw), pick.eq(noise[-MAX_SHIFT:])]
        with m.If(~self.started):
            m.d.sync += self.offset.eq(self.unit >> 1)
        return m
