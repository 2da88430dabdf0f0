"""Sorts an ARM instruction into its class, and steps through its micro-operations."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa import ALWAYS, Vector
from ..stages import NO_REGISTER, Control
from . import arithmetic, system, transfers
from .micro_op import MicroOp, Plan

_EMPTY_PLAN = Plan.const({"early": NO_REGISTER, "late": NO_REGISTER})
_EMPTY_CONTROL = Control.const({"condition": ALWAYS})


class Decoder(wiring.Component):
    """The outputs are combinational. `advance` moves to the next step, and `rewind` to step 0."""

    instruction: In(32)
    thumb: In(1)
    privileged: In(1)
    displaced_by: In(Vector)
    advance: In(1)
    rewind: In(1)

    step: Out(4)
    plan: Out(Plan, init=_EMPTY_PLAN)
    control: Out(Control, init=_EMPTY_CONTROL)
    immediate: Out(32)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        i = self.instruction
        op = MicroOp(m, i, self.step, self.plan, self.control, self.immediate)

        # The registers that an LDM or STM has yet to move, with and without the lowest.
        moved, remaining, rest = Signal(16), Signal(16), Signal(16)
        m.d.comb += [remaining.eq(i[:16] & ~moved), rest.eq(remaining & (remaining - 1))]
        with m.If(self.rewind):
            m.d.sync += [self.step.eq(0), moved.eq(0)]
        with m.Elif(self.advance):
            m.d.sync += [self.step.eq(self.step + 1), moved.eq(Mux(rest, ~rest, moved))]

        with m.If(i[28:] == 0b1111):
            with m.If(i[25:28] == 0b101):
                system.call_other_state(op, self.thumb)
            with m.Elif(~i[12:28].matches("01-1-101 ---- 1111")):  # PLD does nothing
                op.undefined()
        with m.Else():
            op.execute(condition=i[28:])
            with m.Switch(i[:28]):
                with m.Case(_bits("000", "1--1")):
                    self._multiplies_and_extra_transfers(op)
                with m.Case(_bits("00-10--0")):
                    self._miscellaneous(op)
                with m.Case(_bits("00")):
                    arithmetic.data_processing(op)
                with m.Case(_bits("010"), _bits("011", "---0")):
                    transfers.word_or_byte(op)
                with m.Case(_bits("101")):
                    system.branch(op, self.thumb)
                with m.Case(_bits("100")):
                    with m.If(i[:16].any()):
                        transfers.block(op, remaining, final=rest == 0)
                    with m.Else():
                        op.undefined()
                with m.Case(_bits("1111")):
                    system.system_call(op)
                with m.Case("1110 000- ---- ---- 1111 ---1 ----"):
                    system.coprocessor(op, self.privileged)
                with m.Default():
                    op.undefined()

        with m.If(self.displaced_by != Vector.NONE):
            m.d.comb += [self.plan.eq(_EMPTY_PLAN), self.control.eq(_EMPTY_CONTROL)]
            op.planned(exception=self.displaced_by)
        return m

    def _multiplies_and_extra_transfers(self, op: MicroOp) -> None:
        m = op.m
        with m.Switch(self.instruction[:28]):
            with m.Case(_bits("000000", "1001"), _bits("00001", "1001")):
                arithmetic.multiply(op)
            with m.Case(_bits("00010-00", "1001")):
                transfers.swap(op)
            with m.Case(_bits("", "1001")):
                op.undefined()
            with m.Default():
                transfers.half_or_double(op)

    def _miscellaneous(self, op: MicroOp) -> None:
        m = op.m
        with m.Switch(self.instruction[:28]):
            with m.Case(_bits("00010010", "00-1")):
                system.exchange(op)
            with m.Case(_bits("00010--0", "1--0")):
                arithmetic.halfword_multiply(op)
            with m.Case(_bits("00010110", "0001")):
                arithmetic.leading_zeros(op)
            with m.Case(_bits("00010--0", "0101")):
                arithmetic.saturating(op)
            with m.Case(_bits("00010-00", "0000")):
                system.read_status(op)
            with m.Case(_bits("00010-10", "0000"), _bits("00110-10")):
                system.write_status(op)
            with m.Case(_bits("00010010", "0111")):  # BKPT
                op.planned(exception=Vector.PREFETCH_ABORT)
            with m.Default():
                op.undefined()


def _bits(from_27: str, from_7: str = "") -> str:
    """A pattern for bits 27 to 0, from the two runs of bits that tell instructions apart."""
    return from_27.ljust(20, "-") + from_7.ljust(8, "-")
