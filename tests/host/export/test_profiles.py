"""The formats that hold totals, each in its own reader."""

import re
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.host.export.awkward import AWKWARD, SHOWN
from tests.support.outside import need

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def read(*command):
    need(command[0])
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def by_name(profile, figure):
    totals = Counter()
    for function in profile.functions:
        totals[function.name.replace(AWKWARD, SHOWN)] += getattr(function, figure)
    return +totals


def annotated(path, event, *options):
    shown = ["--auto=no", "--threshold=100", "--show-percs=no", f"--show={event}", *options]
    text = read("callgrind_annotate", *shown, path)
    totals = Counter()
    for count, name in re.findall(r"^ *([\d,]+) +(?:[^: ]+:)?(.+)$", text, re.M):
        totals[name] += int(count.replace(",", ""))
    return totals.pop("PROGRAM TOTALS"), +totals


@pytest.mark.parametrize("kind", ["awkward", "tasks", "window", "thumb"])
def test_callgrind_has_the_reports_own_costs(exported, kind):
    profile, path = exported(kind, "callgrind")
    summary = profile.summary
    assert annotated(path, "Cycles") == (summary.cycles, by_name(profile, "self_cycles"))
    assert annotated(path, "Instructions")[1] == by_name(profile, "instructions")
    assert annotated(path, "Flush")[0] == round(summary.topdown.bad_speculation * summary.cycles)


def test_callgrind_has_inclusive_costs_through_recursion_and_longjmp(exported):
    profile, path = exported("awkward", "callgrind")
    _, inclusive = annotated(path, "Cycles", "--inclusive=yes")
    for name in ("main", "dive", SHOWN, "longjmp"):
        assert inclusive[name] == by_name(profile, "cycles")[name]


def test_callgrind_without_a_timed_trace(exported):
    profile, path = exported("flow", "callgrind")
    assert "events: Instructions\n" in path.read_text()
    assert annotated(path, "Instructions")[0] == profile.summary.instructions
    profile, path = exported("samples", "callgrind")
    assert annotated(path, "Cycles")[1] == pytest.approx(by_name(profile, "self_cycles"), abs=20)
    profile, path = exported("branches", "callgrind")
    branches = sum(function.events["taken_branches"] for function in profile.functions)
    assert annotated(path, "SampledTakenBranches")[0] == pytest.approx(branches, rel=0.01)


def top(path, *options):
    text = read("go", "tool", "pprof", "-top", "-nodefraction=0", *options, path)
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.+)$", text, re.M)
    flat, cumulative = (+Counter({row[2]: int(row[n]) for row in rows}) for n in (0, 1))
    return re.search(r"Type: (\w+)", text)[1], flat, cumulative


@pytest.mark.parametrize("kind", ["awkward", "tasks"])
def test_pprof_has_the_reports_costs(exported, kind):
    profile, path = exported(kind, "pprof")
    assert top(path) == ("cycles", by_name(profile, "self_cycles"), by_name(profile, "cycles"))


def test_pprof_labels_tasks_and_names_its_unit(exported):
    profile, path = exported("tasks", "pprof")
    (task,) = (context for context in profile.contexts if context.name == "filter_task")
    assert top(path, "-tagfocus=task=filter_task")[1].total() == task.cycles
    profile, path = exported("flow", "pprof")
    assert top(path)[:2] == ("instructions", by_name(profile, "instructions"))
    assert top(exported("branches", "pprof")[1])[0] == "taken_branches"


def stacks(path):
    lines = (line.rpartition(" ") for line in path.read_text().split("\n")[:-1])
    return [(stack.split(";"), int(count)) for stack, _, count in lines]


def test_a_folded_name_stays_one_frame(exported):
    profile, path = exported("awkward", "folded")
    expected = Counter()
    for row in profile.paths:
        safe = SHOWN.replace(";", ":").replace(" 7", "_7")
        expected[tuple(name.replace(AWKWARD, safe) for name in row.stack)] += row.self_cycles
    assert {tuple(stack): count for stack, count in stacks(path)} == expected
    assert expected.total() == profile.summary.cycles


def test_flamegraph_draws_the_folded_stacks(exported):
    need(FLAMEGRAPH)
    profile, path = exported("awkward", "folded")
    picture = ElementTree.fromstring(read("perl", FLAMEGRAPH, "--minwidth=0", path))
    drawn = Counter()
    for title in picture.iterfind(".//{*}title"):
        name, samples = re.fullmatch(r"(.*) \(([\d,]+) samples, .*%\)", title.text).groups()
        drawn[name] += int(samples.replace(",", ""))
    assert drawn["all"] == profile.summary.cycles
    assert [n for name, n in drawn.items() if "u8" in name and "::f" in name] == [
        by_name(profile, "cycles")[SHOWN]
    ]


def test_folded_stacks_start_with_their_task(exported):
    profile, path = exported("tasks", "folded")
    (task,) = (context for context in profile.contexts if context.name == "filter_task")
    assert sum(n for stack, n in stacks(path) if stack[0] == "[filter_task]") == task.cycles


def test_lcov_counts_lines_functions_and_branches(exported, tmp_path):
    _, path = exported("flow", "lcov")
    ours, options = tmp_path / "ours.info", ("--rc", "lcov_branch_coverage=1")
    read("lcov", "--extract", path, "*/program.c", "-o", ours, *options)
    records = ours.read_text().splitlines()
    # 4 rounds go 5 deep, and call the awkward function 3 times at each depth.
    calls = ["FNDA:1,main", "FNDA:20,dive", "FNDA:0,unused", f"FNDA:60,{SHOWN.replace(',', ';')}"]
    assert {record for record in records if record.startswith("FNDA")} == set(calls)
    assert {"DA:7,600", "DA:11,60", "DA:16,0", "DA:21,0"} <= set(records)
    ways = [record.split(",")[-1] for record in records if record.startswith("BRDA:6,")]
    assert ways == ["60", "0", "60", "540"]  # the test before the loop, and the one at its end
    assert "functions..: 75.0% (3 of 4 functions)" in read("lcov", "--summary", ours, *options)
