"""Loads and stores."""

from amaranth import Cat, Mux, Signal, Value, signed

from ...retire import Access
from ..isa import PC, Opcode, Size
from ..stages import NO_REGISTER, Addressing, Jump
from .arithmetic import shifted_register
from .micro_op import MicroOp


def _move(op: MicroOp, load: Value, register: Value) -> None:
    with op.m.If(load):
        op.transfer(access=Access.READ)
        op.planned(late=register)
    with op.m.Else():
        op.transfer(access=Access.WRITE)
        op.read(c=register)


def _index(op: MicroOp) -> None:
    i = op.instruction
    op.execute(opcode=Mux(i[23], Opcode.ADD, Opcode.SUB))
    op.transfer(addressing=Mux(i[24], Addressing.INDEXED, Addressing.BASE))


def _write_back(op: MicroOp) -> None:
    i = op.instruction
    with op.m.If(i[21] | ~i[24]):
        op.planned(early=i[16:20])


def word_or_byte(op: MicroOp) -> None:
    m, i = op.m, op.instruction
    load, byte, rd = i[20], i[22], i[12:16]
    op.read(a=i[16:20])
    with m.If(i[25]):
        shifted_register(op)
    with m.Else():
        op.constant(i[:12])
    _index(op)
    _write_back(op)
    _move(op, load, rd)
    op.transfer(size=Mux(byte, Size.BYTE, Size.WORD))
    with m.If(load & ~byte & (rd == PC)):
        op.execute(jump=Jump.LOAD)


def half_or_double(op: MicroOp) -> None:
    """LDRH, STRH, LDRSB, LDRSH, LDRD and STRD."""
    m, i = op.m, op.instruction
    load, rd = i[20], i[12:16]
    _index(op)
    with m.If(op.step == 0):
        op.read(a=i[16:20])
        with m.If(i[22]):
            op.constant(Cat(i[:4], i[8:12]))
        with m.Else():
            op.read(b=i[:4])

    with m.If(load | ~i[6]):
        _write_back(op)
        _move(op, load, rd)
        op.transfer(size=Mux(i[5], Size.HALF, Size.BYTE), signed=i[6])
    with m.Elif(rd[0]):
        op.undefined()
    with m.Else():
        _move(op, ~i[5], Cat(op.step[0], rd[1:]))
        op.transfer(size=Size.WORD, aligned=1)
        with m.If(op.step == 0):
            op.planned(more=1)
        with m.Else():
            _write_back(op)
            op.transfer(addressing=Addressing.NEXT)


def swap(op: MicroOp) -> None:
    m, i = op.m, op.instruction
    rd = i[12:16]
    op.transfer(size=Mux(i[22], Size.BYTE, Size.WORD))
    with m.If(op.step == 0):
        op.read(a=i[16:20], b=rd, c=i[:4])
        op.planned(late=rd, more=1)
        op.transfer(access=Access.READ)
    with m.Else():
        op.planned(early=rd)
        op.execute(opcode=Opcode.MOV)
        op.transfer(access=Access.WRITE, undo=1)


def block(op: MicroOp, remaining: Value, final: Value) -> None:
    """LDM and STM. Moves the lowest of the `remaining` registers; `final` says it is the only one.

    The ALU finds the lowest address in the first step and the new base in the last, so a single
    register takes two steps as well.
    """
    m, i = op.m, op.instruction
    listed, rn, first = i[:16], i[16:20], op.step == 0
    load, write_back, caret, up, before = (i[bit] for bit in range(20, 25))

    register, count, words = Signal(4), Signal(5), Signal(signed(6))
    m.d.comb += count.eq(_ones(listed))
    with m.Switch(remaining):
        for number in range(16):
            with m.Case(("1" + "0" * number).rjust(16, "-")):
                m.d.comb += register.eq(number)

    op.execute(opcode=Opcode.ADD)
    op.constant(words.shift_left(2))
    op.transfer(size=Size.WORD, aligned=1)
    op.planned(more=first | ~final, user_bank=caret & ~(load & listed[PC]))
    _move(op, load, register)
    with m.If(first & final):
        op.transfer(access=Access.NONE)
        op.planned(late=NO_REGISTER)

    with m.If(first):
        op.read(a=rn)
        op.transfer(addressing=Addressing.INDEXED)
        m.d.comb += words.eq(Mux(up, before, ~before - count) - final)
    with m.Else():
        op.transfer(addressing=Addressing.NEXT)
        op.planned(early=rn)
        with m.If(final & write_back):
            m.d.comb += words.eq(Mux(up, count, -count))
        with m.Else():
            op.transfer(undo=1)
        with m.If(final & load & listed[PC]):
            op.execute(jump=Mux(caret, Jump.LOAD_RESUME, Jump.LOAD))


def _ones(bits: Value) -> Value:
    half = len(bits) // 2
    return _ones(bits[:half]) + _ones(bits[half:]) if half else bits
