"""Where in the source an address comes from."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from daprof.program.dwarf.index import Index
from daprof.program.dwarf.scopes import Scope
from daprof.program.symbols import demangle

if TYPE_CHECKING:
    from daprof.program.elf import Program

PLACE = np.dtype([("file", np.int32), ("line", np.int32)])
"""`file` is an index into `Lines.files`, or -1; `line` counts from 1, and is 0 if unknown."""

CALL_FILE, CALL_LINE = 0x58, 0x59


@dataclass(frozen=True)
class Frame:
    """A function, inlined or not, and the place in it."""

    function: str | None
    file: str | None
    line: int | None


class Lines:
    """Addresses may have the Thumb bit. Missing or damaged debug information gives unknowns."""

    def __init__(self, program: "Program") -> None:
        self._program = program
        self.files: list[str] = []  # paths as compiled; grows as units are read
        self._numbers: dict[str | None, int] = {None: -1}
        self._rows: dict[int, tuple[NDArray[np.int64], NDArray[np.void]]] = {}

    @cached_property
    def _index(self) -> Index:
        return Index(self._program)

    def locate(self, addresses: ArrayLike) -> NDArray[np.void]:
        """A PLACE for each address: the innermost, where code is inlined."""
        addresses = np.asarray(addresses, np.int64).reshape(-1) & ~1
        places = np.zeros(len(addresses), PLACE)
        places["file"] = -1
        owners = self._index.owners(addresses)
        order = np.argsort(owners, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            if len(group) and (owner := int(owners[group[0]])) >= 0:
                if owner not in self._rows:
                    self._rows[owner] = self._read_rows(owner)
                starts, rows = self._rows[owner]
                places[group] = rows[np.searchsorted(starts, addresses[group], "right") - 1]
        return places

    def at(self, address: int) -> tuple[str, int] | None:
        """The file and line of one address."""
        file, line = self.locate([address])[0].item()
        return (self.files[file], line) if line else None

    def frames(self, address: int) -> list[Frame]:
        """Innermost first, as `addr2line -f -i -C` prints them. Never empty. The last has the name
        of the symbol that holds the code."""
        address = int(address) & ~1
        file, line = self.locate([address])[0].item()
        path = self.files[file] if file >= 0 else None
        frames, outermost = [], None
        owner = int(self._index.owners(np.array([address]))[0])
        if owner >= 0 and (function := self._index.function_at(owner, address)):
            table, outermost = self._index.sources[owner].table, self._name(function)
            for scope in reversed(function.inlined_at(address)):
                frames.append(Frame(self._name(scope), path, line or None))
                call_file, call_line = scope.entry.get(CALL_FILE), scope.entry.get(CALL_LINE)
                path = table.path(call_file.number) if table and call_file else None
                line = call_line.number if call_line else 0
        symbol = self._program.symbols.function_at(address)
        return [*frames, Frame(symbol.name if symbol else outermost, path, line or None)]

    def source_files(self, addresses: ArrayLike) -> list[str]:
        """The sorted paths of the files that hold these addresses' lines."""
        numbers = set(self.locate(addresses)["file"].tolist()) - {-1}
        return sorted(self.files[number] for number in numbers)

    def _name(self, scope: Scope) -> str | None:
        names = self._index.names(scope)
        return demangle(names[0]) if names else None

    def _number(self, path: str | None) -> int:
        if path is not None and path not in self._numbers:
            self._numbers[path] = len(self.files)
            self.files.append(path)
        return self._numbers[path]

    def _read_rows(self, owner: int) -> tuple[NDArray[np.int64], NDArray[np.void]]:
        """Sorted addresses, and the place that holds from each; of equal addresses, the last."""
        flat, covered = [0, -1, 0], 0
        for sequence in self._index.sequences(owner):
            if sequence.start >= covered and max(map(abs, sequence.rows)) < 1 << 32:
                flat += [*sequence.rows, sequence.end, -1, 0]
                covered = sequence.end
        addresses, files, lines = np.array(flat, np.int64).reshape(-1, 3).T
        table = self._index.sources[owner].table
        used, inverse = np.unique(files, return_inverse=True)
        numbers = [self._number(table.path(file) if table else None) for file in used.tolist()]
        rows = np.zeros(len(addresses), PLACE)
        rows["file"] = np.array(numbers)[inverse]
        rows["line"] = np.where((rows["file"] >= 0) & (lines > 0) & (lines < 1 << 31), lines, 0)
        return np.maximum.accumulate(addresses), rows
