"""The profile cache: each loop's totals."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...config import Config
from ...packets import counts_layout, key_layout, loop_layout
from .engine import execution_layout


class Table(wiring.Component):
    """Adds an execution to its loop's row in two cycles, or first finds it a row.

    A newcomer evicts the lightest row of its set and inherits that weight, as in the space-saving
    algorithm, so a loop that keeps coming back comes to outweigh older ones. An evicted row that
    `rows` cannot take at once is dropped, with a pulse of `lost`, unless `patient`. `flush` sends
    and clears every row, and must be held until `flushed`.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "executions": In(stream.Signature(execution_layout(config))),
                "patient": In(1),
                "flush": In(1),
                "flushed": Out(1),
                "rows": Out(stream.Signature(loop_layout(config))),
                "lost": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        sets, ways = config.table_sets, config.table_ways
        tag = data.StructLayout({"key": key_layout(config), "used": 1})
        m.submodules.tags = tags = Memory(shape=data.ArrayLayout(tag, ways), depth=sets, init=[])
        m.submodules.counts = counts = Memory(
            shape=counts_layout(config), depth=sets * ways, init=[]
        )
        read_tags, write_tag = tags.read_port(), tags.write_port(granularity=1)
        read, write = counts.read_port(), counts.write_port()

        execution = Signal(execution_layout(config))
        row_set, way, lightest = Signal(range(sets)), Signal(range(ways)), Signal(range(ways))
        next_set, next_way = Signal.like(row_set), Signal.like(way)
        least = Signal(config.counter_bits)
        new_tag, retag, evicting = Signal(tag), Signal(), Signal()
        used = read_tags.data[way].used
        m.d.sync += [row_set.eq(next_set), way.eq(next_way)]
        m.d.comb += [
            next_set.eq(row_set),
            next_way.eq(way),
            read_tags.addr.eq(next_set),
            read.addr.eq(Cat(next_way, row_set)),
            write.addr.eq(Cat(way, row_set)),
            write.data.eq(self._sum(m, read.data, execution, evicting, used)),
            new_tag.key.eq(execution.key),
            write_tag.addr.eq(row_set),
            write_tag.data.eq(new_tag.as_value().replicate(ways)),
            write_tag.en.eq(retag << way),
            self.rows.payload.counts.eq(read.data),
            self.rows.payload.key.eq(read_tags.data[way].key),
            self.rows.payload.evicted.eq(evicting),
        ]

        def accept() -> None:
            m.d.comb += self.executions.ready.eq(1)
            with m.If(self.executions.valid):
                m.d.sync += execution.eq(self.executions.payload)
                m.d.comb += next_set.eq(self.executions.payload.key.index)
                m.next = "match"
            with m.Else():
                m.next = "idle"

        with m.FSM():
            with m.State("idle"):
                accept()
                with m.If(self.flush):
                    m.d.comb += [next_set.eq(0), next_way.eq(0)]
                    m.next = "fetch"
            with m.State("match"):
                m.d.comb += next_way.eq(0)
                m.next = "weigh"
                for number, held in enumerate(read_tags.data):
                    with m.If(held.used & (held.key.as_value() == execution.key.as_value())):
                        m.d.comb += next_way.eq(number)
                        m.next = "add"
            with m.State("add"):
                m.d.comb += write.en.eq(1)
                accept()
            with m.State("weigh"):
                lighter = (way == 0) | (read.data.weight < least)
                with m.If(lighter):
                    m.d.sync += [least.eq(read.data.weight), lightest.eq(way)]
                with m.If(~used | way.all()):
                    m.d.comb += next_way.eq(Mux(~used | lighter, way, lightest))
                    m.next = "evict"
                with m.Else():
                    m.d.comb += next_way.eq(way + 1)
            with m.State("evict"):
                m.d.comb += [evicting.eq(1), self.rows.valid.eq(used), new_tag.used.eq(1)]
                with m.If(~used | self.rows.ready | ~self.patient):
                    m.d.comb += [write.en.eq(1), retag.eq(1), self.lost.eq(used & ~self.rows.ready)]
                    m.next = "idle"
            with m.State("fetch"):
                m.next = "send"
            with m.State("send"):
                m.d.comb += self.rows.valid.eq(used)
                with m.If(~used | self.rows.ready):
                    m.d.comb += [retag.eq(1), Cat(next_way, next_set).eq(Cat(way, row_set) + 1)]
                    m.next = "fetch"
                    with m.If(Cat(way, row_set).all()):
                        m.next = "flushed"
            with m.State("flushed"):
                m.d.comb += self.flushed.eq(1)
                with m.If(~self.flush):
                    m.next = "idle"
        return m

    def _sum(
        self, m: Module, row: data.View, execution: data.View, evicting: Value, used: Value
    ) -> data.View:
        """The row with the execution added; when `evicting`, only its weight carries over."""
        kept, total = Signal.like(row), Signal.like(row)
        with m.If(~evicting):
            m.d.comb += kept.eq(row)
        with m.Elif(used):
            m.d.comb += [kept.weight.eq(row.weight), kept.inherited.eq(row.weight)]
            m.d.comb += kept.successor.eq(1)
        m.d.comb += [
            total.eq(kept),
            total.executions.eq(kept.executions + execution.counted),
            total.iterations.eq(kept.iterations + execution.iterations),
            total.weight.eq(kept.weight + execution.cycles),
            total.self_cycles.eq(kept.self_cycles + execution.self_cycles),
            total.cut.eq(kept.cut | execution.cut),
            total.clipped.eq(kept.clipped | execution.clipped),
        ]
        return total
