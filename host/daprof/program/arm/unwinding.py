"""The landing pads of C++ exceptions and cleanups, from the ARM exception-handling tables."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from daprof.program.cursor import Cursor, Truncated

if TYPE_CHECKING:
    from daprof.program.elf import Program

CANNOT_UNWIND, INLINE = 1, 1 << 31
OMITTED, ULEB, WORD = 0xFF, 0x01, 0x03  # encodings of a pointer


def landing_pads(program: "Program") -> list[tuple[int, int, int]]:
    pads: list[tuple[int, int, int]] = []
    for function, table in _tables(program):
        with suppress(Truncated):
            pads += _call_sites(Cursor(*program.locate(table + 4)), function)
    return pads


def personality_routines(program: "Program") -> list[int]:
    return sorted({_relative(table, _word(program, table)) for _, table in _tables(program)})


def _tables(program: "Program") -> Iterator[tuple[int, int]]:
    """The address of each function that has a personality routine of its own, and of its table."""
    for section in program.sections:
        if section.sh_type == "SHT_ARM_EXIDX":
            index = Cursor(program.contents(section))
            for place in range(section.sh_addr, section.sh_addr + section.sh_size - 7, 8):
                function, entry = index.unsigned(4), index.unsigned(4)
                if entry != CANNOT_UNWIND and not entry & INLINE:
                    table = _relative(place + 4, entry)
                    if not _word(program, table) & INLINE:
                        yield _relative(place, function) & ~1, table


def _word(program: "Program", address: int) -> int:
    return int.from_bytes(program.read(address, 4), "little")


def _relative(place: int, word: int) -> int:
    return place + (word & 0x7FFF_FFFF ^ 1 << 30) - (1 << 30)


def _call_sites(table: Cursor, function: int) -> Iterator[tuple[int, int, int]]:
    """Reads what GCC's and LLVM's personality routines do: unwinding opcodes, then their data."""
    table.skip(4 * (table.unsigned(4) >> 24))
    if table.unsigned(1) != OMITTED:  # a base for the pads, which neither compiler gives
        return
    if table.unsigned(1) != OMITTED:
        table.uleb()
    encoding = table.unsigned(1)
    end = table.uleb() + table.position
    while table.position < end and encoding in (ULEB, WORD):
        start, size, pad = (table.unsigned(4) if encoding == WORD else table.uleb() for _ in "123")
        table.uleb()
        if pad:
            yield function + start, function + start + size, function + pad
