"""A unit's line program."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from daprof.program.cursor import Cursor
from daprof.program.dwarf.forms import Forms
from daprof.program.dwarf.unit import COMP_DIR, STMT_LIST, Unit

PATH, DIRECTORY = 1, 2  # what a column of the header's tables holds
COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC, FIXED_ADVANCE_PC = 1, 2, 3, 4, 8, 9
END_SEQUENCE, SET_ADDRESS = 1, 2
ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
HERE = re.compile(r"(?<![^/])\./+")


class Sequence(NamedTuple):
    """Rows for the code from `start` to `end`: address, file and line, one after another."""

    start: int
    end: int
    rows: list[int]


def _join(folder: str, name: str) -> str:
    """`..` stays, since a folder may be a link."""
    path = name if ABSOLUTE.match(name) or not folder else f"{folder.rstrip('/')}/{name}"
    return HERE.sub("", path)


class LineTable:
    """Reads the header at once, and the rows on demand."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._cursor = cursor = Cursor(unit.sections["line"], unit.root[STMT_LIST].number)
        self._end, offset_size = cursor.length()
        version = cursor.unsigned(2)
        cursor.skip(2 * (version >= 5))
        self._start = cursor.unsigned(offset_size) + cursor.position
        self._step = cursor.unsigned(1)
        cursor.skip(1 + (version >= 4))
        line_base, line_range = (cursor.unsigned(1) ^ 128) - 128, cursor.unsigned(1)
        self._operands = [0, *(cursor.unsigned(1) for _ in range(cursor.unsigned(1) - 1))]
        moves = (divmod(opcode - len(self._operands), line_range) for opcode in range(256))
        self._moves = [(steps * self._step, line_base + lines) for steps, lines in moves]

        home = unit.string(unit.root[COMP_DIR]) if COMP_DIR in unit.root else ""
        if version >= 5:
            forms = Forms(version, unit.address_size, offset_size)
            folders = [name for name, _ in self._entries(forms)]
            files = dict(enumerate(self._entries(forms)))
        else:
            folders = ["", *iter(cursor.string, "")]
            files = dict(enumerate(self._old_files(), 1))
        if folders[:1] == [home]:
            folders[0] = ""
        self._files, self._folders, self._home = files, folders, home

    def path(self, number: int) -> str | None:
        if number not in self._files:
            return None
        name, folder = self._files[number]
        inner = self._folders[folder] if folder < len(self._folders) else ""
        return _join(self._home, _join(inner, name))

    def _entries(self, forms: Forms) -> list[tuple[str, int]]:
        cursor, entries = self._cursor, []
        columns = [(cursor.uleb(), cursor.uleb()) for _ in range(cursor.unsigned(1))]
        for _ in range(cursor.uleb()):
            row = {content: forms.read(cursor, form) for content, form in columns}
            folder = row[DIRECTORY].number if DIRECTORY in row else 0
            entries.append((self._unit.string(row[PATH], "line"), folder))
        return entries

    def _old_files(self) -> Iterator[tuple[str, int]]:
        for name in iter(self._cursor.string, ""):
            folder, _time, _size = (self._cursor.uleb() for _ in range(3))
            yield name, folder

    def sequences(self) -> Iterator[Sequence]:
        cursor = Cursor(self._cursor.data)
        data, position, end = cursor.data, self._start, self._end
        moves, operands, special = self._moves, self._operands, len(self._operands)
        address, file, line = 0, 1, 1
        rows: list[int] = []
        while position < end:
            opcode = data[position]
            position += 1
            if opcode >= special:
                forward, down = moves[opcode]
                address += forward
                line += down
                rows += address, file, line
                continue
            if opcode == COPY:
                rows += address, file, line
                continue
            if opcode > SET_FILE and opcode != FIXED_ADVANCE_PC:
                address += moves[255][0] if opcode == CONST_ADD_PC else 0
                for _ in range(operands[opcode]):
                    while data[position] > 127:
                        position += 1
                    position += 1
                continue

            cursor.position = position
            if opcode == ADVANCE_LINE:
                line += cursor.sleb()
            elif opcode == SET_FILE:
                file = cursor.uleb()
            elif opcode == ADVANCE_PC:
                address += cursor.uleb() * self._step
            elif opcode == FIXED_ADVANCE_PC:
                address += cursor.unsigned(2)
            else:
                size = cursor.uleb()
                after, extended = cursor.position + size, cursor.unsigned(1)
                if extended == SET_ADDRESS:
                    address = cursor.unsigned(self._unit.address_size) & ~1
                elif extended == END_SEQUENCE:
                    if rows and rows[0] < address < 1 << 32:
                        yield Sequence(rows[0], address, rows)
                    address, file, line, rows = 0, 1, 1, []
                cursor.position = after
            position = cursor.position
