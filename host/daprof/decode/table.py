"""Adds up the rows that DAProf sent."""

from dataclasses import dataclass
from typing import NamedTuple

from daprof.decode.fields import field_reader
from daprof_hdl.config import Config
from daprof_hdl.packets import key_layout, row_words, size_in_bytes, word_layout


class Key(NamedTuple):
    index_bits: int  # a slot of the map, or the low bits of an address, halved
    discovered: bool


@dataclass
class Tally:
    """The sum of all rows of one loop that reached the host."""

    executions: int = 0
    iterations: int = 0
    cycles: int = 0
    self_cycles: int = 0
    cut: bool = False
    clipped: bool = False
    settled: bool = True  # it never lost a row, so no part of it can be missing
    weight: int | None = None  # of its row in the table at the end: at least its true cycles


class TableDecoder:
    def __init__(self, config: Config) -> None:
        self._words = ("key", *row_words(config))
        self._size = size_in_bytes(word_layout(config))
        self._word, self._key = field_reader(word_layout(config)), field_reader(key_layout(config))
        self.tallies: dict[Key, Tally] = {}

    def add(self, payload: bytes) -> None:
        count, flag = {"self_cycles": 0}, {}
        for number, name in enumerate(self._words):
            word = self._word(payload[number * self._size : (number + 1) * self._size])
            count[name], flag[name] = word["count"], bool(word["flag"])
        key = self._key(payload)
        tally = self.tallies.setdefault(Key(key["index"], bool(key["discovered"])), Tally())
        tally.executions += count["executions"]
        tally.iterations += count["iterations"]
        tally.cycles += count["weight"] - count["inherited"]
        tally.self_cycles += count["self_cycles"]
        tally.cut |= flag["executions"]
        tally.clipped |= flag["iterations"]
        tally.settled &= not (flag["key"] or flag["inherited"])
        if not flag["key"]:
            tally.weight = count["weight"]
