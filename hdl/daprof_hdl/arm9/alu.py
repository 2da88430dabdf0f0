"""The barrel shifter and the ALU behind it. Both are combinational."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .isa import Flags, Opcode, Shift


def add(x: Value, y: Value, carry: Value) -> Value:
    """x + y + carry on one carry chain."""
    return (Cat(carry, x) + Cat(carry, y))[1:]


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

        # Every shift is a window on two words, moved to the right: by 31 - n for a left shift.
        left = shift == Shift.LSL
        distance, upper = Signal(5), Signal(31)
        m.d.comb += distance.eq(Mux(left, ~amount, amount))
        with m.Switch(shift):
            with m.Case(Shift.ROR):
                m.d.comb += upper.eq(value)
            with m.Case(Shift.ASR):
                m.d.comb += upper.eq(Mux(value[31], 0x7FFF_FFFF, 0))
            with m.Case(Shift.RRX):
                m.d.comb += upper.eq(self.carry_in)

        beyond = (shift != Shift.ROR) & amount[5:].any()  # 32 or more
        with m.If(beyond):
            m.d.comb += self.result.eq(Mux(upper[0], 0xFFFF_FFFF, 0))
        with m.Else():
            m.d.comb += self.result.eq(
                Mux(left, value.shift_left(31), Cat(value, upper)) >> distance
            )

        with m.If(amount == 0):
            m.d.comb += self.carry.eq(self.carry_in)
        with m.Elif(beyond & (amount != 32)):
            m.d.comb += self.carry.eq(upper[0])
        with m.Else():
            last_out = Mux(left, value.rotate_right(1), value.rotate_left(1))
            m.d.comb += self.carry.eq(last_out.bit_select(distance, 1))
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
            total.eq(add(x, y, carry)),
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
