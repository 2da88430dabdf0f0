"""Each gets one clear message and the right status, and no existing file is harmed."""

import sys
from pathlib import Path

import pytest

from tests.support.programs import build_text

GOOD = "void unused(void) {} int main() { return 0; }"


def written(name, data):
    Path(name).write_bytes(data)
    return name


def assert_refused(result, status, *words):
    assert (result.status, result.out) == (status, "")
    assert result.err.startswith("daprof: ")
    assert len(result.err.splitlines()) <= 2
    assert all(word in result.err for word in words), result.err


PROGRAMS = {
    "missing": (lambda: "nothing.elf", ["does not exist"]),
    "no workload": (lambda: "jpg", ["no workload", "jpeg"]),
    "folder": (lambda: ".", ["folder"]),
    "text": (lambda: written("a.elf", b"hello"), ["not an ELF"]),
    "cut": (lambda: written("a.elf", build_text(GOOD).read_bytes()[:9000]), ["cut short"]),
    "host's": (lambda: sys.executable, ["not for 32-bit ARM"]),
    "Thumb-2": (lambda: build_text(GOOD, thumb=True, flags=["-mcpu=cortex-m4"]), ["Thumb-2"]),
    "hard float": (
        lambda: build_text(GOOD, flags=["-mfloat-abi=hard", "-mfpu=vfp"]),
        ["hard-float"],
    ),
    "wild jump": (
        lambda: build_text("int main() { ((void (*)(void))0x70000000)(); }"),
        ["0x70000000", "main"],
    ),
    "undefined": (lambda: build_text('int main() { __asm__(".word 0xe7f000f0"); }'), ["main"]),
    "bad C": (lambda: written("a.c", b"int main() { return x; }"), ["a.c:1"]),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_bad_program(daprof, name):
    make, words = PROGRAMS[name]
    assert_refused(daprof("run", make(), "-o", written("old", b"earlier")), 125, *words)
    assert Path("old").read_bytes() == b"earlier"
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--collect loops,trace", "trace"),
        ("--preset tiny", "tiny"),
        ("--baud fast", "whole number"),
        ("--clock 0", "at least 1"),
        ("--event cache", "dcache_misses"),
        ("--from mian", "main"),
        ("--from unused", "never opened"),
        ("--from main --skip 1", "never opened"),
        ("--skip 2", "--from"),
        ("--until 0x100000000", "32-bit"),
        ("--task-symbol current", "current"),
        ("--soc none.toml", "none.toml"),
        ("--files none", "none"),
        ("--vcd old", "twice"),
        ("-o none/out", "Cannot write"),
        ("-o .", "Cannot write"),
        ("argument", "after --"),
    ],
)
def test_a_bad_option(daprof, options, word):
    result = daprof("run", build_text(GOOD), "-o", written("old", b"earlier"), *options.split())
    assert_refused(result, 125, word)
    assert Path("old").read_bytes() == b"earlier"


def test_the_program_is_not_overwritten_by_its_capture(daprof):
    data = build_text(GOOD).read_bytes()
    assert_refused(daprof("run", written("a.elf", data), "-o", "./a.elf"), 125, "a.elf")
    assert Path("a.elf").read_bytes() == data


def test_a_fault_leaves_a_capture_where_there_was_none(daprof):
    assert daprof("run", PROGRAMS["undefined"][0](), "-o", "new").status == 125
    assert "the program faulted" in daprof("report", "new").out


def test_other_commands_exit_2(daprof):
    assert_refused(daprof("report", "none"), 2, "none")
    assert_refused(daprof("report", written("text", b"hello")), 2, "not a daprof capture")
    assert_refused(daprof("accuracy", "none.elf"), 2, "none.elf")
    assert_refused(daprof("sweep", "--rows", "24"), 2, "power of two")
    assert_refused(daprof("sweep", "-o", "plot.txt"), 2, ".svg")
    daprof("run", build_text(GOOD), "--collect", "loops", "-o", "table")
    assert_refused(daprof("report", "table", "--basis", "trace"), 2, "only table")


def test_doctor_names_a_cache_that_cannot_be_written(daprof, monkeypatch):
    assert daprof("doctor").status == 0
    monkeypatch.setenv("DAPROF_CACHE", written("file", b"") + "/cache")
    result = daprof("doctor")
    assert result.status == 2
    assert "DAPROF_CACHE" in result.out
