"""Tells ARM code, Thumb code and data apart where there are no mapping symbols.

It follows the control flow from what is known to be code, and then sweeps the gaps that remain.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from daprof.program.arm.decode import Region, decode
from daprof.program.arm.operations import LR, SP, operation
from daprof.program.arm.switches import table_after_call
from daprof.program.arm.unwinding import personality_routines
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
CALLEE_SAVED = 0x0FF0
GOTO = 0xE1A0_F000  # mov pc, rN
SEARCH = 500  # instructions looked at to tell a function from a label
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
    adds_pc: bool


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
        self._pointers = set(program.words[1].tolist() + personality_routines(program))
        self._code: dict[int, Row] = {}  # by the address of each halfword
        self._data: set[int] = set()  # halfwords
        self._called: set[int] = set()
        self._heads: list[int] = []  # pcs that nothing is known to lead to
        self._branches: list[Row] = []

    def _row(self, pc: int) -> Row | None:
        return Row._make(self._rows[pc]) if pc in self._rows else None

    def _is_free(self, address: int) -> bool:
        return address & ~1 not in self._code and address & ~1 not in self._data

    def _is_code(self, pc: int) -> bool:
        return pc & ~1 in self._code and self._code[pc & ~1].pc == pc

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
                elif row.kind == JUMP and not row.conditional:
                    self._branches.append(row)
                if row.destination >= 0:
                    pending.append(row.destination)
                if table := self._table(row):
                    pending.appendleft((table, row.pc & 1))
                elif row.kind in CALLS and not row.conditional:
                    pending.appendleft(row.pc + row.size)
                    self._heads.append(row.pc + row.size)
                elif row.kind == COMPUTED_JUMP:
                    pending.append(target := self._trail(row).constant() or -1)
                    if row.literal >= 0:  # a vector or a veneer
                        self._called.add(target)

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
                self._heads.append(row.pc)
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
        pcs = {pc for pc in self._called if self._is_function(pc)}
        pcs.update(filter(self._begins_function, self._heads))
        known = sorted(pcs)
        for row in self._branches:  # one that leaves its function is a tail call
            leaves = bisect_right(known, row.pc) != bisect_right(known, row.destination)
            if leaves and row.destination not in pcs and self._is_function(row.destination):
                pcs.add(row.destination)
        return {pc & ~1 for pc in pcs}

    def _begins_function(self, pc: int) -> bool:
        if not self._is_code(pc):
            return False
        row = self._code[pc & ~1]
        if row.moves_stack and (does := operation(pc, row.word)).growth > 0:
            return bool(does.reads >> LR & 1) or pc in self._pointers
        return pc in self._pointers and self._is_function(pc, CALLEE_SAVED | 1 << SP)

    def _is_function(self, start: int, unset: int = CALLEE_SAVED) -> bool:
        """False for a label, such as the target of a far jump. Its code uses a frame or registers
        that it has not set up, or, in Thumb, which has no tail calls, goes back before it."""
        if not self._is_code(start):
            return False
        seen: set[int] = set()
        pending = [(start, unset)]
        while pending and len(seen) < SEARCH:
            pc, unset = pending.pop()
            if pc in seen or not (row := self._row(pc)):
                continue
            seen.add(pc)
            does = operation(pc, row.word)
            if row.moves_stack and does.growth > 0:
                continue
            if (
                row.moves_stack
                or (does.reads & unset and not does.effects)
                or (row.kind in CALLS and not row.conditional)
                or (row.kind == COMPUTED_JUMP and row.word & ~15 == GOTO)
                or (pc & 1 and pc < start)
            ):
                return False
            if row.kind == JUMP:
                pending.append((row.destination, unset))
            if row.kind in ONWARD or row.conditional:
                pending.append((pc + row.size, unset & ~does.writes))
        return True
