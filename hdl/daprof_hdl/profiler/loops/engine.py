"""The stacks of active loops."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...config import Config
from ...packets import key_layout
from ...registers import Control
from ..stacks import Stacks
from .events import event_layout


def execution_layout(config: Config) -> data.StructLayout:
    """What one execution adds to its loop's row."""
    return data.StructLayout(
        {
            "key": key_layout(config),
            "counted": 1,  # it began while recording
            "iterations": config.counter_bits,
            "cycles": config.counter_bits,
            "outermost": 1,  # if not, another execution of the loop has these cycles too
            "self_cycles": config.counter_bits * config.self_cycles,
            "cut": 1,
        }
    )


def _entry_layout(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "key": key_layout(config),
            "depth": config.depth_bits,
            "extent": max(config.level_bits, config.span_bits - 1),  # rank, or span if discovered
            "outermost": 1,  # of the executions of this loop on the stack
            "counted": 1,
            "iterations": config.counter_bits,
            "start": config.counter_bits,  # by its context's clock
            "self_cycles": config.counter_bits * config.self_cycles,
        }
    )


class Engine(wiring.Component):
    """An event takes a cycle, and one more for each loop that it ends or begins.

    The last event ends all loops, and is held, with `drained`, until `finished`.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._loops = Stacks(
            _entry_layout(config),
            contexts=config.contexts,
            depth=config.loop_depth,
            changing=("extent", "iterations", "self_cycles"),
        )
        super().__init__(
            {
                "events": In(stream.Signature(event_layout(config))),
                "control": In(Control),
                "executions": Out(stream.Signature(execution_layout(config))),
                "drained": Out(1),
                "finished": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, event = self._config, self.events.payload
        m.submodules.loops = loops = self._loops
        top, entry = loops.top, loops.entry

        swept = Signal(range(config.contexts))
        m.d.comb += loops.context.eq(Mux(event.last, swept, event.context))
        clock = self._keep_time(m)

        here = loops.size.any() & (top.depth == event.depth)
        same = here & (top.key.as_value() == event.key.as_value())
        # Where the map holds a loop, discovery has no say.
        header = event.header & ~(event.key.discovered & here & ~top.key.discovered)
        begins = header & ~same
        over = (top.depth > event.depth) | here & self._leaves(same) | event.last
        displaced = event.fresh | begins & (loops.size == config.loop_depth)
        ends = loops.size.any() & (over | displaced)

        asked = Signal()  # `active` answers for the event's loop
        active = self._track_recursion(m, ends)
        counts = header & event.retired & event.recording
        m.d.comb += [
            entry.key.eq(event.key),
            entry.depth.eq(event.depth),
            entry.extent.eq(top.extent),
            entry.outermost.eq(~active),
            entry.counted.eq(event.recording),
            entry.iterations.eq(Mux(begins, 0, top.iterations) + counts),
            entry.start.eq(clock),
            entry.self_cycles.eq(Mux(begins, 0, top.self_cycles) + event.cycles),
        ]
        with m.If(header & event.key.discovered & (begins | (event.span > top.extent))):
            m.d.comb += entry.extent.eq(event.span)
        with m.Elif(begins):
            m.d.comb += entry.extent.eq(event.rank)

        m.d.sync += asked.eq(0)
        with m.If(~self.events.valid | ~loops.settled):
            pass
        with m.Elif(ends):
            # A handler that starts anew has simply left its loops; a task has lost its context.
            lost = Mux(event.fresh, loops.context < config.tasks, ~over) & ~event.last
            self._end_top(m, clock, cut=lost | (top.depth >= config.call_depth))
        with m.Elif(event.last):
            with m.If(swept != config.contexts - 1):
                m.d.sync += swept.eq(swept + 1)
            with m.Elif(self.finished):
                m.d.sync += swept.eq(0)
                m.d.comb += self.events.ready.eq(1)
            with m.Else():
                m.d.comb += self.drained.eq(1)
        with m.Elif(begins & ~asked):
            m.d.sync += asked.eq(1)
        with m.Else():
            m.d.comb += [self.events.ready.eq(1), loops.push.eq(begins), loops.replace.eq(here)]
        return m

    def _leaves(self, same: Value) -> Value:
        """Whether the event lies outside the top loop, given that they share a frame."""
        event, top = self.events.payload, self._loops.top
        rank = top.extent[: len(event.rank)]
        offset = (event.key.index - top.key.index)[: len(top.key.index)]
        outranked = (rank > event.rank) | (rank == event.rank) & event.header & ~same
        return Mux(
            top.key.discovered,
            event.rank.any() | event.key.discovered & (offset > top.extent),
            event.rank.any() & outranked,
        )

    def _keep_time(self, m: Module) -> Value:
        """The cycles that the current context has run before the event."""
        config = self._config
        m.submodules.clocks = clocks = Memory(
            shape=config.counter_bits, depth=config.contexts, init=[]
        )
        read, write = clocks.read_port(domain="comb"), clocks.write_port()
        m.d.comb += [
            read.addr.eq(self._loops.context),
            write.addr.eq(read.addr),
            write.data.eq(read.data + self.events.payload.cycles),
            write.en.eq(self.events.ready),
        ]
        return read.data

    def _track_recursion(self, m: Module, ends: Value) -> Value:
        """Whether the loop of the last cycle's event is on its context's stack."""
        config, loops = self._config, self._loops
        m.submodules.active = active = Memory(
            shape=1, depth=config.contexts << config.slot_bits, init=[], attrs={"no_rw_check": 1}
        )
        read, write = active.read_port(), active.write_port()
        key = Signal.like(loops.top.key)
        # Addresses would collide with the map's slots.
        tracked = ~(key.discovered & self.control.mapped)
        m.d.comb += [
            key.eq(Mux(ends, loops.top.key, self.events.payload.key)),
            read.addr.eq(Cat(key.index[: config.slot_bits], loops.context)),
            write.addr.eq(read.addr),
            write.data.eq(~ends),
            write.en.eq(tracked & (loops.push | loops.pop & loops.top.outermost)),
        ]
        return read.data & tracked

    def _end_top(self, m: Module, clock: Value, cut: Value) -> None:
        top, execution = self._loops.top, self.executions.payload
        unseen = (clock == top.start) if self._config.window else 0
        m.d.comb += [
            execution.key.eq(top.key),
            execution.counted.eq(top.counted),
            execution.iterations.eq(top.iterations),
            execution.cycles.eq(clock - top.start),
            execution.self_cycles.eq(top.self_cycles),
            execution.cut.eq(cut),
            execution.outermost.eq(top.outermost),
            self.executions.valid.eq(unseen == 0),
            self._loops.pop.eq(self.executions.ready),
        ]
