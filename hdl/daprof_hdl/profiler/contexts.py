"""Follows which task or handler runs."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..registers import Control, TaskSource
from ..retire import Kind
from ..steps import is_kind, step_layout


class Contexts(wiring.Component):
    """Gives a `valid` step its `context`, which holds once `known`; `commit` ends the step.

    Each context has a key: the sp at which it stopped or, for a named task, its name. A return from
    an exception goes to the context with the right key, or else to a new task. So does a `stray`
    return, one to an sp at which nothing was called, if the name has changed.

    A task that returns from an exception outside any handler `switches` within a call, as in
    uC/OS. It will go on where that call was made.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "step": In(step_layout(config)),
                "valid": In(1),
                "stray": In(1),
                "framed": In(1),
                "caller_sp": In(config.stack_bits),
                "commit": In(1),
                "control": In(Control),
                "context": Out(range(config.contexts)),
                "fresh": Out(1, init=1),
                "switches": Out(1),
                "known": Out(1),
                "recycled": Out(1),  # stays 1 once a new task has displaced another
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, step, context = self._config, self.step, self.context
        key_bits = max(len(step.sp), len(step.task))
        m.submodules.keys = keys = Memory(shape=key_bits, depth=config.contexts, init=[])
        read, write = keys.read_port(domain="comb"), keys.write_port()

        searching, prepared, new = Signal(), Signal(), Signal()
        probe = Signal.like(context)
        newest = Signal(range(config.tasks))
        named = (self.control.task_source != TaskSource.STACK) & (config.tasks > 1)
        by_name = named & (read.addr < config.tasks)
        # With room for one task only, a switch can only be to another.
        parks = self.switches & ~searching & ~prepared & (config.tasks > 1)
        hit = (read.data == write.data) & ~(self.switches & (config.tasks == 1))
        m.d.comb += [
            read.addr.eq(Mux(searching | prepared, probe, context)),
            write.addr.eq(read.addr),
            write.data.eq(Mux(by_name, step.task, Mux(parks, self.caller_sp, step.sp))),
        ]

        resumes = step.taken & is_kind(step, Kind.RESUME)
        yields = by_name & ~hit & self.stray & step.taken & is_kind(step, Kind.RETURN, Kind.POP)
        in_handler = context >= config.tasks
        m.d.comb += self.switches.eq(resumes & ~in_handler)
        inner = Mux(in_handler, context + (context < config.contexts - 1), config.tasks)
        successor = Mux(newest == config.tasks - 1, 0, newest + 1)

        def find(found: Signal, fresh: int) -> None:
            m.d.sync += [searching.eq(0), prepared.eq(1), probe.eq(found), new.eq(fresh)]
            with m.If(~resumes):
                m.d.sync += [context.eq(found), self.fresh.eq(fresh)]

        with m.If(~self.valid | prepared):
            m.d.comb += self.known.eq(prepared)
        with m.Elif(searching):
            with m.If(hit):
                find(probe, 0)
            with m.Elif(probe >= config.tasks):
                m.d.sync += probe.eq(0)
            with m.Elif(probe == Mux(self.recycled, config.tasks - 1, newest)):
                find(successor, 1)
                m.d.sync += [
                    newest.eq(successor),
                    self.recycled.eq(self.recycled | ~successor.any()),
                ]
            with m.Else():
                m.d.sync += probe.eq(probe + 1)
        with m.Elif(step.gap & in_handler):
            m.d.sync += context.eq(newest)  # the handler's end may be among the lost steps
        with m.Elif(is_kind(step, Kind.INTERRUPT)):
            m.d.sync += [context.eq(inner), self.fresh.eq(1), prepared.eq(1)]
        with m.Elif(resumes | yields):
            m.d.comb += write.en.eq(parks & self.framed & ~by_name)
            m.d.sync += [searching.eq(1), probe.eq(Mux(context > config.tasks, context - 1, 0))]
        with m.Else():
            m.d.comb += self.known.eq(1)

        with m.If(self.commit):
            m.d.sync += [prepared.eq(0), new.eq(0), self.fresh.eq(0)]
            with m.If(step.taken & is_kind(step, Kind.TRAP)):
                m.d.sync += [context.eq(inner), self.fresh.eq(1)]
            with m.Else():
                m.d.comb += write.en.eq(new | ~prepared & (self.fresh | ~by_name))
            with m.If(resumes):
                m.d.sync += [context.eq(probe), self.fresh.eq(new)]
        return m
