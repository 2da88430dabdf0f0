"""Multiplies in the execute stage, then accumulates and saturates in the memory stage."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .alu import add
from .stages import Factors, Multiply, Part


def _limit(negative: Value) -> Value:
    return Mux(negative, 0x8000_0000, 0x7FFF_FFFF)


class Multiplier(wiring.Component):
    """The outputs hold in the cycle after `start`. A high word must follow its low word."""

    start: In(1)
    operation: In(Multiply)
    word: In(32)  # the instruction, for its choice of halves
    a: In(32)
    b: In(32)
    c: In(32)

    result: Out(32)
    saturated: Out(1)  # sets Q
    sets_flags: Out(1)
    zero: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        a, b, word, operation = self.a, self.b, self.word, self.operation
        factors = operation.factors

        running = Signal(Multiply)
        term, addend = Signal(32), Signal(32)
        carry, low_zero, doubling_saturated = Signal(), Signal(), Signal()

        with m.If(running.factors != Factors.NONE):
            total, overflow = Signal(33), Signal()
            saturates = running.factors == Factors.SATURATING
            m.d.comb += [
                total.eq(add(term, addend, carry)),
                overflow.eq((term[31] == addend[31]) & (total[31] != term[31])),
                self.result.eq(Mux(saturates & overflow, _limit(term[31]), total)),
                self.zero.eq((total[:32] == 0) & (low_zero | (running.part == Part.ONLY))),
                self.sets_flags.eq(running.sets_flags & (running.part != Part.LOW)),
            ]
            with m.If((running.part == Part.ONLY) & (running.factors != Factors.SIGNED)):
                m.d.comb += self.saturated.eq(overflow | doubling_saturated)
            m.d.sync += [carry.eq(total[32]), low_zero.eq(total[:32] == 0), running.eq(0)]

        # `start` settles late in the cycle, so it gates nothing on the way to the product.
        with m.If(self.start):
            m.d.sync += running.eq(operation)
        with m.If(factors != Factors.NONE):
            accumulator = Mux(operation.accumulate, self.c, 0)
            m.d.sync += [addend.eq(accumulator), doubling_saturated.eq(0)]
            with m.If(factors == Factors.SATURATING):
                subtracts, doubles = word[21], word[22]
                too_large = doubles & (a[31] != a[30])
                operand = Mux(too_large, _limit(a[31]), Mux(doubles, a.shift_left(1)[:32], a))
                m.d.sync += [
                    term.eq(Mux(subtracts, ~operand, operand)),
                    carry.eq(subtracts),
                    doubling_saturated.eq(too_large),
                ]
            with m.Else():
                product = self._product(m)
                high = operation.part == Part.HIGH
                upper = high | (factors == Factors.WORD_BY_HALF)
                m.d.sync += term.eq(Mux(upper, product[32:], product[:32]))
                with m.If(~high):
                    m.d.sync += carry.eq(0)
                with m.Elif(factors == Factors.UNSIGNED):  # correct the signed product
                    m.d.sync += addend.eq(accumulator + Mux(a[31], b, 0) + Mux(b[31], a, 0))
        return m

    def _product(self, m: Module) -> Value:
        x, y, product = Signal(signed(32)), Signal(signed(32)), Signal(64)
        half_a = self.a.word_select(self.word[5], 16)
        half_b = self.b.word_select(self.word[6], 16)
        with m.Switch(self.operation.factors):
            with m.Case(Factors.HALVES):
                m.d.comb += [x.eq(half_a.as_signed()), y.eq(half_b.as_signed())]
            with m.Case(Factors.WORD_BY_HALF):
                m.d.comb += [x.eq(self.a), y.eq(Cat(Const(0, 16), half_b))]
            with m.Default():
                m.d.comb += [x.eq(self.a), y.eq(self.b)]
        m.d.comb += product.eq(x * y)
        return product
