"""The write-back stage: aligns a loaded value, and reports on the sideband."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..retire import Cause
from .bus import Executed
from .execute import program_counter
from .isa import SP, Size, Vector
from .registers import ReadPort, bank_of, banked
from .stages import Completed


class WriteBack(wiring.Component):
    completed: In(Completed)
    thread: In(32)
    sp: Out(ReadPort)
    executed: Out(Executed)
    value: Out(32)  # for `completed.late`
    target: Out(32)  # when the pc is loaded

    def elaborate(self, platform: object) -> Module:
        m = Module()
        completed, executed, load = self.completed, self.executed, self.completed.load
        slot = completed.slot

        rotated = Signal(32)
        m.d.comb += rotated.eq(completed.value.replicate(2) >> load.offset.shift_left(3))
        with m.Switch(load.size):
            for size, part in ((Size.BYTE, rotated[:8]), (Size.HALF, rotated[:16])):
                with m.Case(size):
                    m.d.comb += self.value.eq(Cat(part, load.signed & part[-1]).as_signed())
            with m.Default():
                m.d.comb += self.value.eq(rotated)
        thumb = Mux(load.resumes, completed.status.thumb, rotated[0])
        m.d.comb += self.target.eq(program_counter(rotated, thumb))

        displaced = (slot.exception != Vector.NONE) & (slot.exception != Vector.SYSTEM_CALL)
        ending = Mux(displaced, Cause.FLUSH, Cause.RETIRE)
        m.d.comb += [
            self.sp.index.eq(banked(SP, bank_of(completed.status.mode))),
            executed.active.eq(slot.active),
            executed.cause.eq(
                Mux(slot.valid, Mux(slot.last, ending, Cause.MULTICYCLE), slot.cause)
            ),
            executed.done.eq(slot.last),
            executed.pc.eq(completed.pc),
            executed.next_pc.eq(Mux(load.jumps, self.target, completed.next_pc)),
            executed.word.eq(completed.word),
            executed.short.eq(slot.short),
            executed.jumped.eq(slot.jumped),
            executed.exception.eq(slot.exception),
            executed.sp.eq(Mux(completed.late == self.sp.index, self.value, self.sp.value)),
            executed.status.eq(completed.status),
            executed.status.thumb.eq(executed.next_pc[0]),
            executed.early.eq(Cat(completed.result, completed.early)),
            executed.late.eq(Cat(self.value, completed.late)),
        ]
        # MCR writes in its first micro-operation of three; earlier instructions must not show it.
        with m.If(slot.valid & ~slot.last):
            m.d.sync += executed.thread.eq(self.thread)

        # A miss on the wrong path holds up the branch's target, so it is reported after the flush.
        owed = Signal(2)
        flushing = ~slot.valid & (slot.cause == Cause.FLUSH)
        m.d.comb += executed.fetch_miss.eq(
            slot.active & ~flushing & (completed.fetch_miss | owed.any())
        )
        m.d.sync += owed.eq(owed + completed.fetch_miss - executed.fetch_miss)
        return m
