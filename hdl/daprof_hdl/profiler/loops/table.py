"""The profile cache: which loop has which row."""

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...config import Config
from ...packets import key_layout, word_layout
from ..one_hot import select
from ..serializer import part_layout
from .engine import execution_layout
from .rows import Edit, Rows

_LANES = 4  # tags compared at a time; more ways take more cycles


class Table(wiring.Component):
    """Adds each execution to its loop's row, or first finds it one.

    A newcomer evicts the lightest row of its set and inherits that weight, as in the space-saving
    algorithm, so a loop that keeps coming back comes to outweigh older ones. `room` tells that
    `words` can take a whole row. An evicted row that finds none is dropped, with a pulse of `lost`,
    unless `patient`. `flush` sends and clears every row, and must be held until `flushed`.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self.rows = Rows(config)
        super().__init__(
            {
                "executions": In(stream.Signature(execution_layout(config))),
                "patient": In(1),
                "flush": In(1),
                "flushed": Out(1),
                "room": In(1),
                "words": Out(stream.Signature(part_layout(word_layout(config)))),
                "lost": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sets, ways = self._config.table_sets, self._config.table_ways
        lanes = min(ways, _LANES)
        tag = data.StructLayout({"key": key_layout(self._config), "used": 1})
        m.submodules.rows = rows = self.rows
        m.submodules.tags = memory = Memory(
            shape=data.ArrayLayout(tag, lanes),
            depth=sets * ways // lanes,
            init=[],
            attrs={"no_rw_check": 1},
        )
        tags, retag = memory.read_port(), memory.write_port(granularity=1)

        execution, held, wanted = Signal.like(rows.execution), Signal(tag), Signal(tag)
        way, next_way = rows.row[: ways.bit_length() - 1], rows.next_row[: ways.bit_length() - 1]
        lane = way[: lanes.bit_length() - 1]
        least, lightest = Signal.like(rows.word.count), Signal(len(way))
        clearing, sending = Signal(), Signal()
        m.d.sync += rows.row.eq(rows.next_row)
        m.d.comb += [
            rows.next_row.eq(rows.row),
            rows.execution.eq(execution),
            tags.addr.eq(rows.next_row[len(lane) :]),
            held.eq(Array(each.as_value() for each in tags.data)[lane]),
            wanted.key.eq(execution.key),
            wanted.used.eq(~clearing),
            retag.addr.eq(rows.row[len(lane) :]),
            retag.data.eq(wanted.as_value().replicate(lanes)),
            self.words.valid.eq(rows.send & sending),
            self.words.payload.part.eq(rows.word),
            self.words.payload.last.eq(rows.last),
        ]

        def accept() -> None:
            m.d.comb += [
                self.executions.ready.eq(1),
                rows.next_row.eq(self.executions.payload.key.index << len(way)),
            ]
            m.d.sync += execution.eq(self.executions.payload)
            m.next = "idle"
            with m.If(self.executions.valid):
                m.next = "match"

        with m.FSM():
            with m.State("idle"):
                accept()
                with m.If(self.flush):
                    m.d.comb += rows.next_row.eq(0)
                    m.d.sync += clearing.eq(1)
                    m.next = "vacate"
            with m.State("match"):
                hits = [each.as_value() == wanted.as_value() for each in tags.data]
                group, hit = way[len(lane) :], Cat(hits).any()
                m.d.comb += next_way.eq(Cat(select(hits, range(lanes))[: len(lane)], group + ~hit))
                with m.If(hit):
                    m.d.comb += rows.edit.eq(Edit.ADD)
                    m.next = "edit"
                with m.Elif(group.all()):
                    m.d.comb += rows.weigh.eq(1)
                    m.next = "weigh"
            with m.State("weigh"):
                lighter = (way == 0) | (rows.word.count < least) | ~held.used
                m.d.comb += [rows.weigh.eq(1), next_way.eq(way + 1)]
                with m.If(lighter):
                    m.d.sync += [least.eq(rows.word.count), lightest.eq(way)]
                with m.If(~held.used | way.all()):
                    m.d.comb += next_way.eq(Mux(lighter, way, lightest))
                    m.next = "vacate"
            with m.State("vacate"):
                key = self.words.payload.part
                m.d.comb += [
                    key.count[: len(held.key.as_value())].eq(held.key),
                    key.flag.eq(~clearing),
                ]
                with m.If(~held.used | self.room | ~self.patient):
                    m.d.sync += sending.eq(held.used & self.room)
                    m.d.comb += [
                        self.words.valid.eq(held.used & self.room),
                        self.lost.eq(held.used & ~self.room),
                        retag.en.eq(1 << lane),
                        rows.edit.eq(Mux(clearing, Edit.CLEAR, Edit.EVICT)),
                    ]
                    m.next = "edit"
            with m.State("edit"):
                with m.If(rows.done & ~clearing):
                    accept()
                with m.Elif(rows.done):
                    m.d.comb += rows.next_row.eq(rows.row + 1)
                    m.next = "vacate"
                    with m.If(rows.row.all()):
                        m.next = "flushed"
            with m.State("flushed"):
                m.d.comb += self.flushed.eq(1)
                with m.If(~self.flush):
                    m.d.sync += clearing.eq(0)
                    m.next = "idle"
        return m
