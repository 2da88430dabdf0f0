"""`record` through pyserial on the virtual board, against `daprof run`."""

import io
import re

import pytest

from daprof import DaprofError, Window, open_capture
from daprof.cli.live_view import LiveView
from daprof_hdl.board import config as board_config
from tests.support.board import CONFIG, build_small, figures

ENDLESS = """
int main(void) {
    int output = HOST(1, (int)":tt", 4, 3);
    for (int round = 1;; round++) {
        fill(30);
        sort(20);
        if (round % 16 == 0) HOST(5, output, (int)"16\\n", 3);
    }
}
"""
COPIES = """
char text[701];
int main(void) {
    int source = HOST(1, (int)"in", 0, 2), copy = HOST(1, (int)"out", 4, 3);
    int size = 699 - HOST(6, source, (int)text + 1, 699);
    HOST(5, copy, (int)text, size + 2);
    HOST(0x15, (int)text, 100);
    host(4, text);
    return HOST(6, HOST(1, (int)":tt", 0, 3), (int)text, 10) + text[0] - 'x';
}
"""


def test_each_program_on_one_board_equals_its_simulation(record, simulate):
    """The second meets the caches, memory, map and table that the first has left."""
    for program in (build_small(), build_small(thumb=True), build_small(thumb=True)):
        printed, collect = io.BytesIO(), "loops,samples,timing"
        recorded, simulated = record(program, collect=collect, stdout=printed), simulate(program)
        assert printed.getvalue() == b"sorted\nby UART\n"
        assert recorded.profile().summary.complete
        assert recorded.config == CONFIG.profiler
        assert len(figures(recorded)[-1]) >= 4
        for basis in ("table", "trace"):
            assert figures(recorded, basis) == figures(simulated, basis)


def test_the_command_writes_a_capture_that_report_reads(daprof):
    done = daprof("record", build_small(), "--port", "virtual", "-o", "a.daprof")
    assert (done.status, done.out) == (0, "sorted\nby UART\n")
    report = daprof("report", "a.daprof").out
    assert report.strip() in done.err and "exit status" in report and "INCOMPLETE" not in report
    assert open_capture("a.daprof").description.settings.collect == {"loops", "samples"}


def test_semihosting_serves_files_arguments_and_input(record, tmp_path):
    data, printed = bytes(range(1, 234)) * 3, io.BytesIO()  # with FLAG and ESCAPE
    (tmp_path / "in").write_bytes(data)
    streams = {"stdin": io.BytesIO(b"x\n"), "stdout": printed}
    capture = record(build_small(COPIES), "one", 2, files=tmp_path, collect="loops", **streams)
    assert (tmp_path / "out").read_bytes() == b"\0" + data + b"\0"
    assert (printed.getvalue(), capture.outcome.exit_status) == (b"program one 2", 8)


def test_attach_and_arm_one_window_after_another(record):
    program = build_small(ENDLESS)
    first = record(program, max_cycles=50_000, collect="loops")
    assert first.outcome.reason == "max_cycles"
    for name, count, iterations in (("fill", 3, 90), ("sort", 2, 38)):
        printed, window = io.BytesIO(), Window(start=name, count=count)
        capture = record(
            program,
            attach=True,
            collect="loops,timing",
            window=window,
            max_cycles=80_000,
            stdout=printed,
        )
        assert printed.getvalue().startswith(b"16\n")  # by a handle that the first host gave
        for basis in ("table", "trace"):
            loops = [loop for loop in capture.profile(basis).loops if loop.function == name]
            outer = max(loops, key=lambda loop: loop.cycles)
            assert (outer.executions, outer.iterations) == (count, iterations)
    with pytest.raises(DaprofError, match="runs another program"):
        record(build_small(), attach=True)


def test_a_handle_from_before_attaching_never_reaches_another_file(record, tmp_path):
    program = build_small("""
    int main(void) {
        for (int log = HOST(1, (int)"log", 4, 3);;) {
            for (int round = 0; round < 40; round++) fill(30);
            int other = HOST(1, (int)"other", 8, 5);
            HOST(5, log, (int)"x", 1);
            HOST(2, other);
        }
    }""")
    for attach in (False, True):
        record(program, attach=attach, files=tmp_path, collect="loops", max_cycles=30_000)
    assert (tmp_path / "log").read_text() and not (tmp_path / "other").read_text()


def test_there_is_nothing_to_attach_to_after_an_exit(record):
    record(build_small(), collect="loops")
    with pytest.raises(DaprofError, match="runs no program"):
        record(build_small(), attach=True)


def test_the_live_view_names_the_hot_code_and_yields_to_the_program(record, capsys):
    tops, view = [], LiveView(rows=3)
    record(
        build_small(ENDLESS),
        watch=tops.append,
        keep_going=lambda cycles: not tops or tops[-1].samples < 60,
    )
    assert [row.name for _, row in tops[-1].functions[:2]] == ["sort", "fill"]
    assert sum(share for share, _ in tops[-1].functions) == pytest.approx(1, abs=0.01)
    view.draw(tops[-1])
    drawn = capsys.readouterr().err
    assert re.search(r"\d%  sort +program\.c:\d+", drawn)

    terminal = type("Terminal", (io.BytesIO,), {"isatty": lambda self: True})()
    view.beside(terminal).write(b"name? ")
    view.draw(tops[-1])
    lines = drawn.count("\n")
    assert (capsys.readouterr().err, terminal.getvalue()) == (f"\x1b[{lines}F\x1b[J", b"name? ")


def test_a_fault_is_explained(record):
    with pytest.raises(
        DaprofError, match=r"in _start.* accesses 0x50000000.*\n.*RAM from 0x0 to 0x3ffff"
    ):
        record(build_small("int main(void) { return *(volatile int *)0x50000000; }"))


def test_a_program_that_does_not_fit_is_refused(record):
    program = build_small("char big[0x39000]; int main(void) { return big[cells[0]]; }")
    with pytest.raises(
        DaprofError, match=r"is ([\d,]+) bytes too large: it ends at (\w+),"
    ) as error:
        record(program)
    over, end = re.search(r"is ([\d,]+) .* ends at (\w+),", str(error.value)).groups()
    assert int(over.replace(",", "")) == int(end, 16) - CONFIG.ram_size > 0
    with pytest.raises(DaprofError, match=r"linked for 0x8000000 to .*\n.*--ram-base"):
        record(build_small(flags=("-Ttext=0x8000000",)))


@pytest.mark.parametrize(("name", "value"), [("version", lambda _: "9.9"), ("VERSION", 0)])
def test_other_gateware_is_refused(record, monkeypatch, name, value):
    monkeypatch.setattr(board_config, name, value)
    with pytest.raises(DaprofError, match=r"gateware is from daprof .* and this is daprof"):
        record(build_small())
