"""The decode stage: reads operands and issues one micro-operation a cycle."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..retire import Cause
from .decode.decoder import Decoder
from .decode.micro_op import Plan, Wait
from .isa import LR, MOV_LR_PC, PC, Mode, Psr, Vector, condition_holds, mode_entered
from .registers import Bank, bank_of, banked
from .stages import Fetched, Issued, Jump, Slot, bubble

# An operand by its banked index. `pending` says that its value is not yet known.
Operand = wiring.Signature({"index": Out(5), "value": In(32), "pending": In(1)})


class Issue(wiring.Component):
    fetched: In(Fetched)
    out: Out(Issued)
    operands: Out(Operand).array(3)

    status: In(Psr)
    irq: In(1)
    fiq: In(1)
    caches_busy: In(1)
    failed: In(1)  # the condition of the latest instruction issued

    freeze: In(1)
    kill: In(1)
    kill_cause: In(Cause)
    busy: Out(1)  # the instruction stays here for another cycle

    # See `RunControl`.
    hold: In(1)
    resuming: In(1)
    starting: Out(1)
    sleeping: Out(1)
    issued: Out(1)
    passes: Out(1)
    plan: Out(Plan)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fetched, out, plan = self.fetched, self.out, self.plan
        m.submodules.decoder = decoder = Decoder()
        first = decoder.step == 0
        m.d.comb += [
            decoder.instruction.eq(fetched.instruction),
            decoder.thumb.eq(fetched.pc[0]),
            decoder.privileged.eq(self.status.mode != Mode.USER),
            plan.eq(decoder.plan),
            self.starting.eq(fetched.slot.valid & first),
            self.passes.eq(condition_holds(decoder.control.condition, self.status.flags)),
        ]
        self._take_interrupts(m, decoder)
        interlock = self._read_operands(m, decoder)

        # An instruction whose condition failed ends with its second micro-operation.
        skips = ~first & self.failed
        cleaning = (plan.wait == Wait.CACHES) & self.caches_busy
        sleeping = (plan.wait == Wait.INTERRUPT) & ~self.irq & ~self.fiq
        last, ready = Signal(), Signal()
        m.d.comb += [
            last.eq(~plan.more | skips),
            ready.eq(~self.hold & (skips | ~(interlock | cleaning | sleeping))),
            self.sleeping.eq(fetched.slot.valid & sleeping & ~skips),
            self.issued.eq(fetched.slot.valid & ready & ~self.freeze & ~self.kill),
            self.busy.eq(fetched.slot.valid & ~(ready & last)),
            decoder.advance.eq(self.issued),
            decoder.rewind.eq(self.kill & ~self.freeze | self.issued & last),
        ]

        with m.If(self.issued):
            m.d.sync += [
                out.slot.eq(fetched.slot),
                out.slot.first.eq(first),
                out.slot.last.eq(last),
                out.slot.exception.eq(plan.exception),
                out.pc.eq(fetched.pc),
                out.word.eq(fetched.word),
                out.control.eq(decoder.control),
            ]
        with m.Elif(~self.freeze):
            m.d.sync += out.slot.eq(bubble(Cause.INTERLOCK))
            with m.If(self.kill & ~self.resuming):
                m.d.sync += out.slot.cause.eq(self.kill_cause)
            with m.Elif(self.hold | self.resuming):
                m.d.sync += out.slot.eq(Slot.const({"active": 0}))
            with m.Elif(~fetched.slot.valid):
                m.d.sync += out.slot.eq(fetched.slot)
            with m.Elif(plan.wait != Wait.NONE):
                m.d.sync += out.slot.cause.eq(Mux(sleeping, Cause.IDLE, Cause.MULTICYCLE))
        with m.If(~self.freeze):
            m.d.sync += out.fetch_miss.eq(fetched.fetch_miss)
        return m

    def _take_interrupts(self, m: Module, decoder: Decoder) -> None:
        # `mov lr, pc` and the jump after it are one call, which a tap must see in one piece.
        linked = Signal()
        with m.If(self.issued):
            m.d.sync += linked.eq(self.fetched.instruction[:28] == MOV_LR_PC)
        fault = self.fetched.slot.exception
        m.d.comb += decoder.displaced_by.eq(fault)
        with m.If(self.starting & ~linked & ~self.resuming & (fault != Vector.DATA_ABORT)):
            with m.If(self.fiq & ~self.status.fiq_masked):
                m.d.comb += decoder.displaced_by.eq(Vector.FIQ)
            with m.Elif(self.irq & ~self.status.irq_masked):
                m.d.comb += decoder.displaced_by.eq(Vector.IRQ)

    def _read_operands(self, m: Module, decoder: Decoder) -> Value:
        """Also finds the destinations. Returns whether an operand is not there yet."""
        plan, out, pc = self.plan, self.out, self.fetched.pc
        bank, moved_bank = Signal(3), Signal(3)
        m.d.comb += [
            bank.eq(bank_of(self.status.mode)),
            moved_bank.eq(Mux(plan.user_bank, Bank.USER, bank)),
        ]

        # Thumb rounds the pc down to a word when it adds a constant, except in a branch.
        rounds = plan.immediate_b & (decoder.control.jump == Jump.NONE)
        pc_value = Cat(Const(0), pc[1] & ~rounds, pc[2:] + Mux(pc[0], 1, 2))

        interlock = Const(0)
        for name, operand in zip("abc", self.operands, strict=True):
            register, reads = plan[name], plan[f"reads_{name}"]
            m.d.comb += operand.index.eq(banked(register, moved_bank if name == "c" else bank))
            interlock |= reads & (register != PC) & operand.pending
            value = Mux(register == PC, pc_value, operand.value)
            if name == "b":
                reads, value = (
                    reads | plan.immediate_b,
                    Mux(plan.immediate_b, decoder.immediate, value),
                )
            with m.If(self.issued & reads):
                m.d.sync += getattr(out, name).eq(value)

        with m.If(self.issued):
            m.d.sync += [
                out.early.eq(banked(plan.early, bank)),
                out.late.eq(banked(plan.late, moved_bank)),
            ]
            with m.If(plan.exception != Vector.NONE):
                m.d.sync += out.early.eq(banked(LR, bank_of(mode_entered(plan.exception))))
        return interlock
