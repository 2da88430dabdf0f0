"""Read memory size and loop traffic by their definitions, with a set for each call and loop."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Scope:
    subject: int
    start: tuple = ()
    known: set = field(default_factory=set)  # touched since the host last wrote them
    touched: set = field(default_factory=set)
    written: set = field(default_factory=set)
    size: int = 0
    moved: list = field(default_factory=lambda: [0, 0])

    def access(self, writes, address, size, cell_bytes):
        cells = cells_of(address, size, cell_bytes)
        self.size += 0 if writes else len(cells - self.known)
        self.moved[writes] += size
        self.known |= cells
        self.touched |= cells
        self.written |= cells if writes else set()


def cells_of(address, size, cell_bytes):
    return {byte % 2**32 // cell_bytes for byte in range(address, address + size)}


def summed_up(calls):
    """From (subject, size, cycles, instructions), the calls and the least, sum and most of each."""
    costs = defaultdict(list)
    for subject, size, *cost in calls:
        costs[subject, size].append(cost)
    return {
        key: (len(rows), *([f(unit) for unit in zip(*rows, strict=True)] for f in (min, sum, max)))
        for key, rows in costs.items()
    }
