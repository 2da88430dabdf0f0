import pytest
from rich.cells import cell_len

from daprof.profile import CallPath, Function, Loop, Profile, Summary
from daprof.report.terminal import render_text
from daprof.report.text import count


def loop(header, cycles, *, function="f", parent=None, **more):
    place = {"function": function, "file": "C:\\src\\a.c", "line": header, "parent": parent}
    figures = {"executions": 2, "iterations": 9, "cycles": cycles, "self_cycles": None}
    return Loop(header=header, basis="table", **place, **figures, **more)


def render(top=10, cycles=1000, **lists):
    ending = {"exit_status": 0, "ending": "exit", "complete": True, "lost": 0, "bytes": {}}
    summary = Summary(program="p", instructions=500, cycles=cycles, **ending)
    return render_text(Profile(summary=summary, **lists), top)


def test_loops_follow_their_parents_and_missing_figures_are_not_zero():
    loops = [loop(1, 900), loop(5, 800, function="g"), loop(2, 700, parent=1), loop(9, 1)]
    assert render(top=3, loops=loops).splitlines()[2:] == [
        "Loops (3 of 4), from DAProf's table",
        "cycles  self  executions  iter./exec.  loop in  at",
        " 90.0%   n/a           2          4.5  f        a.c:1",
        " 70.0%   n/a           2          4.5   f       a.c:2",
        " 80.0%   n/a           2          4.5  g        a.c:5",
    ]


def test_an_inexact_row_gives_its_reason_and_bound():
    text = render(loops=[loop(1, 100, inexact="evicted", cycles_bound=250, polling=True)])
    assert "a.c:1  polling *1<=25.0%" in text
    assert text.endswith("*1 evicted")


@pytest.mark.parametrize("name", ["\x1b[2J[red]x\n\x9b", "ns::" * 90 + "f()", "関数" * 60])
def test_any_symbol_stays_text_within_80_columns(name):
    huge = 10**15
    figures = dict.fromkeys(("calls", "instructions", "cycles", "self_cycles"), huge)
    text = render(
        cycles=huge,
        loops=[loop(1, huge, function=name)],
        functions=[Function(name=name, address=0, basis="trace", **figures)],
        paths=[CallPath(stack=[name] * 3, share=1, ambiguous=False, basis="trace")],
    )
    assert all(line.isprintable() and cell_len(line) <= 80 for line in text.split("\n"))


def test_counts_stay_short():
    shown = [count(n) for n in (None, 9_999_999, 10_000_000, 123 * 10**9, 2**47)]
    assert shown == ["n/a", "9,999,999", "10.0 M", "123.0 G", "140.7 T"]
