"""How DWARF stores a value."""

from typing import NamedTuple

from daprof.program.cursor import Cursor

ADDR, STRING, SDATA, STRP, REF_ADDR, INDIRECT = 0x01, 0x08, 0x0D, 0x0E, 0x10, 0x16
LINE_STRP, IMPLICIT_CONST, RNGLISTX = 0x1F, 0x21, 0x23
REFERENCES = (0x11, 0x12, 0x13, 0x14, 0x15)  # within the unit
STRING_INDICES = (0x1A, 0x25, 0x26, 0x27, 0x28)
ADDRESS_INDICES = (0x1B, 0x29, 0x2A, 0x2B, 0x2C)

SIZES = {
    form: size
    for size, forms in {
        0: (0x19, IMPLICIT_CONST),
        1: (0x0B, 0x0C, 0x11, 0x25, 0x29),
        2: (0x05, 0x12, 0x26, 0x2A),
        3: (0x27, 0x2B),
        4: (0x06, 0x13, 0x1C, 0x28, 0x2C),
        8: (0x07, 0x14, 0x20, 0x24),
        16: (0x1E,),
    }.items()
    for form in forms
}
OFFSETS = (STRP, REF_ADDR, 0x17, 0x1D, LINE_STRP, 0x1F20, 0x1F21)
ULEBS = frozenset({0x0F, 0x15, 0x1A, 0x1B, 0x22, RNGLISTX, 0x1F01, 0x1F02})
BLOCKS = {0x0A: 1, 0x03: 2, 0x04: 4, 0x09: 0, 0x18: 0}  # the size of the length; 0 for ULEB


class Value(NamedTuple):
    """For a string that is stored in place, `number` is its offset in the section."""

    form: int
    number: int


class Forms:
    def __init__(self, version: int, address_size: int, offset_size: int) -> None:
        self.sizes = SIZES | dict.fromkeys(OFFSETS, offset_size) | {ADDR: address_size}
        if version == 2:
            self.sizes[REF_ADDR] = address_size

    def read(self, cursor: Cursor, form: int) -> Value:
        while form == INDIRECT:
            form = cursor.uleb()
        if form in self.sizes:
            return Value(form, cursor.unsigned(self.sizes[form]))
        if form in ULEBS:
            return Value(form, cursor.uleb())
        if form == SDATA:
            return Value(form, cursor.sleb())
        start = cursor.position
        if form == STRING:
            cursor.position = cursor.data.index(0, start) + 1
        else:
            cursor.skip(cursor.unsigned(BLOCKS[form]) if BLOCKS[form] else cursor.uleb())
        return Value(form, start)
