import subprocess

import pytest

from daprof.program.elf import Program
from daprof_firmware import library
from daprof_firmware.build import BuildError, build_sources, build_workload
from daprof_firmware.toolchain import PICOLIBC, RUNTIME
from tests.support.programs import SOURCES, build_file
from tests.support.qemu import run_qemu
from tests.support.simulate import simulate
from tests.support.unicorn_run import run_unicorn


def build(folder, text, **options):
    (folder / "prog.c").write_text(text)
    return build_sources([folder / "prog.c"], **options)


@pytest.mark.parametrize(("thumb", "optimize"), [(False, "2"), (False, "0"), (True, "s")])
def test_our_library_agrees_with_newlib_on_qemu(tmp_path, thumb, optimize):
    arguments, stdin = ["a", "-b"], b"7\n2.5\n"
    expected = run_qemu(build_file("libc_tour.c"), arguments, stdin=stdin, cwd=tmp_path)
    (tmp_path / "left-open.txt").unlink()
    path = build_sources([SOURCES / "libc_tour.c"], thumb=thumb, optimize=optimize)
    run = run_unicorn(path, arguments, stdin=stdin, files=tmp_path)
    assert (run.exit_status, run.stdout, run.stderr) == expected
    assert run.exit_status == 42
    assert (tmp_path / "left-open.txt").read_text() == "flushed by exit"


def test_an_edited_header_rebuilds_and_nothing_else_does(tmp_path, monkeypatch):
    folder = tmp_path / "my project #1 $x"
    (folder / "inc").mkdir(parents=True)
    (folder / "inc/outer.h").write_text('#include "inner.h"\n')
    text = '#include "inc/outer.h"\nint main(void) { return ANSWER; }\n'
    for answer in (3, 4, 3):
        (folder / "inc/inner.h").write_text(f"#define ANSWER {answer}\n")
        path = build(folder, text)
        assert run_unicorn(path).exit_status == answer
    monkeypatch.delattr(subprocess, "run")
    assert build(folder, text) == path


def test_several_sources_flags_and_debug_information(tmp_path):
    (tmp_path / "a.c").write_text("int twice(int);\nint main(void) { return twice(N); }\n")
    (tmp_path / "b.S").write_text(".global twice\ntwice: add r0, r0, r0\nbx lr\n")
    path = build_sources([tmp_path / "a.c", tmp_path / "b.S"], flags=["-DN=21"])
    assert run_unicorn(path).exit_status == 42
    units = Program.load(path).elf.get_dwarf_info().iter_CUs()
    assert str(tmp_path / "a.c") in [unit.get_top_DIE().get_full_path() for unit in units]


def test_files_as_windows_saves_them(tmp_path):
    text = "int new(void);\r\nint main(void) { return new(); }\r\n"
    (tmp_path / "MAIN.C").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "new.s").write_bytes(b".global new\r\nnew: mov r0, #9\r\nbx lr\r\n")
    assert run_unicorn(build_sources([tmp_path / "MAIN.C", tmp_path / "new.s"])).exit_status == 9


def test_a_program_may_use_names_that_c_does_not_reserve(tmp_path):
    text = """#include <stdio.h>
        int open, write[2]; _Thread_local int count = 5;
        int read(void) { return puts("mine"); }
        int main(void) { read(); return count + open + write[1]; }"""
    run = run_unicorn(build(tmp_path, text))
    assert (run.exit_status, run.stdout) == (5, b"mine\n")


def test_redirected_streams_and_quoted_arguments(tmp_path):
    text = """#include <stdio.h>
        int main(int argc, char **argv) {
            freopen("out.txt", "w", stdout);
            while (*++argv) printf("[%s]", *argv);
        }"""
    run = run_unicorn(build(tmp_path, text), ["a b", "", '"c"'], files=tmp_path)
    assert (run.exit_status, run.stdout) == (0, b"")
    assert (tmp_path / "out.txt").read_text() == '[a b][]["c"]'


def test_the_clock_counts_microseconds_of_cycles(tmp_path):
    text = """#include <stdio.h>
        #include <time.h>
        int main(void) {
            for (volatile int i = 0; i < 20000; i++);
            printf("%ld %ld", (long)clock(), (long)CLOCKS_PER_SEC);
        }"""
    run = simulate(build(tmp_path, text), clock_hz=2_000_000)
    ticks, rate = map(int, run.stdout.split())
    assert (ticks, rate) == (pytest.approx(len(run.cycles) / 2, rel=0.1), 1_000_000)


def test_a_failed_assertion_aborts_and_a_full_heap_gives_null(tmp_path):
    text = """#include <assert.h>
        #include <stdlib.h>
        int main(void) { void *volatile block = malloc(1 << 30); assert(block); }"""
    run = run_unicorn(build(tmp_path, text))
    assert run.exit_status == 134
    assert b'"prog.c", line 3' in run.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int main(void) { return x; }", r"prog.c:1:25: error: use of undeclared identifier 'x'"),
        ('#include "gone.h"', r"prog.c:1:10: fatal error: 'gone.h' file not found"),
        ("int f(void); int main(void) { return f(); }", "Nothing defines f."),
        ("int unused;", "Nothing defines main."),
    ],
)
def test_a_bad_program_gets_a_short_message(tmp_path, text, message):
    with pytest.raises(BuildError, match=message) as caught:
        build(tmp_path, text)
    assert len(str(caught.value).splitlines()) == 2


def test_bad_requests_are_refused(tmp_path):
    (tmp_path / "a.cpp").touch()
    for request, message in [
        (lambda: build_workload("quake"), "Choose from adpcm"),
        (lambda: build_workload("crc", optimize="9"), "no level -O9"),
        (lambda: build_sources([tmp_path / "gone.c"]), "gone.c is not a file"),
        (lambda: build_sources([tmp_path / "a.cpp"]), "not C or assembly"),
    ]:
        with pytest.raises(BuildError, match=message):
            request()


def test_the_index_names_files_that_exist():
    for line in library.INDEX.read_text().splitlines()[1:]:
        file = line.split()[0].replace("MACHINE", "arm")
        assert (PICOLIBC / file).exists() or (RUNTIME.parent / file).exists()
