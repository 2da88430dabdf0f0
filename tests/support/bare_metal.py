"""Builds small bare-metal programs with GNU tools, and runs them on the simulated system."""

import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile

from daprof_sim.records import column
from daprof_sim.soc import Region, Soc
from tests.support.outside import need

RAM_SIZE = 1 << 21
FAST_RAM = Region(0, RAM_SIZE, wait_states=0)
HALT = "svc 0x123456"
TIMER = 0xF000_0000

# Fibonacci numbers at 0x400, by recursion. Code and data both collide in caches of 64 bytes.
FIBONACCI = """
    mov sp, #0x800; mov r5, #0x400; mov r6, #0
    1: mov r0, r6; blx fibonacci; str r0, [r5], #4; add r6, #1; cmp r6, #{count}; bne 1b
    svc 0x123456
    .org 128; .thumb; .thumb_func
    fibonacci: push {{r4, lr}}; subs r4, r0, #2; bmi 2f; subs r0, #1; bl fibonacci
    push {{r0}}; movs r0, r4; bl fibonacci; pop {{r4}}; adds r0, r4; 2: pop {{r4, pc}}
"""


@dataclass(frozen=True)
class Image:
    """Linked at address 0."""

    data: bytes
    symbols: dict

    def __getitem__(self, name):
        return self.symbols[name]

    @property
    def entry(self):
        return self.symbols["_start"]


@cache
def build(name, source, *flags):
    need("arm-none-eabi-gcc")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(source)
        target = ["-mcpu=arm926ej-s", "-nostartfiles", "-Wl,-Ttext=0"]
        subprocess.run(["arm-none-eabi-gcc", *target, name, *flags], cwd=folder, check=True)
        subprocess.run(
            ["arm-none-eabi-objcopy", "-Obinary", "a.out", "bin"], cwd=folder, check=True
        )
        with Path(folder, "a.out").open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            symbols = {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}
        return Image(Path(folder, "bin").read_bytes(), symbols)


def assemble(source):
    """`;` separates instructions. The program starts at its top unless it has a `_start`."""
    start = "" if "_start:" in source else "_start:"
    text = f".syntax unified; .global _start; {start}\n{source}\n"
    return build("program.s", text, "-nostdlib", "-Wa,--no-warn")


def boot(image, regions=(FAST_RAM,), stubs=(), **settings):
    soc = Soc(list(regions), list(stubs), **settings)
    soc.write(0, image.data)
    soc.start(image.entry)
    return soc


def steps(cycles, *fields):
    """A tuple of the fields for each step."""
    ended = cycles[column(cycles, "valid") == 1]
    return list(zip(*(column(ended, field).tolist() for field in fields), strict=True))


def run(source, catch=None, **settings):
    """Assemble and run to the first halt. Returns the system, its cycles and the stop."""
    soc = boot(assemble(source), **settings)
    if catch is not None:
        soc.set_catch(catch)
    cycles, stop = soc.run(100_000)
    assert stop, "the program did not halt"
    return soc, cycles, stop


def registers(soc, *numbers):
    return [soc.register(number) for number in numbers]
