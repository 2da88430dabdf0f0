import io
from contextlib import redirect_stdout

import numpy as np
import pytest

from daprof.program.elf import Program
from daprof.target.execution import CHUNK, Execution
from daprof.target.system import System
from daprof_firmware.build import build_workload
from tests.support.programs import OUTSIDE, build_file, build_outside, build_text
from tests.support.qemu import run_qemu
from tests.support.simulate import simulate
from tests.support.unicorn_run import run_unicorn

CHATTY = """#include <stdio.h>
__attribute__((noinline)) void done(void) { puts("done"); }
int main(void) { for (int i = 0; i < 400; i++) printf("%d\\n", i); done(); }"""


def agree_with_the_emulators(path, arguments):
    run = simulate(path, arguments)
    assert (run.ending.exit_status, run.stdout, run.stderr) == run_qemu(path, arguments)
    assert (run.ending.exit_status, run.ending.message) == (0, "")
    assert np.array_equal(run.pcs, run_unicorn(path, arguments).pcs)


@pytest.mark.parametrize("optimize", ["0", "2", "s"])
@pytest.mark.parametrize("thumb", [False, True], ids=["arm", "thumb"])
def test_newlib_behaves_as_on_qemu(tmp_path, thumb, optimize):
    path = build_file("libc_tour.c", thumb=thumb, optimize=optimize)
    arguments, stdin = ["a", "-b"], b"7\n2.5\n"
    run = simulate(path, arguments, stdin=stdin, files=tmp_path)
    assert (tmp_path / "left-open.txt").read_text() == "flushed by exit"
    expected = run_qemu(path, arguments, stdin=stdin, cwd=tmp_path)
    assert (run.ending.exit_status, run.stdout, run.stderr) == expected
    assert run.ending.exit_status == 42


@pytest.mark.parametrize(("number", "name"), list(enumerate(OUTSIDE)))
def test_code_that_is_not_ours(number, name):
    level = "2s0"[number % 3]
    agree_with_the_emulators(build_outside(name, thumb=number % 2 == 1, optimize=level), [1])


def test_cpp_with_an_exception():
    agree_with_the_emulators(build_file("shapes.cpp"), [1])


def test_short_pieces_are_joined_and_runs_repeat():
    program = Program.load(build_text(CHATTY))
    runs = [list(Execution(program, System.default(program), stdout=io.BytesIO())) for _ in "ab"]
    assert len(runs[0]) > 3
    assert all(CHUNK <= len(chunk) < 2 * CHUNK for chunk in runs[0][:-1])
    assert np.array_equal(*map(np.concatenate, runs))


@pytest.mark.parametrize("thumb", [False, True], ids=["arm", "thumb"])
def test_until_ends_before_the_instruction(thumb):
    path = build_text(CHATTY, thumb=thumb)
    run = simulate(path, until="done")
    assert (run.ending.reason, run.ending.exit_status) == ("until", None)
    assert run.stdout.endswith(b"399\n")
    reference = run_unicorn(path, until=run.program.symbols.address_of("done"))
    assert np.array_equal(run.pcs, reference.pcs)


def test_an_until_that_is_never_reached_is_remarked():
    ending = simulate(build_text(CHATTY), until="_kill").ending
    assert (ending.reason, ending.exit_status) == ("exit", 0)
    assert "before it reached" in ending.message


@pytest.mark.parametrize("limit", [1, 5000, CHUNK, CHUNK + 1])
def test_max_cycles_is_exact(limit):
    run = simulate(build_text(CHATTY), max_cycles=limit)
    assert (run.ending.reason, len(run.cycles)) == ("max_cycles", limit)


def test_stop_ends_the_run_at_the_next_chunk():
    program = Program.load(build_workload("crc"))
    execution = Execution(program, System.default(program))
    lengths = []
    for chunk in execution:
        lengths.append(len(chunk))
        execution.stop()
    assert execution.ending.reason == "interrupted"
    assert len(lengths) <= 2
    assert sum(lengths) == execution.cycles


def test_firmware_writes_to_the_uart_and_ends_in_a_branch_to_itself():
    text = """void _start(void) {
        for (const char *c = "up\\n"; *c; c++) {
            while (!(*(volatile int *)0xf0001004 & 1));
            *(volatile int *)0xf0001000 = *c;
        }
        for (;;);
    }"""
    run = simulate(build_text(text, bare=True))
    assert (run.ending.reason, run.stdout) == ("stuck", b"up\n")
    assert "in _start" in run.ending.message


def test_output_goes_to_a_text_stream_as_in_a_notebook():
    program = Program.load(build_workload("crc"))
    with redirect_stdout(io.StringIO()) as text:
        list(Execution(program, System.default(program), arguments=["1"]))
    assert text.getvalue().startswith("crc: ok")


def test_output_that_cannot_be_written_ends_the_run():
    class Closed(io.BytesIO):
        def write(self, data):
            raise BrokenPipeError(32, "Broken pipe")

    program = Program.load(build_text(CHATTY))
    execution = Execution(program, System.default(program), stdout=Closed())
    list(execution)
    assert execution.ending.reason == "fault"
    assert "Cannot write the program's output: Broken pipe" in execution.ending.message
