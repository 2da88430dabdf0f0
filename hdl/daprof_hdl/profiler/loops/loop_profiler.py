"""DAProf as an instrument: events, active loops, the table, and its rows on the link."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import Out, connect, flipped

from ...config import Config
from ...packets import PacketKind, loop_layout
from ..instrument import instrument_ports
from ..serializer import Serializer
from .engine import Engine
from .events import Events, event_layout
from .table import Table

_EVENT_QUEUE = 4


class LoopProfiler(wiring.Component):
    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__({**instrument_ports(config), "lost_row": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, steps = self._config, self.steps
        m.submodules.events = events = Events(config)
        m.submodules.queue = queue = SyncFIFO(width=event_layout(config).size, depth=_EVENT_QUEUE)
        m.submodules.engine = engine = Engine(config)
        m.submodules.table = table = Table(config)
        m.submodules.spill = spill = SyncFIFO(
            width=loop_layout(config).size, depth=config.spill_depth
        )
        m.submodules.serializer = serializer = Serializer(loop_layout(config), PacketKind.LOOP)

        connect(m, events.events, queue.w_stream)
        connect(m, queue.r_stream, engine.events)
        connect(m, engine.executions, table.executions)
        connect(m, table.rows, spill.w_stream)
        connect(m, spill.r_stream, serializer.record)
        connect(m, serializer.octets, flipped(self.octets))

        closing = Signal()  # the last step has gone in, and waits for the table to come out
        finished = table.flushed & ~spill.r_rdy
        with m.If(events.steps.valid & events.steps.ready & steps.step.last):
            m.d.sync += closing.eq(1)
        with m.Elif(finished):
            m.d.sync += closing.eq(0)
        m.d.comb += [
            events.steps.step.eq(steps.step),
            events.steps.place.eq(steps.place),
            events.steps.valid.eq(steps.valid & self.control.loops & ~closing),
            events.control.eq(self.control),
            engine.control.eq(self.control),
            engine.finished.eq(finished),
            table.flush.eq(engine.drained),
            table.patient.eq(self.control.lossless | closing),
            self.lost_row.eq(table.lost),
            steps.ready.eq(
                ~self.control.loops | closing & finished | events.steps.ready & ~steps.step.last
            ),
        ]
        return m
