"""A program as its ELF file gives it: what to load, and lazy views of its symbols and code."""

import gc
import io
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile
from numpy.typing import NDArray

from daprof.errors import DaprofError
from daprof.program.arm import abi
from daprof.program.arm.decoder import ArmDecoder
from daprof.program.flow import Flow
from daprof.program.lines import Lines
from daprof.program.listing import Listing
from daprof.program.symbols import Symbols
from daprof.program.symtab import FUNC, SymbolTable

ADDRESS_SPACE = 1 << 32
# What pyelftools raises on bytes that are not as the format says.
DAMAGE = (ELFError, ConstructError, ValueError, OverflowError, LookupError, AssertionError)


@dataclass(frozen=True)
class Segment:
    """Bytes to place at `load_address`. The program sees them at `address`, padded with zeros
    to `size`."""

    load_address: int
    address: int
    data: bytes
    size: int
    executable: bool
    writable: bool


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large graph is millions of small lists, and none of them is garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Program:
    """A statically linked executable. Raises `DaprofError` for one that cannot run."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data = data
        self.name = name
        self._check_identity()
        try:
            self.elf = ELFFile(io.BytesIO(data))
            self._check_type()
            self.entry: int = self.elf["e_entry"]
            self.segments = list(self._read_segments())
            self.sections: list[Any] = self._read_section_headers()
            self.code_ranges = self._find_code()
            abi.check(self)
        except DAMAGE as error:
            raise self._damaged() from error

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path)
        if path.is_dir():
            raise DaprofError(f"{path} is a folder. Name the program's ELF file.")
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            raise DaprofError(f"{path} does not exist. Check the path.") from None
        except OSError as error:
            raise DaprofError(f"Cannot read {path}: {error.strerror}.") from None
        return cls(data, path.name)

    def read(self, address: int, size: int) -> bytes:
        """The file's bytes at a run-time address; fewer than `size` where a segment's data end."""
        data, offset = self.locate(address)
        return data[offset : offset + size]

    def locate(self, address: int) -> tuple[bytes, int]:
        """The data of the segment at a run-time address, and the address's offset in them."""
        for segment in self.segments:
            offset = address - segment.address
            if 0 <= offset < len(segment.data):
                return segment.data, offset
        return b"", 0

    def constant(self, address: int, size: int) -> int | None:
        """The number at an address among the code, which the program is taken not to change."""
        before = bisect_right(self.code_ranges, (address, ADDRESS_SPACE))
        if before and address + size <= self.code_ranges[before - 1][1]:
            return int.from_bytes(self.read(address, size), "little")
        return None

    @cached_property
    def words(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The addresses and the values of all aligned words that are loaded."""
        addresses, values = [], []
        for segment in self.segments:
            data = segment.data[-segment.address % 4 :]
            values.append(np.frombuffer(data, "<u4", len(data) // 4).astype(np.int64))
            addresses.append((segment.address + 3 & ~3) + 4 * np.arange(len(data) // 4))
        return np.concatenate(addresses), np.concatenate(values)

    def contents(self, section: Any) -> bytes:
        """The bytes that a section header describes."""
        return self.data[section.sh_offset : section.sh_offset + section.sh_size]

    @cached_property
    def symbol_table(self) -> SymbolTable:
        for section in self.sections:
            if section.sh_type == "SHT_SYMTAB" and section.sh_link < len(self.sections):
                names = self.contents(self.sections[section.sh_link])
                return SymbolTable(self.contents(section), names, self.sections)
        return SymbolTable(b"", b"", self.sections)

    @property
    def symbols(self) -> Symbols:
        return self._listing.symbols

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self, ArmDecoder(self))

    @cached_property
    def flow(self) -> Flow:
        with _collector_paused():
            return Flow(self._listing)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self)

    def _damaged(self) -> DaprofError:
        return DaprofError(f"{self.name} is cut short or damaged. Build or copy it again.")

    def _check_identity(self) -> None:
        if self.data.startswith(b"!<arch>"):
            raise DaprofError(f"{self.name} is a library, not an ELF program. Link it into one.")
        if not self.data.startswith(b"\x7fELF"):
            raise DaprofError(
                f"{self.name} is not an ELF file. "
                "Give the linker's output, not a .bin or .hex image made from it."
            )

    def _check_type(self) -> None:
        elf = self.elf
        if elf["e_machine"] != abi.MACHINE or elf.elfclass != 32:
            width = "64-bit " if elf.elfclass == 64 else ""
            raise DaprofError(
                f"{self.name} is a {width}program for {elf.get_machine_arch()}, "
                f"not for 32-bit ARM. {abi.REBUILD}"
            )
        if not elf.little_endian:
            raise DaprofError(f"{self.name} is big-endian. Build it with -mlittle-endian.")
        if elf["e_type"] == "ET_REL":
            raise DaprofError(f"{self.name} is an object file. Link it into a program first.")
        if elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
            raise DaprofError(f"{self.name} is not an executable. Give the linker's output.")
        if self._needs_dynamic_linker():
            raise DaprofError(
                f"{self.name} is dynamically linked, and the core runs no operating system. "
                "Link it statically with a bare-metal toolchain such as arm-none-eabi-gcc."
            )

    def _needs_dynamic_linker(self) -> bool:
        elf: Any = self.elf
        return (
            any(elf.iter_segments("PT_INTERP"))
            or any(any(s.iter_tags("DT_NEEDED")) for s in elf.iter_segments("PT_DYNAMIC"))
            or (elf["e_type"] == "ET_DYN" and not elf["e_entry"])
        )

    def _read_segments(self) -> Iterator[Segment]:
        for segment in self.elf.iter_segments("PT_LOAD"):
            header = segment.header
            data = self.data[header.p_offset : header.p_offset + header.p_filesz]
            end = max(header.p_vaddr + header.p_memsz, header.p_paddr + header.p_filesz)
            if not len(data) == header.p_filesz <= header.p_memsz or end > ADDRESS_SPACE:
                raise self._damaged()
            if header.p_memsz:
                yield Segment(
                    load_address=header.p_paddr,
                    address=header.p_vaddr,
                    data=data,
                    size=header.p_memsz,
                    executable=bool(header.p_flags & P_FLAGS.PF_X),
                    writable=bool(header.p_flags & P_FLAGS.PF_W),
                )

    def _read_section_headers(self) -> list[Any]:
        layout, start = self.elf.structs.Elf_Shdr, self.elf["e_shoff"]
        size, headers = layout.sizeof(), []
        for index in range(self.elf.num_sections()):
            offset = start + index * self.elf["e_shentsize"]
            header = layout.parse(self.data[offset : offset + size])
            stored = header.sh_type not in ("SHT_NOBITS", "SHT_NULL")
            if stored and header.sh_offset + header.sh_size > len(self.data):
                raise self._damaged()
            headers.append(header)
        return headers

    def _functions_among_data(self) -> list[tuple[int, int]]:
        """Such as those that start-up code copies to RAM with `.data`."""
        symbols = self.symbol_table.symbols
        return [(s.address, s.size) for s in symbols if s.type == FUNC and not s.in_code]

    def _find_code(self) -> list[tuple[int, int]]:
        code = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR
        spans = [
            (s.sh_addr, s.sh_size)
            for s in self.sections
            if s.sh_flags & code == code and s.sh_type != "SHT_NOBITS"
        ] or [(s.address, len(s.data)) for s in self.segments if s.executable]
        spans += self._functions_among_data()
        ranges: list[tuple[int, int]] = []
        for start, size in sorted(spans):
            end = start + len(self.read(start, size))
            start = max(start, ranges[-1][1]) if ranges else start  # of overlays, the first
            if start < end:
                ranges.append((start, end))
        if not ranges:
            raise DaprofError(
                f"{self.name} holds no code. Give the linked program, not its separate debug "
                "file, and check that the linker keeps its entry point."
            )
        return ranges
