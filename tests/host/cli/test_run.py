import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from daprof.api import open_capture
from tests.support.programs import build_text

SOURCE = """#include <stdio.h>
#include <stdlib.h>
volatile int sink;
__attribute__((noinline)) void rows(int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < sink + 25; j++)
            __asm__ volatile("");
}
int main(int argc, char **argv) {
    for (int k = sink; k < 3; k++) rows(atoi(argv[1]));
    puts("done");
    return 7;
}
"""
ENDLESS = "volatile int sink; int main() { for (;;) sink++; }"


@pytest.fixture
def elf():
    return build_text(SOURCE, optimize="1")


def report(daprof, *options):
    result = daprof("report", "out.daprof", "--json", *options)
    assert (result.status, result.err) == (0, "")
    return json.loads(result.out)


def test_output_and_status_pass_through_and_the_profile_goes_to_stderr(daprof, elf):
    result = daprof("run", elf, "--", 40)
    assert (result.status, result.out) == (7, "done\n")
    assert "rows" in result.err
    assert max(map(len, result.err.splitlines())) <= 80
    assert not list(Path().iterdir())


@pytest.mark.parametrize("basis", ["trace", "table"])
def test_json_has_the_fixed_names_and_the_loops_of_the_source(daprof, elf, basis):
    assert "wrote out.daprof" in daprof("run", elf, "-o", "out.daprof", "--", 40).err
    document = report(daprof, "--basis", basis)
    summary = document["summary"]
    assert (document["schema"], summary["exit_status"]) == (1, 7)
    assert (summary["complete"], summary["lost"]) == (True, 0)
    assert summary["cycles"] > summary["instructions"] > 3 * 40 * 25
    assert summary["bytes"].keys() == {"loops", "samples", "timing"}
    outer, inner = [loop for loop in document["loops"] if loop["function"] == "rows"]
    assert [(x["executions"], x["iterations"]) for x in (outer, inner)] == [(3, 120), (120, 3000)]
    assert (outer["line"], inner["line"], Path(inner["file"]).name) == (5, 6, "program.c")
    assert (outer["parent"], inner["parent"]) == (None, outer["header"])
    assert outer["cycles"] == outer["self_cycles"] + inner["cycles"]
    assert inner["basis"] == basis
    assert ("functions" in document) == (basis == "trace")


@pytest.mark.parametrize(
    ("options", "loops", "functions"),
    [
        ([], "trace", "trace"),
        (["--collect", "loops,samples"], "table", "samples"),
        (["--collect", "Samples"], "samples", "samples"),
        (["--collect", "flow, loops"], "table", "trace"),
        (["--collect", "flow"], "trace", "trace"),
    ],
)
def test_each_list_comes_from_the_best_instrument(daprof, elf, options, loops, functions):
    daprof("run", elf, "-o", "out.daprof", *options, "--", 40)
    document = report(daprof)
    assert (document["loops"][0]["basis"], document["functions"][0]["basis"]) == (loops, functions)


def test_the_table_stands_in_for_a_trace_that_the_link_could_not_carry(daprof):
    result = daprof("run", "sort", "-o", "out.daprof", "--baud", "115.2k", "--", 8)
    document = report(daprof)
    assert "INCOMPLETE" in result.err
    assert not document["summary"]["complete"]
    assert document["loops"][0]["basis"] == "table"


def test_a_c_file_is_compiled_and_its_capture_outlives_it(daprof):
    Path("prog.c").write_text(SOURCE)
    assert daprof("run", "prog.c", "-o", "out.daprof", "--", 5).status == 7
    daprof("run", "prog.c", "-o", "bare.daprof", "--no-source", "--", 5)
    Path("prog.c").unlink()
    assert SOURCE in open_capture("out.daprof").sources.values()
    assert open_capture("bare.daprof").sources == {}
    assert "prog.c:" in daprof("report", "out.daprof").out


def test_a_window_records_only_its_calls(daprof, elf):
    daprof("run", elf, "-o", "out.daprof", "--from", "rows", "--skip", 1, "--count", 1, "--", 40)
    for basis in ("trace", "table"):
        loops = [x for x in report(daprof, "--basis", basis)["loops"] if x["function"] == "rows"]
        assert [loop["iterations"] for loop in loops] == [40, 1000]


def test_until_is_a_good_end_and_max_cycles_is_a_cut(daprof, elf):
    assert daprof("run", elf, "-o", "out.daprof", "--until", "puts", "--", 4)[:2] == (0, "")
    assert report(daprof)["summary"]["complete"]
    assert (
        daprof("run", build_text(ENDLESS), "-o", "out.daprof", "--max-cycles", "5e4").status == 125
    )
    document = report(daprof)
    summary = document["summary"]
    assert (summary["cycles"], summary["complete"], summary["exit_status"]) == (50_000, False, None)
    assert document["loops"][0]["function"] == "main"


def test_vcd_is_written(daprof, elf):
    daprof("run", elf, "--vcd", "w.vcd", "--vcd-start", 100, "--vcd-cycles", 50, "--", 1)
    assert "$enddefinitions" in Path("w.vcd").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_a_capture_that_opens(tmp_path, number):
    command = [Path(sys.executable).with_name("daprof"), "run", build_text(ENDLESS), "-o", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        sizes = set()
        while len(sizes) < 5 and process.poll() is None:  # until the link's bytes are flowing
            sizes |= {path.stat().st_size for path in tmp_path.iterdir()}
            time.sleep(0.05)
        process.send_signal(number)
    (path,) = tmp_path.iterdir()
    profile = open_capture(path).profile()
    assert not profile.summary.complete
    assert profile.functions[0].name in ("main", "memset")
    if number == signal.SIGINT:
        assert (process.returncode, path.name, profile.summary.ending) == (
            125,
            "out",
            "interrupted",
        )


def test_demo_sets_the_table_beside_the_exact_figures(daprof):
    result = daprof("demo")
    rows = [line.split("|") for line in result.out.splitlines() if "|" in line][2:]
    assert result.status == 0
    assert len(rows) == 8
    assert all(table.split() == exact.split()[:3] for table, exact in rows)


def test_detail_shows_counters_loops_lines_and_whole_traces(daprof, elf):
    daprof("run", elf, "-o", "out.daprof", "--", 400)
    text, document = daprof("report", "out.daprof", "--detail").out, report(daprof)
    assert f"{document['summary']['counters']['taken_branches']:,}  taken_branches" in text
    assert "Top-down of each loop's own cycles" in text
    assert "program.c:6" in text.partition("Source lines")[2].splitlines()[2]
    first = text.partition("Hot trace 1: ")[2].partition("\n\n")[0]
    assert first.startswith(f"{document['traces'][0]['head']:#x} in rows")
    assert all(label in first for label in ("source  program.c:", "events  cycles"))
    exits = sum(min(4, len(trace["exits"])) for trace in document["traces"][:10])
    assert text.count("\n  exit ") == exits > 0
    assert max(map(len, text.splitlines())) <= 80
