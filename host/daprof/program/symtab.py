"""The entries of an ELF symbol table."""

import struct
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS

ENTRY = struct.Struct("<IIIBBH")  # Elf32_Sym; pyelftools takes 50 times as long over it
NOTYPE, OBJECT, FUNC = 0, 1, 2
LOCAL, GLOBAL, WEAK = 0, 1, 2


class Symbol(NamedTuple):
    name: str
    value: int  # a function's has the Thumb bit
    size: int
    type: int
    binding: int
    hidden: bool
    in_code: bool  # it lies within an executable section

    @property
    def address(self) -> int:
        return self.value & ~1 if self.type == FUNC else self.value


class SymbolTable:
    """The defined symbols. `mapping` holds (address, letter) for each of `$a`, `$t`, `$d` and
    their kin, in order; `symbols` holds the others, without the assembler's `.L` labels."""

    def __init__(self, entries: bytes, names: bytes, sections: list[Any]) -> None:
        code = {
            index: range(s.sh_addr, s.sh_addr + s.sh_size)
            for index, s in enumerate(sections)
            if s.sh_flags & SH_FLAGS.SHF_EXECINSTR
        }
        self.symbols: list[Symbol] = []
        self.mapping: list[tuple[int, str]] = []
        whole = entries[: len(entries) - len(entries) % ENTRY.size]
        for offset, value, size, info, other, section in ENTRY.iter_unpack(whole):
            name = names[offset : names.find(0, offset)].decode(errors="replace")
            kind = info & 15
            if kind == FUNC and size:  # LLVM names its private functions as labels
                name = name.removeprefix(".L")
            if not name or not section or kind > FUNC or name.startswith(".L"):
                continue
            if name[0] == "$" and name[2:3] in ("", "."):
                if section < len(sections) and sections[section].sh_flags & SH_FLAGS.SHF_ALLOC:
                    self.mapping.append((value, name[1:2]))
            else:
                in_code = value in code.get(section, ())
                symbol = Symbol(name, value, size, kind, info >> 4, bool(other & 3), in_code)
                self.symbols.append(symbol)
        self.mapping.sort(key=lambda entry: entry[0])
