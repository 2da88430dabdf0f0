"""The queue that lets the instruments fall behind the core for a while."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..config import Config
from ..steps import step_layout
from .fifo import Fifo


class StepQueue(wiring.Component):
    """Once full, it drops steps until it is empty, pulses `lost` for each, and marks the `gap`.

    While `finish` is held, it adds one last step after all others.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "step": In(step_layout(config)),
                "valid": In(1),
                "finish": In(1),
                "steps": Out(stream.Signature(step_layout(config))),
                "lost": Out(1),
                "crowded": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth = self._config.queue_depth
        m.submodules.fifo = fifo = Fifo(self.step.shape(), depth)

        dropping, finished = Signal(), Signal()
        queued = Signal.like(self.step)
        room = fifo.head.ready & (fifo.empty | ~dropping)
        m.d.comb += [
            queued.eq(self.step),
            queued.gap.eq(dropping),
            queued.last.eq(self.finish & ~self.valid),
            fifo.head.payload.eq(queued),
            fifo.head.valid.eq(room & (self.valid | self.finish & ~finished)),
            self.lost.eq(self.valid & ~room),
            self.crowded.eq(fifo.level >= depth - 1),
        ]
        connect(m, fifo.tail, flipped(self.steps))
        m.d.sync += [
            dropping.eq(self.lost | dropping & ~fifo.head.valid),
            finished.eq(self.finish & (finished | fifo.head.valid & queued.last)),
        ]
        return m
