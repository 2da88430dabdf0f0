"""Files that cannot run get one clear message."""

import random
import struct
import sys
from contextlib import suppress

import pytest

from daprof.errors import DaprofError
from daprof.program.elf import Program
from tests.host.program import corpus
from tests.support.programs import build_text

TINY = "volatile int v; static inline void f(int i) { v = i; }\n"
TINY += "void _start(void) { for (int i = 0; i < v; i++) f(i); for (;;); }"


def tiny(*flags):
    return build_text(TINY, bare=True, flags=["-Wl,-N,--no-warn-rwx-segments", *flags])


def refusal(path):
    with pytest.raises(DaprofError) as caught:
        Program.load(path)
    assert len(str(caught.value).splitlines()) <= 2
    return str(caught.value)


def test_files_that_are_no_arm_program(tmp_path):
    assert "does not exist" in refusal(tmp_path / "missing.elf")
    assert "is a folder" in refusal(tmp_path)
    assert "64-bit program for" in refusal(sys.executable)
    data = tiny().read_bytes()
    for content, message in [
        (b"", "not an ELF"),
        (b":020000040000FA\n", "not an ELF"),
        (b"!<arch>\n", "library"),
        (data[:18] + struct.pack("<H", 243) + data[20:], "RISC-V"),
    ]:
        (tmp_path / "file").write_bytes(content)
        assert message in refusal(tmp_path / "file")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-mcpu=cortex-m4", "-mthumb"], "Thumb-2"),
        (["-mcpu=cortex-m0", "-mthumb"], "ARMv6-M"),
        (["-mfpu=vfp", "-mfloat-abi=hard"], "hard-float"),
        (["-mbig-endian"], "big-endian"),
        (["-r"], "object file"),
    ],
)
def test_code_that_the_core_cannot_run(flags, message):
    assert message in refusal(tiny(*flags))


def test_a_separate_debug_file():
    with pytest.raises(DaprofError, match="holds no code"):
        corpus.rewritten(tiny(), "--only-keep-debug")


def test_a_file_cut_at_any_byte():
    data = tiny().read_bytes()
    for length in range(4, len(data)):
        with pytest.raises(DaprofError, match="cut short"):
            Program(data[:length], "cut.elf")


def test_build_attributes_of_no_length():
    program = Program.load(tiny())
    start = program.elf.get_section_by_name(".ARM.attributes")["sh_offset"]
    for length in (start + 1, start + 12):  # of the vendor's part, and of the file's
        data = program.data[:length] + bytes(4) + program.data[length + 4 :]
        with suppress(DaprofError):
            assert Program(data, "changed.elf").entry == program.entry


def test_changed_bytes_give_a_result_or_a_message():
    data, generator, loaded = tiny().read_bytes(), random.Random(0), 0
    for _ in range(500):
        changed = bytearray(data)
        for _ in range(4):
            changed[generator.randrange(len(data))] = generator.choice(
                (0, 255, generator.randrange(256))
            )
        with suppress(DaprofError):
            program = Program(bytes(changed), "changed.elf")
            flow = program.flow
            assert len(flow.heights) == len(flow.instructions)
            assert len(flow.functions) == len(program.symbols.functions)
            assert (flow.indices([mark.pc for mark in flow.marks()]) >= 0).all()
            assert all(program.lines.frames(pc) for pc in flow.instructions["pc"][:8])
            loaded += 1
    assert 250 < loaded < 500


def test_segments_load_at_one_address_and_run_at_another():
    script = "SECTIONS { .text 0x20000000 : AT(0x1000) { *(.text) } }"
    program = corpus.assemble("_start: b _start", script=script)
    (segment,) = program.segments
    assert (segment.load_address, segment.address) == (0x1000, 0x2000_0000)
    assert program.symbols.function_at(0x2000_0000).name == "_start"
    assert program.symbols.function_at(0x1000) is None
