"""Finds the unit that describes an address, and leaves out the code that the linker discarded."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from daprof.program.cursor import Cursor
from daprof.program.dwarf import forms
from daprof.program.dwarf.line_table import LineTable, Sequence
from daprof.program.dwarf.scopes import Scope, read_functions
from daprof.program.dwarf.sections import DAMAGE, Sections, intact
from daprof.program.dwarf.unit import NAME, Range, Unit

if TYPE_CHECKING:
    from daprof.program.elf import Program

ORIGINS = (0x31, 0x47)  # abstract_origin, specification
LINKAGE_NAMES = (0x6E, 0x2007)


class Source:
    """What has been read of one unit."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.ranges: list[Range] = []
        with suppress(*DAMAGE):
            self.ranges = unit.ranges(unit.root)
        self.ranges = self.ranges or [(s.start, s.end) for s in self.sequences]

    @cached_property
    def table(self) -> LineTable | None:
        with suppress(*DAMAGE):
            return LineTable(self.unit)
        return None

    @cached_property
    def sequences(self) -> list[Sequence]:
        return list(intact(self.table.sequences())) if self.table else []

    @cached_property
    def functions(self) -> list[Scope]:
        return read_functions(self.unit)

    @cached_property
    def _spans(self) -> list[tuple[int, int, int]]:
        spans = ((*span, i) for i, scope in enumerate(self.functions) for span in scope.ranges)
        return sorted(span for span in spans if span[0])

    def function_at(self, address: int) -> Scope | None:
        """Never one that starts at 0."""
        before = bisect_right(self._spans, address, key=lambda span: span[0])
        if before and address < self._spans[before - 1][1]:
            return self.functions[self._spans[before - 1][2]]
        return None


class Index:
    """A linker leaves the debug information of what it discards, moved to address 0. So whatever
    starts at 0 counts only if the symbols bear it out."""

    def __init__(self, program: "Program") -> None:
        self._program = program
        self.sources = [Source(unit) for unit in intact(self._units(Sections(program)))]
        spans = ((*span, i) for i, source in enumerate(self.sources) for span in source.ranges)
        # Of units that claim the same code, as with C++ templates, the first was kept.
        kept = {low: i for low, _, i in reversed(list(spans)) if low}
        self._starts, self._owners = np.array([(0, -1), *sorted(kept.items())], np.int64).T
        self._lowest = min(kept, default=1 << 32)

    @staticmethod
    def _units(sections: Sections) -> Iterator[Unit]:
        cursor = Cursor(sections["info"])
        while (start := cursor.position) < len(cursor.data):
            cursor.position, _ = cursor.length()
            with suppress(*DAMAGE):
                yield Unit(sections, start)

    def owners(self, addresses: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each address, the last of `sources` that starts before it, or -1. A unit's lines may
        reach past the ranges that it declares."""
        owners = self._owners[np.searchsorted(self._starts, addresses, "right") - 1]
        if (addresses < self._lowest).any() and self.at_zero:
            owner, end, _ = self.at_zero
            owners[addresses < end] = owner
        return owners

    @cached_property
    def at_zero(self) -> tuple[int, int, Scope | None] | None:
        """The source of the code that is really at 0, where that code ends, and its function."""
        low, high = self._program.code_ranges[0]
        if low:
            return None
        symbols = self._program.symbol_table.symbols
        names = {s.name.split(".")[0] for s in symbols if s.address == 0 and s.in_code}
        found: list[tuple[bool, int, int, Scope | None]] = []
        for index, source in enumerate(self.sources):
            limit = min(high, self._lowest)
            ends = sorted(end for start, end in source.ranges if not start and end <= limit)
            functions = [f for f in source.functions if f.holds(0)] if ends else []
            for function in functions:
                if names.intersection(self.names(function)):
                    fitting = [end for end in ends if not function.holds(end)]
                    found += [(True, end, index, function) for end in fitting[:1]]
            if ends and not functions:  # assembly, whose labels are not functions
                found.append((False, ends[-1], index, None))
        if not found:
            return None
        _, end, index, first = max(found, key=lambda candidate: candidate[:2])
        return index, end, first

    def function_at(self, owner: int, address: int) -> Scope | None:
        function = self.sources[owner].function_at(address)
        if not function and address < self._lowest and self.at_zero:
            return self.at_zero[2]
        return function

    def sequences(self, owner: int) -> list[Sequence]:
        sequences = self.sources[owner].sequences
        kept = [sequence for sequence in sequences if sequence.start]
        if len(kept) < len(sequences) and self.at_zero and self.at_zero[0] == owner:
            _, end, function = self.at_zero
            candidates = [s for s in sequences if not s.start and s.end == end]
            # Functions and their sequences come in the same order.
            twins = [f for f in self.sources[owner].functions if (0, end) in f.ranges]
            position = next((i for i, twin in enumerate(twins) if twin is function), 0)
            kept += candidates[position : position + 1] or candidates[:1]
        return sorted(kept, key=lambda sequence: sequence.start)

    def names(self, scope: Scope) -> list[str]:
        """A function's linkage name, if it has one, and then its plain name."""
        unit, entry = scope.unit, scope.entry
        linked: list[str] = []
        plain: list[str] = []
        with suppress(*DAMAGE):
            for _ in range(8):
                linked += [unit.string(entry[name]) for name in LINKAGE_NAMES if name in entry]
                plain += [unit.string(entry[NAME])] if NAME in entry else []
                origin = next((entry[name] for name in ORIGINS if name in entry), None)
                if origin is None:
                    break
                offset = origin.number + unit.start * (origin.form in forms.REFERENCES)
                holder = bisect_right(self.sources, offset, key=lambda source: source.unit.start)
                unit = self.sources[holder - 1].unit
                entry = unit.entry_at(offset)
        return linked[:1] + plain[:1]
