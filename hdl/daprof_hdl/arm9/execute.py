"""The execute stage: tests the condition, computes, jumps, and starts loads and stores."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..retire import Access, Cause
from .alu import Alu, Shifter
from .isa import Flags, Psr, Size, Vector, condition_holds
from .stages import NO_REGISTER, WHOLE_WORD, Addressing, Computed, Issued, Jump, Result, bubble


def program_counter(address: Value, thumb: Value) -> Value:
    """`address`, aligned for the state, with the state in bit 0."""
    return Cat(thumb, address[1] & thumb, address[2:32])


class Execute(wiring.Component):
    issued: In(Issued)
    out: Out(Computed)

    cpsr: In(Psr)
    spsr: In(Psr)
    coprocessor: In(32)
    high_vectors: In(1)

    freeze: In(1)
    kill: In(1)

    passed: Out(1)  # the condition of the latest instruction to get here
    effective: Out(1)  # there is work here
    commits: Out(1)  # and it moves on in this cycle
    early: Out(5)
    late: Out(5)
    result: Out(32)
    flags: Out(Flags)
    jumps: Out(1)
    loads_pc: Out(1)
    target: Out(32)
    address: Out(32)  # aligned
    last_address: Out(32)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        issued, out = self.issued, self.out
        slot, control = issued.slot, issued.control

        passed_before = Signal()
        holds = condition_holds(control.condition, self.cpsr.flags)
        m.d.sync += passed_before.eq(self.passed)
        m.d.comb += [
            self.passed.eq(Mux(slot.first, holds, passed_before)),
            self.effective.eq(slot.valid & self.passed & ~control.idle),
            self.commits.eq(self.effective & ~self.freeze & ~self.kill),
            self.early.eq(Mux(self.effective & ~control.transfer.undo, issued.early, NO_REGISTER)),
            self.late.eq(Mux(self.effective, issued.late, NO_REGISTER)),
        ]

        following = (issued.pc + Mux(slot.short, 2, 4))[:32]
        alu = self._compute(m, following)
        self._jump(m, alu)
        self._transfer(m, alu)

        with m.If(~self.freeze):
            m.d.sync += [
                out.slot.eq(slot),
                out.slot.jumped.eq(self.jumps | self.loads_pc),
                out.fetch_miss.eq(issued.fetch_miss),
                out.pc.eq(issued.pc),
                out.word.eq(issued.word),
                out.next_pc.eq(Mux(self.jumps, self.target, following)),
                out.result.eq(self.result),
                out.early.eq(Mux(self.effective & ~self.kill, issued.early, NO_REGISTER)),
                out.late.eq(Mux(self.effective & ~self.kill, issued.late, NO_REGISTER)),
            ]
            with m.If(self.kill):
                m.d.sync += out.slot.eq(bubble(Cause.DATA))
            with m.Elif(~self.passed):
                m.d.sync += out.slot.exception.eq(Vector.NONE)
        return m

    def _compute(self, m: Module, following: Value) -> Value:
        """Drives `result` and `flags`. Returns the ALU's output."""
        issued, control = self.issued, self.issued.control
        m.submodules.shifter = shifter = Shifter()
        m.submodules.alu = alu = Alu()
        m.d.comb += [
            shifter.value.eq(issued.b),
            shifter.shift.eq(control.shift),
            shifter.amount.eq(Mux(control.shift_by_c, issued.c[:8], control.amount)),
            shifter.carry_in.eq(self.cpsr.flags.c),
            alu.opcode.eq(control.opcode),
            alu.a.eq(issued.a),
            alu.b.eq(shifter.result),
            alu.shifter_carry.eq(shifter.carry),
            alu.flags_in.eq(self.cpsr.flags),
            self.flags.eq(alu.flags),
        ]
        with m.Switch(control.result):
            with m.Case(Result.ALU):
                m.d.comb += self.result.eq(alu.result)
            with m.Case(Result.LINK):
                m.d.comb += self.result.eq(following)
            with m.Case(Result.STATUS):
                m.d.comb += self.result.eq(Mux(issued.word[22], self.spsr, self.cpsr))
            with m.Case(Result.COPROCESSOR):
                m.d.comb += [self.result.eq(self.coprocessor), self.flags.eq(self.coprocessor[28:])]
            with m.Case(Result.LEADING_ZEROS), m.Switch(issued.a):
                for zeros in range(33):
                    with m.Case(("0" * zeros + "1").ljust(32, "-")[:32]):
                        m.d.comb += self.result.eq(zeros)

        exception, thumb = issued.slot.exception, issued.pc[0]
        with m.If(exception != Vector.NONE):
            raised = (exception == Vector.UNDEFINED) | (exception == Vector.SYSTEM_CALL)
            ahead = Mux(exception == Vector.DATA_ABORT, 8, Mux(raised & thumb, 2, 4))
            m.d.comb += self.result.eq(Cat(Const(0), issued.pc[1:]) + ahead)
        return alu.result

    def _jump(self, m: Module, computed: Value) -> None:
        jump, exception = self.issued.control.jump, self.issued.slot.exception
        states = {
            Jump.PLAIN: self.issued.pc[0],
            Jump.EXCHANGE: computed[0],
            Jump.RESUME: self.spsr.thumb,
        }
        with m.If(self.effective & (exception != Vector.NONE)):
            table = Mux(self.high_vectors, 0xFFFF_0000, 0)
            m.d.comb += [self.jumps.eq(1), self.target.eq(table | Cat(Const(0, 2), exception))]
        with m.Elif(self.effective), m.Switch(jump):
            for kind, thumb in states.items():
                with m.Case(kind):
                    m.d.comb += [self.jumps.eq(1), self.target.eq(program_counter(computed, thumb))]
            with m.Case(Jump.LOAD, Jump.LOAD_RESUME):
                m.d.comb += self.loads_pc.eq(1)

    def _transfer(self, m: Module, indexed: Value) -> None:
        issued, out, transfer = self.issued, self.out, self.issued.control.transfer
        address, size = Signal(32), transfer.size
        with m.Switch(transfer.addressing):
            with m.Case(Addressing.INDEXED):
                m.d.comb += address.eq(indexed)
            with m.Case(Addressing.NEXT):
                m.d.comb += address.eq(self.last_address + 4)
            with m.Default():
                m.d.comb += address.eq(issued.a)
        low = address[:2] & Cat(size == Size.BYTE, size != Size.WORD)
        m.d.comb += self.address.eq(Cat(low, address[2:]))

        with m.If(self.commits):
            m.d.sync += self.last_address.eq(self.address)
        with m.If(self.commits & (transfer.access != Access.NONE)):
            byte, half = issued.c[:8].replicate(4), issued.c[:16].replicate(2)
            rotates = (size == Size.WORD) & ~transfer.aligned
            m.d.sync += [
                out.accesses.eq(1),
                out.undo.eq(transfer.undo),
                out.stored.eq(Mux(size == Size.WORD, issued.c, Mux(size == Size.HALF, half, byte))),
                out.load.size.eq(size),
                out.load.signed.eq(transfer.signed),
                out.load.offset.eq(Mux(rotates, address[:2], low)),
                out.load.jumps.eq(self.loads_pc),
                out.load.resumes.eq(issued.control.jump == Jump.LOAD_RESUME),
            ]
        with m.Elif(~self.freeze):
            m.d.sync += [out.accesses.eq(0), out.undo.eq(0), out.load.eq(WHOLE_WORD)]
