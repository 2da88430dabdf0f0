"""Counts what was recorded and what was lost, for the summary."""

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..packets import summary_layout
from ..steps import step_layout


class Totals(wiring.Component):
    """`count` adds the step; `arm` starts over."""

    def __init__(self, config: Config) -> None:
        self._layout = summary_layout(config)
        super().__init__(
            {
                "step": In(step_layout(config)),
                "count": In(1),
                "lost_step": In(1),
                "lost_row": In(1),
                "arm": In(1),
                **{name: Out(self._layout[name].shape) for name in self.COUNTERS},
            }
        )

    COUNTERS = ("cycles", "instructions", "lost_steps", "lost_rows")

    @property
    def saturated(self) -> Value:
        """Stopping at half the range leaves room for the weight that a row inherits."""
        return self.cycles[-1]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with m.If(self.count):
            m.d.sync += self.cycles.eq(self.cycles + self.step.cycles)
            m.d.sync += self.instructions.eq(self.instructions + self.step.retired)
        for total, event in ((self.lost_steps, self.lost_step), (self.lost_rows, self.lost_row)):
            with m.If(event & ~total.all()):
                m.d.sync += total.eq(total + 1)
        with m.If(self.arm):
            m.d.sync += [getattr(self, name).eq(0) for name in self.COUNTERS]
        return m
