"""The compiled programs that the tests of this folder share."""

import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

from daprof.program.elf import Program
from daprof_firmware.build import build_sources, build_workload
from tests.support.programs import build_file, build_outside, build_text
from tests.support.unicorn_run import run_unicorn

SOURCES = Path(__file__).with_name("sources")
STATES = {"arm": False, "thumb": True}
INSTRUCTIONS = 400_000  # of each run


def _builds():
    for state, thumb in STATES.items():
        control = partial(build_file, SOURCES / "control.c", thumb=thumb)
        for level in "02s":
            yield f"control-{state}-O{level}", partial(control, optimize=level)
        yield f"control-{state}-pic-v4t", partial(control, flags=["-fPIC", "-mcpu=arm7tdmi"])
        yield f"throws-{state}", partial(build_file, SOURCES / "throws.cpp", thumb=thumb)
        zig = partial(build_sources, [SOURCES / "control.c"], thumb=thumb)
        for level in "02":
            yield f"control-zig-{state}-O{level}", partial(zig, optimize=level)
        yield f"interpreter-{state}", partial(build_workload, "interpreter", thumb=thumb)
        yield f"printf-{state}", partial(build_outside, "newlib_printf", thumb=thumb)
    yield "control-apcs", partial(build_file, SOURCES / "control.c", flags=["-mapcs-frame"])
    yield "sprintf-thumb", partial(build_outside, "stb_sprintf", thumb=True)
    yield "matrix-arm", partial(build_workload, "matrix")
    yield "png-arm", partial(build_outside, "stb_png")


BUILDS = dict(_builds())


@cache
def load(name):
    return Program.load(BUILDS[name]())


@cache
def run(name):
    return run_unicorn(load(name), ["1"], sp=True, limit=INSTRUCTIONS)


def rewritten(path, *options):
    """The program as objcopy leaves it."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.elf")
        subprocess.run(["arm-none-eabi-objcopy", *options, path, copy], check=True)
        return Program.load(copy)


@cache
def stripped(name):
    return rewritten(BUILDS[name](), "--strip-all")


def assemble(text, **options):
    return Program.load(build_text(f".global _start\n{text}", "S", bare=True, **options))


def function_index(program, name):
    return int(program.symbols.indices([program.symbols.address_of(name)])[0])


def loops_of(program, name):
    loops = program.flow.loops
    return loops[loops["function"] == function_index(program, name)]


def index_of(program, label):
    """The instruction at a symbol."""
    addresses = program.flow.instructions["pc"] & ~np.uint32(1)
    return int(np.flatnonzero(addresses == program.symbols.address_of(label) & ~1)[0])
