"""The barrel shifter and the ALU behind it. Both are combinational."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .isa import Flags, Opcode, Shift


class Shifter(wiring.Component):
    """`amount` means what it does in a register: 0 changes nothing, not even the carry."""

    value: In(32)
    shift: In(Shift)
    amount: In(8)
    carry_in: In(1)
    result: Out(32)
    carry: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        value, amount, shift = self.value, self.amount, self.shift

        with m.If(amount == 0):
            m.d.comb += [self.result.eq(value), self.carry.eq(self.carry_in)]
        with m.Else():
            # Every shift is a window on two words, moved to the right.
            left = shift == Shift.LSL
            distance, upper = Signal(5), Signal(32)
            m.d.comb += distance.eq(Mux(left, -amount, amount))
            with m.Switch(shift):
                with m.Case(Shift.LSL, Shift.ROR):
                    m.d.comb += upper.eq(value)
                with m.Case(Shift.ASR):
                    m.d.comb += upper.eq(Mux(value[31], 0xFFFF_FFFF, 0))
                with m.Case(Shift.RRX):
                    m.d.comb += upper.eq(self.carry_in)

            bounded = shift != Shift.ROR
            with m.If(bounded & (amount >= 32)):
                m.d.comb += self.result.eq(Mux(left, 0, upper))
            with m.Else():
                m.d.comb += self.result.eq(Cat(Mux(left, 0, value), upper) >> distance)
            with m.If(bounded & (amount > 32)):
                m.d.comb += self.carry.eq(~left & upper[0])
            with m.Else():
                m.d.comb += self.carry.eq(value.bit_select((distance - ~left)[:5], 1))
        return m


class Alu(wiring.Component):
    opcode: In(Opcode)
    a: In(32)
    b: In(32)
    shifter_carry: In(1)
    flags_in: In(Flags)
    result: Out(32)
    flags: Out(Flags)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        a, b, opcode = self.a, self.b, self.opcode.as_value()

        x, y, carry, total = Signal(32), Signal(32), Signal(), Signal(33)
        reverses = opcode.matches(Opcode.RSB, Opcode.RSC)
        subtracts = opcode.matches(Opcode.SUB, Opcode.SBC, Opcode.CMP)
        chains = opcode.matches(Opcode.ADC, Opcode.SBC, Opcode.RSC)
        m.d.comb += [
            x.eq(Mux(reverses, ~a, a)),
            y.eq(Mux(subtracts, ~b, b)),
            carry.eq(Mux(chains, self.flags_in.c, reverses | subtracts)),
            total.eq(x + y + carry),
        ]

        logical = {
            (Opcode.MOV,): b,
            (Opcode.AND, Opcode.TST): a & b,
            (Opcode.EOR, Opcode.TEQ): a ^ b,
            (Opcode.ORR,): a | b,
            (Opcode.BIC,): a & ~b,
            (Opcode.MVN,): ~b,
        }
        with m.Switch(self.opcode):
            for opcodes, value in logical.items():
                with m.Case(*opcodes):
                    m.d.comb += self.result.eq(value)
            with m.Default():
                m.d.comb += self.result.eq(total)

        m.d.comb += [self.flags.n.eq(self.result[31]), self.flags.z.eq(self.result == 0)]
        with m.If(opcode.matches(*(code for opcodes in logical for code in opcodes))):
            m.d.comb += [self.flags.c.eq(self.shifter_carry), self.flags.v.eq(self.flags_in.v)]
        with m.Else():
            overflow = (x[31] == y[31]) & (total[31] != x[31])
            m.d.comb += [self.flags.c.eq(total[32]), self.flags.v.eq(overflow)]
        return m
