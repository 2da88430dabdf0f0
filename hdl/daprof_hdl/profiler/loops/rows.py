"""The table's counts, changed a word in each cycle by one adder."""

from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import enum, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...config import Config
from ...packets import row_words, word_layout
from .engine import execution_layout


class Edit(enum.Enum, shape=2):
    NONE = 0
    ADD = 1  # the execution
    EVICT = 2  # send the row, and start it anew from its weight and the execution
    CLEAR = 3  # send the row, and zero it


class _Move(NamedTuple):
    read: str
    write: str | None = None  # gets the sum of what `keep` and `add` name
    keep: bool = False  # the word that was read
    add: bool = False  # the execution's share of it
    send: bool = False


def _moves(words: tuple[str, ...]) -> dict[Edit, list[_Move]]:
    *counts, inherited, weight = words
    return {
        Edit.ADD: [_Move(word, word, keep=True, add=True) for word in (*counts, weight)],
        Edit.EVICT: [
            *(_Move(word, word, add=True, send=True) for word in counts),
            _Move(inherited, send=True),
            _Move(weight, inherited, keep=True, send=True),
            _Move(weight, weight, keep=True, add=True),
        ],
        Edit.CLEAR: [_Move(word, word, send=True) for word in words],
    }


class Rows(wiring.Component):
    """A pulse of `edit` begins one on `next_row`, which is `row` from then until `done`.

    Between edits, `weigh` makes `word` the weight of `next_row` a cycle later.
    """

    def __init__(self, config: Config) -> None:
        self._words = row_words(config)
        self._rows = rows = config.table_sets * config.table_ways
        super().__init__(
            {
                "edit": In(Edit),
                "weigh": In(1),
                "row": In(range(rows)),
                "next_row": In(range(rows)),
                "execution": In(execution_layout(config)),
                "word": Out(word_layout(config)),
                "send": Out(1),
                "last": Out(1),  # of the words sent
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        words, execution = self._words, self.execution
        reading, writing = Signal(range(len(words))), Signal(range(len(words)))
        keep, adding = Signal(), Signal(len(words))
        total, store = Signal.like(self.word), Signal()
        self._store(m, reading, writing, total, store)

        shares = {
            "executions": (execution.counted, execution.cut),
            "iterations": (execution.iterations, execution.cut & execution.outermost),
            "self_cycles": (execution.self_cycles, 0),
            "weight": (execution.cycles, 1),
        }
        count, flag = 0, 0
        for word, chosen in zip(words, adding, strict=True):
            if word in shares:
                counted = chosen & (execution.outermost if word == "weight" else 1)
                count |= Mux(counted, shares[word][0], 0)
                flag |= chosen & shares[word][1]
        m.d.comb += [
            total.count.eq(Mux(keep, self.word.count, 0) + count),
            total.flag.eq(keep & self.word.flag | flag),
        ]

        with m.FSM():
            with m.State("idle"):
                m.d.comb += reading.eq(Mux(self.weigh, words.index("weight"), 0))
                for edit in _moves(words):
                    with m.If(self.edit == edit):
                        m.next = f"{edit.name} 0"
            for edit, moves in _moves(words).items():
                for number, move in enumerate(moves):
                    with m.State(f"{edit.name} {number}"):
                        m.d.comb += [
                            keep.eq(move.keep),
                            adding.eq(move.add << words.index(move.read)),
                            writing.eq(words.index(move.write or move.read)),
                            store.eq(move.write is not None),
                            self.send.eq(move.send),
                            self.last.eq(move.read == words[-1]),
                        ]
                        if move is moves[-1]:
                            m.d.comb += self.done.eq(1)
                            m.next = "idle"
                        else:
                            m.d.comb += reading.eq(words.index(moves[number + 1].read))
                            m.next = f"{edit.name} {number + 1}"
        return m

    def _store(self, m: Module, reading: Value, writing: Value, total: Value, store: Value) -> None:
        """A fifth word gets a memory of its own: block RAM of an odd depth needs much logic."""
        bank = Signal(len(reading[2:]))
        m.d.sync += bank.eq(reading[2:])
        for number, first in enumerate(range(0, len(self._words), 4)):
            m.submodules[f"words_{number}"] = memory = Memory(
                shape=self.word.shape(),
                depth=self._rows * len(self._words[first : first + 4]),
                init=[],
                attrs={"no_rw_check": 1, "ram_style": "block"},
            )
            read, write = memory.read_port(), memory.write_port()
            m.d.comb += [
                read.addr.eq(Cat(self.next_row, reading)),
                write.addr.eq(Cat(self.row, writing)),
                write.data.eq(total),
                write.en.eq(store & (writing[2:] == number)),
            ]
            with m.If((bank == number) | (number == 0)):
                m.d.comb += self.word.eq(read.data)
