"""Branches, status registers, system calls and the system coprocessor."""

from amaranth import Cat, Const, Mux, Value

from ..isa import LR, PC, SEMIHOSTING_ARM, Opcode, Vector
from ..stages import Jump, Result
from .arithmetic import rotated_immediate
from .micro_op import MicroOp, Wait


def _link(op: MicroOp) -> None:
    op.planned(early=LR)
    op.execute(result=Result.LINK)


def _relative(op: MicroOp, thumb: Value, arm_low_bits: Value) -> None:
    offset = op.instruction[:24]
    op.read(a=PC)
    op.constant(Mux(thumb, offset.as_signed().shift_left(1), Cat(arm_low_bits, offset).as_signed()))
    op.execute(opcode=Opcode.ADD)


def branch(op: MicroOp, thumb: Value) -> None:
    i = op.instruction
    _relative(op, thumb, Const(0, 2))
    op.execute(jump=Jump.PLAIN)
    with op.m.If(i[24]):
        _link(op)
    with op.m.Else():
        op.planned(spinning=i[:24].as_signed() == -2)


def call_other_state(op: MicroOp, thumb: Value) -> None:
    """BLX to a label."""
    _relative(op, thumb, Cat(Const(1), op.instruction[24]))
    op.execute(jump=Jump.EXCHANGE)
    _link(op)


def exchange(op: MicroOp) -> None:
    """BX and BLX to a register."""
    op.read(b=op.instruction[:4])
    op.execute(opcode=Opcode.MOV, jump=Jump.EXCHANGE)
    with op.m.If(op.instruction[5]):
        _link(op)


def read_status(op: MicroOp) -> None:
    op.idle_first()
    op.planned(early=op.instruction[12:16])
    op.execute(result=Result.STATUS)


def write_status(op: MicroOp) -> None:
    """Three cycles, so that the next instruction is decoded in the new mode; one for flags only."""
    m, i = op.m, op.instruction
    op.planned(more=i[16:19].any() & (op.step != 2))
    with m.If(op.step == 0):
        op.execute(opcode=Opcode.MOV, writes_status=1)
        with m.If(i[25]):
            rotated_immediate(op)
        with m.Else():
            op.read(b=i[:4])


def system_call(op: MicroOp) -> None:
    with op.m.If(op.instruction[:24] == SEMIHOSTING_ARM):
        op.planned(semihosting=1)
    with op.m.Else():
        op.planned(exception=Vector.SYSTEM_CALL)


def coprocessor(op: MicroOp, privileged: Value) -> None:
    """MRC and MCR for CP15. User mode may only read the thread id."""
    m, i = op.m, op.instruction
    read, crn, crm, opcode, rd = i[20], i[16:20], i[:4], i[5:8], i[12:16]
    with m.If(~privileged & ~(read & (crn == 13))):
        op.undefined()
    with m.Elif(read):
        op.idle_first()
        op.planned(early=rd)
        op.execute(result=Result.COPROCESSOR, sets_flags=rd == PC)
    with m.Else(), m.Switch(op.step):
        with m.Case(0):
            op.read(a=rd)
            op.planned(more=1)
            op.execute(writes_coprocessor=1)
        with m.Case(1):
            op.planned(more=1)
        with m.Default():
            sleeps = (crn == 7) & (crm == 0) & (opcode == 4)
            op.planned(wait=Mux(sleeps, Wait.INTERRUPT, Wait.CACHES))
