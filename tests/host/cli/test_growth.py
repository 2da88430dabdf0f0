import io
import json
from xml.etree import ElementTree

import pytest

from daprof.api import run
from tests.support.programs import build_text

# The size is argv[1], times 1, 2 and 3. The symbol would be markup to a terminal and to matplotlib.
PROGRAM = r"""
#include <stdlib.h>
int data[999];
int pairs(int n) __asm__("\"pairs$x^$<b>\"");
__attribute__((noipa)) int pairs(int n) {
    int found = 0;
    for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) found += data[i] < data[j];
    return found;
}
int main(int argc, char **argv) {
    for (int k = 1; k <= 3; k++) pairs(k * atoi(argv[1]));
    return 0;
}"""
NAME = "pairs$x^$<b>"


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("growth")
    for name, size, thumb, collect in (
        ("small", 10, False, "data"),
        ("large", 30, False, "data"),
        ("thumb", 10, True, "data"),
        ("plain", 10, False, "timing"),
    ):
        elf = build_text(PROGRAM, thumb=thumb)
        run(elf, [size], output=folder / name, collect=collect, stdout=io.BytesIO())
    return folder


def test_run_names_the_hidden_quadratic_first_of_its_class(daprof):
    status, out, err = daprof("run", "growth", "--collect", "data", "--top", 3, "--", 9)
    assert (status, out[:10]) == (0, "growth: ok")
    lines = err.splitlines()
    assert max(map(len, lines)) <= 80
    assert next(line for line in lines if "n^2" in line).split()[::6] == ["n^2", "upper_case"]
    assert "working set" in err


def test_captures_merge_into_a_verdict_that_neither_gives(daprof, captures):
    def row(*names):
        out = daprof("growth", *(captures / name for name in names), "--json", "-f", NAME).out
        [found] = json.loads(out)["growth"]
        return found

    small, large, both = row("small"), row("large"), row("small", "large", "large")
    assert (small["model"], large["model"], both["model"]) == (None, None, "n^2")
    assert [point["calls"] for point in both["points"]] == [1, 1, 2, 1, 1]
    shared, parts = both["points"][2], (small["points"][2], large["points"][0])
    assert shared["mean"] == sum(part["mean"] for part in parts) / 2
    assert shared["max"] == max(part["max"] for part in parts)


def test_plots(daprof, captures, tmp_path):
    both = captures / "small", captures / "large"
    status, out, _ = daprof("growth", *both, "-o", "plot.svg")
    assert status == 0
    assert f"{NAME}: n^2" in out
    assert max(map(len, out.splitlines())) <= 80
    plot = [line.split("|")[1] for line in out.splitlines() if "|" in line][:12]
    marks = sorted((at, -y) for y, line in enumerate(plot) for at, c in enumerate(line) if c == "o")
    assert [(at, 11 + y) for at, y in marks] == [(8, 0), (16, 1), (23, 1), (46, 5), (68, 11)]
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")
    assert daprof("growth", both[0], "-f", NAME, "--contexts", "-o", "p.PNG").status == 0
    assert (tmp_path / "p.PNG").read_bytes()[1:4] == b"PNG"


def test_the_reports_json(daprof, captures):
    sized, plain = (
        json.loads(daprof("report", captures / name, "--json").out) for name in ("small", "plain")
    )
    [row] = [row for row in sized["growth"] if row["function"] == NAME]
    assert row.keys() >= {"function", "model", "exponent", "points"}
    assert row["points"][0].keys() >= {"size", "calls", "min", "mean", "max"}
    assert sized["summary"]["bytes"]["data"] > 0
    assert sized["summary"]["cycles"] == plain["summary"]["cycles"]
    assert "growth" not in plain
    bytewise = json.loads(daprof("report", captures / "small", "--json", "--cell", 1).out)
    sizes = (next(r for r in bytewise["growth"] if r["function"] == NAME), row)
    assert sizes[0]["points"][0]["size"] == 4 * sizes[1]["points"][0]["size"]
    assert all(loop["traffic"] is None for loop in plain["loops"])


def test_a_cut_capture_says_what_it_cannot_give(daprof, captures, tmp_path):
    whole = (captures / "large").read_bytes()
    (tmp_path / "cut").write_bytes(whole[: whole.rindex(b"host put")])
    assert "Growth and the loops' traffic cannot be computed" in daprof("report", "cut").out
    status, _, err = daprof("growth", "cut")
    assert (status, "cut off" in err) == (2, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("plain", "--collect data"),
        ("small thumb", "different builds"),
        ("small --cell 3", "power of two"),
        ("small -f absent", "No call of absent"),
        ("small -o plot.txt", ".svg, .png or .pdf"),
        ("absent", "No such file"),
    ],
)
def test_bad_input(daprof, captures, monkeypatch, words, message):
    monkeypatch.chdir(captures)
    status, out, err = daprof("growth", *words.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
