"""A program's debug sections."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError

from daprof.program.cursor import Cursor

if TYPE_CHECKING:
    from daprof.program.elf import Program

# What reading raises where the bytes are not as the format says.
DAMAGE = (ValueError, LookupError, ArithmeticError, TypeError)
T = TypeVar("T")


def intact(items: Iterator[T]) -> Iterator[T]:
    """The items before the first damage."""
    with suppress(*DAMAGE):
        yield from items


class Sections(dict[str, bytes]):
    """By name without `.debug_`, read on first use. One that is missing or unreadable is empty."""

    def __init__(self, program: "Program") -> None:
        self._program = program
        self._indices: dict[str, int] = {}
        with suppress(*DAMAGE, ELFError, ConstructError):
            names = program.contents(program.sections[program.elf.get_shstrndx()])
            for index, section in enumerate(program.sections):
                if section.sh_type == "SHT_PROGBITS":
                    self._indices[Cursor(names, section.sh_name).string()] = index

    def __missing__(self, name: str) -> bytes:
        self[name] = b""
        with suppress(*DAMAGE, ELFError, ConstructError, zlib.error):
            self[name] = self._program.elf.get_section(self._indices[f".debug_{name}"]).data()
        return self[name]
