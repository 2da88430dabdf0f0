"""A compilation unit: its entries, and the strings, addresses and ranges that they refer to."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from daprof.program.cursor import Cursor
from daprof.program.dwarf import forms
from daprof.program.dwarf.forms import Forms, Value
from daprof.program.dwarf.sections import Sections

NAME, STMT_LIST, LOW_PC, HIGH_PC, COMP_DIR, RANGES = 0x03, 0x10, 0x11, 0x12, 0x1B, 0x55
STR_OFFSETS_BASE, ADDR_BASE, RNGLISTS_BASE = 0x72, 0x73, 0x74
HEADER_EXTRA = {1: 0, 3: 0, 4: 8}  # bytes, in a full, a partial and a skeleton unit of DWARF 5

Attributes = dict[int, Value]
Range = tuple[int, int]


class Abbreviation(NamedTuple):
    tag: int
    has_children: bool
    attributes: list[tuple[int, int, int]]  # name, form, implicit value


class Unit:
    """`root` holds the attributes of its own entry; the others start at `first_child`."""

    def __init__(self, sections: Sections, start: int) -> None:
        self.sections, self.start = sections, start
        cursor = Cursor(sections["info"], start)
        self.end, self.offset_size = cursor.length()
        self.version = cursor.unsigned(2)
        if self.version >= 5:
            extra, self.address_size = HEADER_EXTRA[cursor.unsigned(1)], cursor.unsigned(1)
            table = cursor.unsigned(self.offset_size)
            cursor.skip(extra)
        else:
            table, self.address_size = cursor.unsigned(self.offset_size), cursor.unsigned(1)
        if not 2 <= self.version <= 5 or self.address_size not in (4, 8):
            raise ValueError("not a unit")
        self.forms = Forms(self.version, self.address_size, self.offset_size)
        self._table = Cursor(sections["abbrev"], table)
        self._abbreviations: dict[int, Abbreviation] = {}
        self.root = self.attributes(cursor, self.abbreviation(cursor.uleb()))
        self.first_child = cursor.position

    def abbreviation(self, code: int) -> Abbreviation:
        """Reads the table only as far as `code`."""
        table = self._table
        while code not in self._abbreviations:
            number = table.uleb()
            if not number:
                table.position = len(table.data)
            entry = Abbreviation(table.uleb(), bool(table.unsigned(1)), [])
            while any(pair := (table.uleb(), table.uleb())):
                implicit = table.sleb() if pair[1] == forms.IMPLICIT_CONST else 0
                entry.attributes.append((*pair, implicit))
            self._abbreviations[number] = entry
        return self._abbreviations[code]

    def attributes(self, cursor: Cursor, abbreviation: Abbreviation) -> Attributes:
        read = self.forms.read
        return {
            name: Value(form, implicit) if form == forms.IMPLICIT_CONST else read(cursor, form)
            for name, form, implicit in abbreviation.attributes
        }

    def entry_at(self, offset: int) -> Attributes:
        cursor = Cursor(self.sections["info"], offset)
        return self.attributes(cursor, self.abbreviation(cursor.uleb()))

    def string(self, value: Value, home: str = "info") -> str:
        """`home` is the section that the value was read from."""
        form, offset = value
        if form in forms.STRING_INDICES:
            form = forms.STRP
            offset = self._indexed("str_offsets", STR_OFFSETS_BASE, offset, self.offset_size)
        section = {forms.STRING: home, forms.STRP: "str", forms.LINE_STRP: "line_str"}[form]
        return Cursor(self.sections[section], offset).string()

    def _indexed(self, section: str, base: int, index: int, size: int) -> int:
        return Cursor(self.sections[section], self.root[base].number + index * size).unsigned(size)

    def _address(self, value: Value) -> int:
        return self._address_at(value.number) if value.form in forms.ADDRESS_INDICES else value[1]

    def _address_at(self, index: int) -> int:
        return self._indexed("addr", ADDR_BASE, index, self.address_size)

    @cached_property
    def _base(self) -> int:
        return self._address(self.root[LOW_PC]) if LOW_PC in self.root else 0

    def ranges(self, entry: Attributes) -> list[Range]:
        """The addresses of an entry's code, Thumb bit clear."""
        found: Iterator[Range] | list[Range] = []
        if RANGES in entry:
            found = (self._range_list if self.version >= 5 else self._range_pairs)(entry[RANGES])
        elif LOW_PC in entry and HIGH_PC in entry:
            low, high = self._address(entry[LOW_PC]) & ~1, entry[HIGH_PC]
            is_address = high.form == forms.ADDR or high.form in forms.ADDRESS_INDICES
            found = [(low, self._address(high) if is_address else low + high.number)]
        return [(low & ~1, high & ~1) for low, high in found if 0 <= low < high < 1 << 32]

    def _range_pairs(self, value: Value) -> Iterator[Range]:
        cursor, base = Cursor(self.sections["ranges"], value.number), self._base
        size = self.address_size
        while any(pair := (cursor.unsigned(size), cursor.unsigned(size))):
            if pair[0] == 256**size - 1:
                base = pair[1]
            else:
                yield base + pair[0], base + pair[1]

    def _range_list(self, value: Value) -> Iterator[Range]:
        form, offset = value
        if form == forms.RNGLISTX:
            offset = self._indexed("rnglists", RNGLISTS_BASE, offset, self.offset_size)
            offset += self.root[RNGLISTS_BASE].number
        cursor, base = Cursor(self.sections["rnglists"], offset), self._base

        def address(kind: int) -> int:
            indexed = kind <= 3
            return (
                self._address_at(cursor.uleb()) if indexed else cursor.unsigned(self.address_size)
            )

        while kind := cursor.unsigned(1):
            match kind:
                case 1 | 5:
                    base = address(kind)
                case 2 | 6:
                    yield address(kind), address(kind)
                case 3 | 7:
                    yield (low := address(kind)), low + cursor.uleb()
                case 4:
                    yield base + cursor.uleb(), base + cursor.uleb()
                case _:
                    raise ValueError("not a range list")
