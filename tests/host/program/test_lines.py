"""Source lines and inlined frames, against addr2line."""

import posixpath
import random
import re
import subprocess

import pytest

from daprof.program.elf import Program
from daprof_firmware.build import WORKLOAD_FOLDER, build_sources
from tests.host.program import corpus
from tests.support.programs import build_file, build_text


def addr2line(path, addresses):
    """For each address, its frames as (function, file, line)."""
    command = ["arm-none-eabi-addr2line", "-afiCe", path]
    text = "\n".join(map(hex, addresses))
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return [
        re.findall(r"(.*)\n(.*):(\d+|\?).*\n", answer)
        for answer in re.split(r"^0x\w+\n", output, flags=re.M)[1:]
    ]


def comparable(frames):
    """The outermost name is the symbol's, of which addr2line may choose another alias."""
    names = [name.replace(" >", ">") for name, _, _ in frames[:-1]]
    known = [
        (file, int(line)) if line not in (None, "0", "?") else None for _, file, line in frames
    ]
    return names, [place and (posixpath.normpath(place[0]), place[1]) for place in known]


def check(path, program=None, pcs=None):
    program = program or Program.load(path)
    pcs = pcs or program.flow.instructions["pc"].tolist()
    pcs = pcs[:400] + pcs[400::13]
    places, inlined = program.lines.locate(pcs).tolist(), 0
    for pc, (file, line), expected in zip(
        pcs, places, addr2line(path, [pc & ~1 for pc in pcs]), strict=True
    ):
        frames = [(f.function, f.file, f.line) for f in program.lines.frames(pc)]
        if expected[0][0] == frames[-1][0] and expected[0][0] != frames[0][0]:
            # For inlined C++ that has no linkage name, addr2line prints the symbol around it.
            expected[0] = (frames[0][0], *expected[0][1:])
        assert comparable(frames) == comparable(expected), hex(pc)
        assert not line or (program.lines.files[file], line) == frames[0][1:]
        inlined += len(frames) > 1
    assert inlined


@pytest.mark.parametrize("name", ["throws-thumb", "png-arm"])
def test_gcc(name):
    check(corpus.BUILDS[name]())


@pytest.mark.parametrize(
    "flags", ["-gdwarf-2", "-gdwarf-4", "-flto", "-ffunction-sections -Wl,--gc-sections"]
)
def test_other_ways_to_build(flags):
    check(build_file(corpus.SOURCES / "throws.cpp", flags=flags.split()))


@pytest.mark.parametrize("thumb", [False, True])
def test_zig(thumb):
    """Binutils 2.40 misses inlined frames in LLVM's DWARF 5, so that is held against DWARF 4."""
    source = WORKLOAD_FOLDER / "interpreter.c"
    paths = [build_sources([source], thumb=thumb, flags=[f"-gdwarf-{n}"]) for n in (4, 5)]
    old, new = map(Program.load, paths)
    pcs = old.flow.instructions["pc"].tolist()
    own = [pc for pc in pcs if any("interpreter.c" in (f.file or "") for f in old.lines.frames(pc))]
    assert len(own) > 500
    check(paths[0], pcs=own)
    assert [new.lines.frames(pc) for pc in own] == [old.lines.frames(pc) for pc in own]


def test_compressed_sections():
    path = corpus.BUILDS["throws-arm"]()
    check(path, corpus.rewritten(path, "--compress-debug-sections=zlib"))


DISCARDED = """volatile int v;
void unused_twin(void) { v = 1; for (;;); }
__attribute__((section(".first"))) void _start(void) { extern void work(void); work(); for (;;); }
void unused_short(void) {}
void unused_long(void) { v = 1; v = 2; v = 3; v = 4; v = 5; v = 6; v = 7; v = 8; v = 9; }
__attribute__((noinline)) void work(void) { v = 2; v = 3; }"""


@pytest.mark.parametrize("version", "45")
@pytest.mark.parametrize("thumb", [False, True])
def test_discarded_functions_hide_no_code_at_address_zero(version, thumb):
    script = "ENTRY(_start) SECTIONS { .text 0 : { KEEP(*(.first)) *(.text*) } }"
    flags = [f"-gdwarf-{version}", "-ffunction-sections", "-Wl,--gc-sections"]
    program = Program.load(
        build_text(DISCARDED, bare=True, thumb=thumb, script=script, flags=flags)
    )
    found = {
        (frame.function, frame.line)
        for pc in program.flow.instructions["pc"]
        for frame in program.lines.frames(pc)
    }
    assert found == {("_start", 3), ("work", 6)}


def test_vectors_in_assembly_at_address_zero():
    text = '.section .unused, "ax"; nop\n.text\n_start: b reset\nb .\nreset: b reset'
    program = corpus.assemble(text, flags=["-Wl,-Ttext=0,--gc-sections"])
    assert program.lines.locate([0, 4, 8, 12])["line"].tolist() == [4, 5, 6, 0]


def test_source_files():
    program = corpus.load("png-arm")
    pcs = program.flow.instructions["pc"]
    own = pcs[program.flow.instructions["function"] == corpus.function_index(program, "main")]
    names = {posixpath.basename(path) for path in program.lines.source_files(own)}
    assert {"stb_png.c", "stb_image.h"} <= names
    assert "vfprintf.c" not in names
    assert program.lines.source_files([]) == []


def test_without_debug_information():
    program = corpus.rewritten(corpus.BUILDS["throws-arm"](), "--strip-debug")
    address = program.symbols.address_of("main")
    assert program.lines.at(address) is None
    assert [(f.function, f.file, f.line) for f in program.lines.frames(address)] == [
        ("main", None, None)
    ]


def test_damaged_debug_information_loses_only_itself():
    whole = Program.load(
        build_file(corpus.SOURCES / "control.c", bare=True, flags=["-ffreestanding", "-e", "main"])
    )
    pcs, generator, intact = whole.flow.instructions["pc"][::40], random.Random(0), 0
    sections = [s for s in whole.elf.iter_sections() if s.name.startswith(".debug_")]
    for _ in range(150):
        data, section = bytearray(whole.data), generator.choice(sections)
        start = section["sh_offset"] + int(section["sh_size"] * generator.random() ** 3)
        size = min(generator.choice((1, 4, 64)), section["sh_offset"] + section["sh_size"] - start)
        data[start : start + size] = generator.choice((generator.randbytes(size), b"\xff" * size))
        program = Program(bytes(data), "damaged.elf")
        frames = [program.lines.frames(pc) for pc in pcs]
        assert [f[-1].function for f in frames] == [
            whole.lines.frames(pc)[-1].function for pc in pcs
        ]
        intact += frames == [whole.lines.frames(pc) for pc in pcs]
    assert 30 < intact < 150
