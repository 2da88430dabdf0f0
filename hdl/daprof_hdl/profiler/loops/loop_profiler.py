"""DAProf as an instrument: events, active loops, the table, and its rows on the link."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out, connect, flipped

from ...config import Config
from ...packets import PacketKind, row_words, word_layout
from ..fifo import Fifo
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
        m.submodules.queue = queue = Fifo(event_layout(config), _EVENT_QUEUE)
        m.submodules.engine = engine = Engine(config)
        m.submodules.table = table = Table(config)
        m.submodules.serializer = serializer = Serializer(word_layout(config), PacketKind.LOOP)
        row = 1 + len(row_words(config))
        m.submodules.spill = spill = Fifo(table.words.payload.shape(), config.spill_depth * row)

        connect(m, events.events, queue.head)
        connect(m, queue.tail, engine.events)
        connect(m, engine.executions, table.executions)
        connect(m, table.words, spill.head)
        connect(m, spill.tail, serializer.parts)
        connect(m, serializer.octets, flipped(self.octets))

        closing = Signal()  # the last step has gone in, and waits for the table to come out
        finished = table.flushed & spill.empty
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
            table.room.eq(spill.level <= (config.spill_depth - 1) * row),
            table.flush.eq(engine.drained),
            table.patient.eq(self.control.lossless | closing),
            self.lost_row.eq(table.lost),
            steps.ready.eq(
                ~self.control.loops | closing & finished | events.steps.ready & ~steps.step.last
            ),
        ]
        return m
