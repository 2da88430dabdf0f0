"""The five-stage ARMv5TE core: its units, and the forwarding, stalls and kills between them."""

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..retire import Access, Cause
from .bus import Arm9Bus, Invalidate, RunControl
from .cp15 import Cp15
from .execute import Execute
from .fetch import Fetch
from .issue import Issue
from .memory import MemoryStage
from .multiplier import Multiplier
from .registers import RegisterFile, bank_of, banked
from .stages import NO_REGISTER, Jump
from .status import Status
from .writeback import WriteBack


class Core(wiring.Component):
    bus: Out(Arm9Bus)
    instruction_cache: Out(Invalidate)
    data_cache: Out(Invalidate)
    irq: In(1)
    fiq: In(1)
    debug: In(RunControl)

    def __init__(self, *, cache_type: int) -> None:
        self._cache_type = cache_type
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.fetch = self._fetch = Fetch()
        m.submodules.issue = self._issue = Issue()
        m.submodules.execute = self._execute = Execute()
        m.submodules.memory = self._memory = MemoryStage()
        m.submodules.writeback = self._writeback = WriteBack()
        m.submodules.registers = self._registers = RegisterFile()
        m.submodules.multiplier = self._multiplier = Multiplier()
        m.submodules.status = self._status = Status()
        m.submodules.cp15 = self._cp15 = Cp15(self._cache_type)

        connect(m, self._fetch.out, self._issue.fetched)
        connect(m, self._issue.out, self._execute.issued)
        connect(m, self._execute.out, self._memory.computed)
        connect(m, self._memory.out, self._writeback.completed)
        self._stall_and_kill(m)
        self._forward(m)
        self._wire_bus(m)
        self._wire_multiplier(m)
        self._wire_status(m)
        self._wire_cp15(m)
        self._wire_debug(m)
        return m

    def _stall_and_kill(self, m: Module) -> None:
        fetch, issue, execute, memory = self._fetch, self._issue, self._execute, self._memory
        port, restart = self.bus.data, self.debug.restart

        # A wait state on the data port freezes all before it, which overrules all else. It comes
        # from the cache's tags, late in the cycle, so it only enables. An abort kills instead.
        freeze = ~port.ready
        abort = execute.out.accesses & port.abort
        # A jump kills what was fetched after it. A load of the pc does so until its word is there.
        jump, loaded = execute.jumps & ~abort, memory.out.load.jumps
        flush = jump | execute.loads_pc | execute.out.load.jumps | loaded | restart

        late_target = Mux(restart, self.debug.value, self._writeback.target)
        m.d.comb += [
            memory.waiting.eq(freeze),
            memory.aborted.eq(abort),
            execute.freeze.eq(freeze),
            execute.kill.eq(abort),
            issue.freeze.eq(freeze),
            issue.kill.eq(abort | flush),
            issue.kill_cause.eq(Mux(abort, Cause.DATA, Cause.FLUSH)),
            issue.failed.eq(~execute.passed),
            fetch.freeze.eq(freeze),
            fetch.hold.eq(issue.busy),
            fetch.flush.eq(flush),
            fetch.redirect.eq(jump | loaded | restart),
            fetch.target.eq(Mux(jump, execute.target, late_target)),
            fetch.abort.eq(abort),
            fetch.aborted_pc.eq(execute.out.pc),
            fetch.aborted_word.eq(execute.out.word),
            fetch.aborted_short.eq(execute.out.slot.short),
        ]

    def _forward(self, m: Module) -> None:
        """Each operand comes from the youngest micro-operation that writes it."""
        execute, memory, registers = self._execute, self._memory, self._registers
        computed, completed = execute.out, memory.out
        for operand, read in zip(self._issue.operands, registers.operands, strict=True):
            index = operand.index
            m.d.comb += read.index.eq(index)
            with m.If(index == execute.late):
                m.d.comb += operand.pending.eq(1)
            with m.Elif(index == execute.early):
                m.d.comb += operand.value.eq(execute.result)
            with m.Elif(index == computed.late):
                m.d.comb += [
                    operand.value.eq(memory.value),
                    operand.pending.eq(~memory.value_final),
                ]
            with m.Elif((index == computed.early) & ~computed.undo):
                m.d.comb += operand.value.eq(computed.result)
            with m.Elif(index == completed.late):
                m.d.comb += operand.value.eq(self._writeback.value)
            with m.Else():
                m.d.comb += operand.value.eq(read.value)
        m.d.comb += [
            registers.early.eq(Cat(computed.result, memory.early)),
            registers.late.eq(Cat(self._writeback.value, completed.late)),
        ]
        connect(m, self._writeback.sp, registers.sp)

    def _wire_bus(self, m: Module) -> None:
        execute, port, transfer = self._execute, self.bus.data, self._issue.out.control.transfer
        connect(m, self._fetch.port, flipped(self.bus.fetch))
        connect(m, self._writeback.executed, flipped(self.bus.executed))
        m.d.comb += [
            port.request.eq(execute.effective & ~execute.kill & (transfer.access != Access.NONE)),
            port.address.eq(execute.address),
            port.write.eq(transfer.access == Access.WRITE),
            port.size.eq(transfer.size),
            port.write_data.eq(execute.out.stored),
            self._memory.loaded.eq(port.read_data),
            self._issue.irq.eq(self.irq),
            self._issue.fiq.eq(self.fiq),
        ]

    def _wire_multiplier(self, m: Module) -> None:
        multiplier, issued = self._multiplier, self._issue.out
        m.d.comb += [
            multiplier.start.eq(self._execute.commits),
            multiplier.operation.eq(issued.control.multiply),
            multiplier.word.eq(issued.word),
            multiplier.a.eq(issued.a),
            multiplier.b.eq(issued.b),
            multiplier.c.eq(issued.c),
            self._memory.product.eq(multiplier.result),
        ]

    def _wire_status(self, m: Module) -> None:
        status, execute, memory = self._status, self._execute, self._memory
        issued, multiplier, commits = self._issue.out, self._multiplier, self._execute.commits
        m.d.comb += [
            status.saturated.eq(multiplier.saturated),
            status.late_flags.eq(multiplier.sets_flags),
            status.late_negative.eq(multiplier.result[31]),
            status.late_zero.eq(multiplier.zero),
            status.late_resume.eq(execute.out.load.resumes & ~memory.waiting & ~memory.aborted),
            status.set_flags.eq(commits & issued.control.sets_flags),
            status.flags.eq(execute.flags),
            status.resume.eq(commits & (issued.control.jump == Jump.RESUME)),
            status.enter.eq(Mux(commits, issued.slot.exception, 0)),
            status.thumb.eq(issued.pc[0]),
            status.move.eq(commits & issued.control.writes_status),
            status.word.eq(issued.word),
            status.value.eq(execute.result),
            self._issue.status.eq(status.cpsr),
            execute.cpsr.eq(status.cpsr),
            execute.spsr.eq(status.spsr),
            memory.status.eq(status.settled),
            memory.resumed_thumb.eq(status.spsr.thumb),
        ]

    def _wire_cp15(self, m: Module) -> None:
        cp15, execute, issued = self._cp15, self._execute, self._issue.out
        connect(m, cp15.instruction_cache, flipped(self.instruction_cache))
        connect(m, cp15.data_cache, flipped(self.data_cache))
        m.d.comb += [
            cp15.word.eq(issued.word),
            cp15.write.eq(execute.commits & issued.control.writes_coprocessor),
            cp15.value.eq(issued.a),
            cp15.abort.eq(self._memory.aborted),
            cp15.address.eq(execute.last_address),
            execute.coprocessor.eq(cp15.result),
            execute.high_vectors.eq(cp15.high_vectors),
            self._writeback.thread.eq(cp15.thread),
            self._issue.caches_busy.eq(self.instruction_cache.busy | self.data_cache.busy),
        ]

    def _wire_debug(self, m: Module) -> None:
        debug, issue, registers, status = self.debug, self._issue, self._registers, self._status
        in_flight = (stage.out.slot.active for stage in (issue, self._execute, self._memory))
        m.d.comb += [
            debug.starting.eq(issue.starting),
            debug.sleeping.eq(issue.sleeping),
            debug.pc.eq(self._fetch.out.pc),
            debug.exception.eq(issue.plan.exception),
            debug.semihosting.eq(issue.plan.semihosting),
            debug.spinning.eq(issue.plan.spinning),
            debug.issued.eq(issue.issued),
            debug.drained.eq(~Cat(in_flight).any()),
            debug.passes.eq(issue.passes),
            debug.register_value.eq(registers.operands[0].value),
            debug.status.eq(status.cpsr),
            debug.fault_address.eq(self._cp15.fault_address),
            issue.hold.eq(debug.hold),
            issue.resuming.eq(debug.resuming),
            self._fetch.halted.eq(debug.halted),
            status.force.eq(debug.write_status),
            status.forced.eq(debug.value),
        ]
        with m.If(debug.halted):
            index = banked(debug.register, bank_of(status.cpsr.mode))
            m.d.comb += [
                registers.operands[0].index.eq(index),
                registers.early.index.eq(Mux(debug.write_register, index, NO_REGISTER)),
                registers.early.value.eq(debug.value),
            ]
