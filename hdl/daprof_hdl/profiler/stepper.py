"""Gathers the retire bus's cycles into steps."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..registers import Control, TaskSource
from ..retire import Access, Cause, Kind, Retire
from ..steps import STALLS, step_layout
from .accesses.gatherer import Gatherer


class Stepper(wiring.Component):
    """A step is `valid` for one cycle: the first of the next step, since flushes may follow it.

    Leaves `foreign`, `gap`, `last` and the mark to others. `finish` sends the open step, and
    ignores the bus while it is held. With `moves`, `step.pc` becomes `next_pc`.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "retire": In(Retire),
                "control": In(Control),
                "task_variable": In(32),
                "finish": In(1),
                "step": Out(step_layout(config)),
                "valid": Out(1),
                "moves": Out(1),
                "next_pc": Out(config.pc_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        retire, step = self.retire, self.step
        active = retire.active & ~self.finish

        ended = Signal()  # only flushes can still join the step
        flushing = (retire.cause == Cause.FLUSH) & ~retire.valid
        m.d.comb += self.valid.eq(
            step.cycles.any() & self.finish | active & (ended & ~flushing | step.cycles.all())
        )

        def count(total: Value, event: Value) -> None:
            m.d.sync += total.eq(Mux(self.valid, active & event, total + (active & event)))

        count(step.cycles, 1)
        for cause in STALLS:
            count(step.stalls[cause.name.lower()], retire.cause == cause)
        count(step.fetch_misses, retire.fetch_miss)
        count(step.data_misses, retire.data_miss)
        for total, event in zip(step.events, retire.events, strict=True):
            count(total, event)

        m.d.comb += [
            self.moves.eq(active & retire.valid | self.valid),
            self.next_pc.eq(Mux(active & retire.valid, retire.pc, step.target)),
        ]
        with m.If(self.moves):
            m.d.sync += step.pc.eq(self.next_pc)
        with m.If(active & retire.valid):
            m.d.sync += [ended.eq(1), step.retired.eq(retire.kind != Kind.INTERRUPT)]
            for name in ("target", "sp", "word", "short", "conditional", "taken", "kind"):
                m.d.sync += step[name].eq(getattr(retire, name))
        with m.Elif(self.valid):
            m.d.sync += [ended.eq(0), step.retired.eq(0)]
            m.d.sync += [step.kind.eq(Kind.NONE), step.conditional.eq(0), step.taken.eq(0)]

        self._follow_task(m)
        if len(step.span):
            self._follow_accesses(m)
        return m

    def _follow_accesses(self, m: Module) -> None:
        m.submodules.gatherer = gatherer = Gatherer()
        m.d.comb += gatherer.retire.eq(self.retire)
        with m.If(self.retire.active & self.retire.valid & ~self.finish):
            m.d.sync += [self.step.address.eq(gatherer.address), self.step.span.eq(gatherer.span)]

    def _follow_task(self, m: Module) -> None:
        retire = self.retire
        task = Signal.like(self.step.task)
        with m.If(retire.active & (self.control.task_source == TaskSource.TAP)):
            m.d.sync += task.eq(retire.task)
        with m.Elif(retire.active & (retire.access == Access.WRITE)):
            with m.If(retire.address == self.task_variable):
                m.d.sync += task.eq(retire.stored)
        with m.If(retire.active & retire.valid):
            m.d.sync += self.step.task.eq(task)
