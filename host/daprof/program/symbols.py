"""Which function holds an address, and which address a name stands for."""

import difflib
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pydemumble
from numpy.typing import ArrayLike, NDArray

from daprof.errors import DaprofError
from daprof.program.symtab import FUNC, GLOBAL, LOCAL, NOTYPE, Symbol, SymbolTable

STUB_REACH = 32  # bytes
CLONE = re.compile(r"( \(\..*\)|\.(constprop|isra|part|lto_priv|llvm)\..*)$")
PARAMETERS = re.compile(r"(?<!operator)\((?!anonymous namespace\)).*")


@dataclass(frozen=True)
class Function:
    """Code from `start` up to `end`, Thumb bit clear."""

    name: str
    start: int
    end: int


def demangle(name: str) -> str:
    """A C++ or Rust symbol as its source spells it; any other as it is."""
    return (name.startswith(("_Z", "_R")) and pydemumble.demangle(name)) or name


class Symbols:
    """`functions` is sorted by address. `called` holds addresses known to start a function: they
    name code that has no symbol, and tell an assembly routine's label from one inside it. `stubs`
    are the ends of pieces of code that belong to the function before them, beyond its size."""

    def __init__(
        self,
        table: SymbolTable,
        code_ranges: list[tuple[int, int]],
        program_name: str,
        called: Collection[int] = (),
        stubs: Collection[int] = (),
    ) -> None:
        self._table = table
        self._program_name = program_name
        self.functions = _find_functions(table, code_ranges, called)
        _attach(self.functions, stubs)
        self._edges, self._owners = _partition(self.functions)

    def function_at(self, address: int) -> Function | None:
        index = self.index_at(address)
        return self.functions[index] if index >= 0 else None

    def index_at(self, address: int) -> int:
        return self._owners[bisect_right(self._edges, int(address) & ~1)]

    def indices(self, addresses: ArrayLike) -> NDArray[np.int32]:
        """For each address, its function's index in `functions`, or -1."""
        pieces = np.searchsorted(self._edges, np.asarray(addresses, np.int64) & ~1, "right")
        return np.array(self._owners, np.int32)[pieces]

    def describe(self, address: int) -> str:
        function = self.function_at(address)
        return f"{address:#x} in {function.name}" if function else f"{address:#x}"

    def address_of(self, name: str) -> int:
        """The address of a function or variable, Thumb bit clear. A C++ name needs its parameters
        only when it is overloaded, and a compiler's clone answers to its original's name."""
        exact = {s.address for s in self._table.symbols if s.name == name}
        found = sorted(exact or self._spellings.get(name) or self._short_names.get(name, set()))
        if len(found) == 1:
            return found[0]
        if found:
            places = ", ".join(self.describe(address) for address in found[:4])
            more = f" and {len(found) - 4} more" if len(found) > 4 else ""
            raise DaprofError(
                f"{name!r} is ambiguous in {self._program_name}: {places}{more}.\n"
                "Give the full name or the address."
            )
        if not self._table.symbols:
            raise DaprofError(
                f"{self._program_name} is stripped, so it has no {name!r}. "
                "Use the ELF from before stripping, or give an address."
            )
        near = difflib.get_close_matches(name, self._short_names)
        hint = f"Did you mean {' or '.join(near)}?" if near else "It may be inlined or unused."
        raise DaprofError(f"{self._program_name} has no symbol {name!r}. {hint}")

    @cached_property
    def _spellings(self) -> dict[str, set[int]]:
        spellings = defaultdict(set)
        for symbol in self._table.symbols:
            spellings[demangle(symbol.name)].add(symbol.address)
        for function in self.functions:
            spellings[function.name].add(function.start)
        return spellings

    @cached_property
    def _short_names(self) -> dict[str, set[int]]:
        originals: dict[str, set[int]] = defaultdict(set)
        clones: dict[str, set[int]] = defaultdict(set)
        for name, addresses in self._spellings.items():
            original = CLONE.sub("", name)
            (originals if original == name else clones)[PARAMETERS.sub("", original)] |= addresses
        return {**clones, **originals}


def _preference(symbol: Symbol) -> tuple[object, ...]:
    """Orders the aliases of one address, the name that a programmer would call first."""
    underscores = len(symbol.name) - len(symbol.name.lstrip("_"))
    local = symbol.binding == LOCAL
    weak = symbol.binding != GLOBAL
    return symbol.type != FUNC, local, underscores, weak, len(symbol.name), symbol.name


def _find_functions(
    table: SymbolTable, code_ranges: list[tuple[int, int]], called: Collection[int]
) -> list[Function]:
    mapped = [address for address, _ in table.mapping]
    aliases: dict[int, list[Symbol]] = {address: [] for address in called}
    for symbol in table.symbols:
        if symbol.type == NOTYPE and symbol.in_code:
            region = bisect_right(mapped, symbol.value)
            if not region or table.mapping[region - 1][1] != "d":
                aliases.setdefault(symbol.value & ~1, []).append(symbol)
        elif symbol.type == FUNC:
            aliases.setdefault(symbol.address, []).append(symbol)

    functions: list[Function] = []
    starts = sorted(aliases)
    for low, high in code_ranges:
        found: list[tuple[str, int, int]] = []  # name, start, size
        covered = low  # by a symbol with a size
        for start in starts[bisect_right(starts, low - 1) : bisect_right(starts, high - 1)]:
            symbols = aliases[start]
            size = max((symbol.size for symbol in symbols), default=0)
            best = min(symbols, key=_preference, default=None)
            if best is None or best.type != FUNC:
                in_unsized = bool(found) and not found[-1][2]
                public = best is not None and best.binding != LOCAL
                if start < covered or (in_unsized and not (public or size or start in called)):
                    continue  # a label within a function
            found.append((demangle(best.name) if best else f"sub_{start:x}", start, size))
            covered = max(covered, start + size)
        limits = [start for _, start, _ in found[1:]] + [high]
        for (name, start, size), limit in zip(found, limits, strict=False):
            functions.append(Function(name, start, min(start + size, high) if size else limit))
    return functions


def _attach(functions: list[Function], ends: Collection[int]) -> None:
    starts = [function.start for function in functions]
    for end in sorted(ends):
        index = bisect_right(starts, end - 1) - 1
        if index >= 0 and 0 < end - functions[index].end <= STUB_REACH:
            functions[index] = replace(functions[index], end=end)


def _partition(functions: list[Function]) -> tuple[list[int], list[int]]:
    """Cut the address space at `edges`; piece i ends at edge i and belongs to `owners[i]`. Where
    symbols overlap, as libgcc's do, the one that started last holds the code."""
    starts = {function.start: index for index, function in enumerate(functions)}
    edges = sorted(starts.keys() | {function.end for function in functions})
    owners, open_functions = [-1], []
    for edge in edges:
        if edge in starts:
            open_functions.append(starts[edge])
        while open_functions and functions[open_functions[-1]].end <= edge:
            open_functions.pop()
        owners.append(open_functions[-1] if open_functions else -1)
    return edges, owners
