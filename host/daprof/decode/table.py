"""Adds up the rows that DAProf sent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from daprof_hdl.config import Config
from daprof_hdl.packets import loop_layout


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
        self._read = field_reader(loop_layout(config))
        self.tallies: dict[Key, Tally] = {}

    def add(self, payload: bytes) -> None:
        row = self._read(payload)
        tally = self.tallies.setdefault(Key(row["index"], bool(row["discovered"])), Tally())
        tally.executions += row["executions"]
        tally.iterations += row["iterations"]
        tally.cycles += row["weight"] - row["inherited"]
        tally.self_cycles += row["self_cycles"]
        tally.cut |= bool(row["cut"])
        tally.clipped |= bool(row["clipped"])
        tally.settled &= not (row["successor"] or row["evicted"])
        if not row["evicted"]:
            tally.weight = row["weight"]


def field_reader(layout: Any) -> Callable[[bytes], dict[str, int]]:
    """Reads the innermost fields of a struct layout from a payload, each by its own name."""

    def leaves(layout: Any, base: int) -> list[tuple[str, int, int]]:
        found = []
        for name, field in layout:
            if hasattr(field.shape, "members"):
                found += leaves(field.shape, base + field.offset)
            else:
                found.append((name, base + field.offset, (1 << field.width) - 1))
        return found

    fields = leaves(layout, 0)

    def read(payload: bytes) -> dict[str, int]:
        bits = int.from_bytes(payload, "little")
        return {name: bits >> offset & mask for name, offset, mask in fields}

    return read
