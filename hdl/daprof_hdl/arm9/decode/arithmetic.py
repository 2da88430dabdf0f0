"""Data processing, multiplies and saturating sums."""

from amaranth import Cat, Const, Mux, Value

from ..isa import PC, Opcode, Shift
from ..stages import Factors, Jump, Part, Result
from .micro_op import MicroOp


def rotated_immediate(op: MicroOp) -> None:
    i = op.instruction
    op.constant(i[:8])
    op.execute(shift=Shift.ROR, amount=Cat(Const(0), i[8:12]))


def shifted_register(op: MicroOp) -> None:
    m, i = op.m, op.instruction
    op.read(b=i[:4])
    op.execute(shift=i[5:7], amount=i[7:12])
    with m.Switch(i[5:12]):  # an amount of 0 encodes other shifts
        with m.Case("00000 01", "00000 10"):
            op.execute(amount=32)
        with m.Case("00000 11"):
            op.execute(shift=Shift.RRX, amount=1)


def data_processing(op: MicroOp) -> None:
    m, i = op.m, op.instruction
    opcode, sets_flags, rd = i[21:25], i[20], i[12:16]
    op.execute(opcode=opcode, sets_flags=sets_flags)
    with m.If(~opcode.matches(Opcode.MOV, Opcode.MVN)):
        op.read(a=i[16:20])

    with m.If(i[25]):
        rotated_immediate(op)
    with m.Elif(i[4]):
        op.read(b=i[:4], c=i[8:12])
        op.execute(shift=i[5:7], shift_by_c=1)
        op.idle_first()
    with m.Else():
        shifted_register(op)

    with m.If(~opcode.matches("10--")):  # not a comparison
        op.planned(early=rd)
        with m.If(rd == PC):
            op.execute(jump=Mux(sets_flags, Jump.RESUME, Jump.PLAIN), sets_flags=0)


def leading_zeros(op: MicroOp) -> None:
    op.read(a=op.instruction[:4])
    op.planned(early=op.instruction[12:16])
    op.execute(result=Result.LEADING_ZEROS)


def _product(op: MicroOp, part: Value, accumulate: Value) -> None:
    """One word of a product. The high word reuses the factors that the low word read."""
    i = op.instruction
    if part != Part.HIGH:
        op.read(a=i[:4], b=i[8:12])
    with op.m.If(accumulate):
        op.read(c=i[16:20] if part == Part.HIGH else i[12:16])
    op.planned(late=i[12:16] if part == Part.LOW else i[16:20])
    op.multiply(part=part, accumulate=accumulate)


def multiply(op: MicroOp) -> None:
    """MUL, MLA and the long forms. Setting the flags takes two more cycles."""
    m, i, step = op.m, op.instruction, op.step
    long, accumulate, sets_flags = i[23], i[21], i[20]
    op.idle_first()
    op.planned(more=step != 1 + long + 2 * sets_flags)
    with m.If(step <= 1 + long):
        factors = Mux(long & ~i[22], Factors.UNSIGNED, Factors.SIGNED)
        op.multiply(factors=factors, sets_flags=sets_flags)
        with m.If(~long):
            _product(op, Part.ONLY, accumulate)
        with m.Elif(step == 2):
            _product(op, Part.HIGH, accumulate)
        with m.Else():
            _product(op, Part.LOW, accumulate)


def halfword_multiply(op: MicroOp) -> None:
    m, i = op.m, op.instruction
    op.multiply(factors=Factors.HALVES)
    with m.Switch(i[21:23]):
        with m.Case(0b01):  # SMLAWy, SMULWy
            op.multiply(factors=Factors.WORD_BY_HALF)
            _product(op, Part.ONLY, ~i[5])
        with m.Case(0b10):  # SMLALxy
            with m.If(op.step == 0):
                op.planned(more=1)
                _product(op, Part.LOW, Const(1))
            with m.Else():
                _product(op, Part.HIGH, Const(1))
        with m.Default():  # SMLAxy, SMULxy
            _product(op, Part.ONLY, ~i[21])


def saturating(op: MicroOp) -> None:
    i = op.instruction
    op.read(a=i[16:20], c=i[:4])
    op.planned(late=i[12:16])
    op.multiply(factors=Factors.SATURATING, accumulate=1)
