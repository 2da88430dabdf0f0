"""Tells ARM code, Thumb code and data apart where there are no mapping symbols.

It follows the control flow from what is known to be code, and then sweeps the gaps that remain.
"""

from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from daprof.program.arm.decode import Region, decode
from daprof.program.arm.operations import LR, SP, operation
from daprof.program.arm.switches import table_after_call
from daprof.program.isa import Operation, Table
from daprof.program.symtab import FUNC
from daprof.program.values import Trail, table_targets
from daprof_hdl.retire import Kind

if TYPE_CHECKING:
    from daprof.program.elf import Program

JUMP, CALL, COMPUTED_JUMP = Kind.JUMP.value, Kind.CALL.value, Kind.COMPUTED_JUMP.value
CALLS = (CALL, Kind.COMPUTED_CALL.value)
ONWARD = (Kind.NONE.value, Kind.TRAP.value)
INLINE_TABLE = 8  # bytes within which a table follows its jump
REACH = 1 << 18  # bytes from a table to a case


class Row(NamedTuple):
    """As `isa.DECODED`."""

    pc: int
    word: int
    size: int
    kind: int
    conditional: bool
    destination: int
    literal: int
    stops: bool
    padding: bool
    moves_stack: bool


def discover(
    program: "Program", ranges: list[tuple[int, int]], known: list[int]
) -> tuple[list[Region], set[int]]:
    """The code in `ranges`, and where its functions start. `known` are pcs that are branched to."""
    search = _Search(program, ranges)
    symbols = [symbol.value for symbol in program.symbol_table.symbols if symbol.type == FUNC]
    search.follow([program.entry, *symbols, *known])
    for low, high in ranges:
        search.sweep(low, high)
    return search.regions(), search.starts()


class _Search:
    def __init__(self, program: "Program", ranges: list[tuple[int, int]]) -> None:
        self._program = program
        self._rows: dict[int, tuple[int, ...]] = {}  # every reading of every address, by pc
        for thumb in (False, True):
            rows = decode(program.read, [Region(low, high, thumb) for low, high in ranges])
            self._rows.update(zip(rows["pc"].tolist(), rows.tolist(), strict=True))
        self._pointers = set(program.words[1].tolist())
        self._code: dict[int, Row] = {}  # by the address of each halfword
        self._data: set[int] = set()  # halfwords
        self._called: set[int] = set()
        self._starts: set[int] = set()

    def _row(self, pc: int) -> Row | None:
        return Row._make(self._rows[pc]) if pc in self._rows else None

    def _is_free(self, address: int) -> bool:
        return address & ~1 not in self._code and address & ~1 not in self._data

    def follow(self, pcs: list[int]) -> None:
        """Certain targets go first: a call may not return, and a table's length is not given."""
        pending: deque[int | tuple[Table, int]] = deque(pcs)
        while pending:
            item = pending.pop()
            if isinstance(item, tuple):
                pending += self._cases(*item)
                continue
            for row in self._run(item):
                if row.kind == CALL:
                    self._called.add(row.destination)
                if row.destination >= 0:
                    pending.append(row.destination)
                if table := self._table(row):
                    pending.appendleft((table, row.pc & 1))
                elif row.kind in CALLS and not row.conditional:
                    pending.appendleft(row.pc + row.size)
                elif row.kind == COMPUTED_JUMP:
                    pending.append(self._trail(row).constant() or -1)

    def _run(self, pc: int) -> Iterator[Row]:
        """Takes the instructions from `pc` on as code, and gives their transfers."""
        while (row := self._row(pc)) and self._is_free(pc) and self._is_free(pc + row.size - 2):
            self._code[pc & ~1] = self._code[pc + row.size - 2 & ~1] = row
            if row.literal >= 0:
                self._data.update((row.literal, row.literal + 2))
            if row.kind not in ONWARD:
                yield row
            if row.stops or not (row.kind in ONWARD or row.conditional):
                return
            pc += row.size

    def _trail(self, row: Row) -> Trail:
        def backwards(row: Row | None) -> Iterator[Operation]:
            while row:
                yield operation(row.pc, row.word)
                row = self._code.get((row.pc & ~1) - 2)
                if row and row.kind not in ONWARD:
                    return

        return Trail(backwards(row), self._program.constant)

    def _table(self, row: Row) -> Table | None:
        if row.kind == CALL:
            return table_after_call(self._program, row.pc, row.destination)
        table = self._trail(row).table() if row.kind == COMPUTED_JUMP else None
        return table if table and 0 < table.address - row.pc <= INLINE_TABLE else None

    def _cases(self, table: Table, thumb: int) -> list[int]:
        def is_case(target: int) -> bool:
            near = target != table.address and abs(target - table.address) < REACH
            return near and target | thumb in self._rows

        cases = list(takewhile(is_case, table_targets(table, self._program.read, self._is_free)))
        self._data.update(range(table.address, table.address + len(cases) * table.width, 2))
        return [case | thumb for case in cases]

    def sweep(self, low: int, high: int) -> None:
        thumb = False
        for address in range(low + low % 2, high, 2):
            if self._is_free(address) and (row := self._guess(address, thumb)):
                begins = operation(row.pc, row.word)
                saves_link = begins.growth > 0 and begins.reads >> LR & 1
                if saves_link or row.pc in self._pointers:
                    self._starts.add(address)
                self.follow([row.pc])
            if address in self._code:
                thumb = bool(self._code[address].pc & 1)

    def _guess(self, address: int, after_thumb: bool) -> Row | None:
        """The instruction at the start of a gap. Most ARM words have the condition "always"."""
        arm, second, thumb = self._row(address), self._row(address + 4), self._row(address | 1)
        if thumb and not thumb.padding and thumb.pc in self._pointers:
            return thumb
        if arm and not arm.padding and arm.word >> 28 == 14:
            goes_on = second and second.word >> 28 == 14 and arm.kind in ONWARD
            if goes_on or not after_thumb:
                return arm
        if thumb and not thumb.padding and (after_thumb or thumb.word >> 8 == 0xB5):
            return thumb
        return None

    def regions(self) -> list[Region]:
        regions: list[Region] = []
        for address in sorted(self._code.keys() - self._data):
            thumb = bool(self._code[address].pc & 1)
            joins = regions and regions[-1][1:] == (address, thumb)
            regions.append(Region(regions.pop().start if joins else address, address + 2, thumb))
        return regions

    def starts(self) -> set[int]:
        called = {pc & ~1 for pc in self._called if pc in self._rows and self._is_function(pc)}
        return self._starts | called

    def _is_function(self, pc: int) -> bool:
        """False for the target of a far jump, whose code uses a frame that it has not made."""
        for _ in range(256):
            row = self._row(pc)
            if not row:
                break
            does = operation(row.pc, row.word)
            adjusts = does.result == SP and does.terms == ((SP, 1),)
            if growth := -does.offset if adjusts else does.growth:
                return growth > 0
            if row.kind in CALLS and pc & 1 and not row.conditional:
                return False
            if row.kind in ONWARD or row.conditional:
                pc += row.size
            elif row.kind == JUMP:
                pc = row.destination
            else:
                break
        return True
