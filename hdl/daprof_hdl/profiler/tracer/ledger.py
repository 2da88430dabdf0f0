"""The tracer's counters."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ... import trace
from ...config import Config
from ...steps import step_layout
from .stages import message_layout, parts_layout


class Ledger(wiring.Component):
    """Counts what a recording and its open packet hold. `checksum` lags by three cycles."""

    def __init__(self, config: Config, periods: trace.Periods) -> None:
        self._config = config
        self._periods = periods
        super().__init__(
            {
                "step": In(step_layout(config)),
                "decides": In(1),
                "recorded": In(1),  # the step ends, in a packet or dropped
                "traced": In(1),  # it ends in a packet
                "parts": In(parts_layout()),
                "sent": In(1),  # a message with these parts
                "opens": In(1),
                "notes": In(1),
                "finished": In(1),
                "instructions": Out(trace.COUNT_BITS),
                "cycles": Out(trace.COUNT_BITS),
                "run": Out(message_layout(config)["run"].shape),
                "distance": Out(message_layout(config)["distance"].shape),
                "checksum": Out(trace.CHECKSUM_BITS),
                "full": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step, parts, periods = self.step, self.parts, self._periods
        with m.If(self.finished):
            m.d.sync += [self.instructions.eq(0), self.cycles.eq(0)]
        with m.Elif(self.recorded):
            m.d.sync += self.instructions.eq(self.instructions + step.retired)
            m.d.sync += self.cycles.eq(self.cycles + step.cycles)

        restarts = self.opens | self.notes
        with m.If(restarts | self.traced & parts.run):
            m.d.sync += self.run.eq(0)
        with m.Elif(self.traced & self.decides):
            m.d.sync += self.run.eq(self.run + Mux(self.run == trace.ESCAPE_RUN - 1, 2, 1))
        with m.If(restarts | self.traced & parts.causes):
            m.d.sync += self.distance.eq(0)
        with m.Elif(self.traced):
            m.d.sync += self.distance.eq(self.distance + 1)

        # Both count down, so that their signs tell when the packet is full.
        steps = Signal(range(-1, periods.packet_steps))
        weight = Signal(range(-trace.HEAVY * (self._config.call_depth + 3), periods.packet_weight))
        m.d.comb += self.full.eq(steps[-1] | weight[-1])
        with m.If(self.traced):
            m.d.sync += steps.eq(steps - 1)
        with m.If(self.sent):
            heavy = parts.word | parts.correction | parts.operation | parts.causes
            m.d.sync += weight.eq(weight - Mux(heavy, trace.HEAVY, 1))

        addend, carry = Signal.like(self.checksum), Signal()
        total = self.checksum + addend + carry
        m.d.sync += [addend.eq(0), self.checksum.eq(total), carry.eq(total[len(addend)])]
        with m.If(self.traced & step.retired & ~step.foreign):
            m.d.sync += addend.eq(step.word)

        with m.If(self.opens):
            m.d.sync += [steps.eq(periods.packet_steps - 1), weight.eq(periods.packet_weight - 1)]
            m.d.sync += self.checksum.eq(0)
        return m
