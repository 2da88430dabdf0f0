"""Works out a register's value from the straight-line code before an instruction."""

from collections.abc import Callable, Iterator
from itertools import islice

from daprof.program.isa import Operation, Table

WINDOW = 12  # instructions looked at
MASK = 0xFFFF_FFFF


class Trail:
    """An instruction and those that always run just before it, latest first. Positions count
    back from 0, the instruction itself. `load` gives a constant in memory, or None."""

    def __init__(
        self, operations: Iterator[Operation], load: Callable[[int, int], int | None]
    ) -> None:
        self._rest = islice(operations, WINDOW)
        self._load = load
        self.operations = [next(self._rest)]

    def writer(self, at: int, register: int) -> int | None:
        """The last instruction before `at` that writes the register, unless it may not run."""
        for position in range(at + 1, WINDOW + 1):
            if position == len(self.operations):
                self.operations.extend(islice(self._rest, 1))
                if position == len(self.operations):
                    break
            if self.operations[position].writes >> register & 1:
                return None if self.operations[position].conditional else position
        return None

    def constant(self, at: int | None = 0) -> int | None:
        """The instruction's result, if it is always the same."""
        if at is None or self.operations[at].result is None:
            return None
        total, variables = self.split(at)
        if variables:
            return None
        width = self.operations[at].width
        return self._load(total & MASK, width) if width else total & MASK | self.operations[at].sets

    def split(self, at: int) -> tuple[int, list[tuple[int, int]]]:
        """The constant part of the instruction's sum, and its other terms."""
        total, variables = self.operations[at].offset, []
        for register, scale in self.operations[at].terms:
            value = self.constant(self.writer(at, register))
            if value is None:
                variables.append((register, scale))
            else:
                total += value * scale
        return total, variables

    def table(self, at: int | None = 0) -> Table | None:
        """The table, if the instruction's result comes from an entry of one."""
        if at is None or self.operations[at].result is None:
            return None
        if width := self.operations[at].width:
            address = self._base(at)
            return None if address is None else Table(address & MASK, width)
        total, variables = self.split(at)
        if len(variables) != 1:
            return None
        register, scale = variables[0]
        table = self.table(self.writer(at, register))
        return table and table._replace(scale=table.scale * scale, bias=table.bias * scale + total)

    def _base(self, at: int) -> int | None:
        """The fixed address to which the instruction adds an index."""
        operation = self.operations[at]
        total, variables = self.split(at)
        if not variables:
            return None
        if operation.pc_relative or len(variables) < len(operation.terms):
            return total
        for register, scale in variables:
            writer = self.writer(at, register)
            if scale == 1 and writer and not self.operations[writer].width:
                base = self._base(writer)
                if base is not None:
                    return total + base
        return None


def table_targets(
    table: Table, read: Callable[[int, int], bytes], is_data: Callable[[int], bool]
) -> Iterator[int]:
    """The addresses in a table, up to where its first case, other code or the segment begins."""
    address, end = table.address, MASK
    while address + table.width <= end and is_data(address):
        data = read(address, table.width)
        if len(data) < table.width:
            return
        entry = int.from_bytes(data, "little", signed=table.signed)
        target = table.bias + table.scale * entry & MASK & ~1
        yield target
        address += table.width
        if target >= address:
            end = min(end, target)
