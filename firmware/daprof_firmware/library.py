"""The C library, compiled one file at a time as programs come to need it.

runtime/symbols.txt says which file of picolibc or of our runtime defines each symbol. A program
uses a few dozen of several hundred, so its first build takes seconds.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from daprof_firmware.toolchain import PICOLIBC, RUNTIME, Target, compile_object, folder_for
from daprof_hdl.cache import build_once

INDEX = RUNTIME / "symbols.txt"
# The entry point, and what the compiler's support routines call.
ROOTS = {"_start", "memcpy", "memmove", "memset"}
FLAGS = ["-O2", "-w", "-fno-builtin", "-D_LIBC", f"-I{RUNTIME}", f"-I{PICOLIBC}/libm/common"]

Symbols = tuple[set[str], set[str]]  # defined, needed


def objects_for(target: Target, program: Iterable[Path]) -> list[Path]:
    """The library's objects that the objects of `program` need, as an archive would give them."""
    defined, needed = set[str](), set(ROOTS)
    found = [symbols_of(path) for path in program]
    objects: dict[str, Path] = {}
    with ThreadPoolExecutor() as pool:
        while True:
            defined = defined.union(*(symbols[0] for symbols in found))
            needed = needed.union(*(symbols[1] for symbols in found))
            wanted = {_index()[name] for name in needed - defined if name in _index()}
            files = sorted(wanted - objects.keys())
            if not files:
                return list(objects.values())
            members = list(pool.map(partial(member, target), files))
            objects.update(zip(files, (path for path, _ in members), strict=True))
            found = [symbols for _, symbols in members]


def member(target: Target, file: str) -> tuple[Path, Symbols]:
    """The object for a file named as in the index."""
    file = file.replace("MACHINE", target.machine)
    source = (RUNTIME.parent if file.startswith("runtime/") else PICOLIBC) / file

    def build(folder: Path) -> None:
        flags = [*FLAGS, f"-I{RUNTIME / target.machine}", f"-I{PICOLIBC}/libc/locale"]
        compile_object(target, source, folder / "member.o", flags)
        lines = (" ".join(names) for names in symbols_of(folder / "member.o"))
        (folder / "symbols").write_text("\n".join(lines))

    folder = build_once(folder_for("libc", target) / file.replace("/", "-"), build)
    defined, needed = (set(line.split()) for line in (folder / "symbols").read_text().split("\n"))
    return folder / "member.o", (defined, needed)


def symbols_of(path: Path) -> Symbols:
    defined, needed = set(), set()
    with path.open("rb") as file:
        for table in ELFFile(file).iter_sections("SHT_SYMTAB"):
            assert isinstance(table, SymbolTableSection)
            for number in range(table["sh_info"], table.num_symbols()):  # those that are not local
                symbol = table.get_symbol(number)
                if symbol["st_shndx"] != "SHN_UNDEF":
                    defined.add(symbol.name)
                elif symbol["st_info"]["bind"] != "STB_WEAK":
                    needed.add(symbol.name)
    return defined, needed


@cache
def _index() -> dict[str, str]:
    rows = (line.split() for line in INDEX.read_text().splitlines() if not line.startswith("#"))
    return {name: file for file, *names in rows for name in names}
