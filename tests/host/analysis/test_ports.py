"""Tasks and handlers in other styles than the bundled scheduler's, with counts from the source."""

from pathlib import Path

import daprof
from tests.support.programs import build_file

SOURCE = Path(__file__).with_name("sources") / "ports.c"


def run(style, **options):
    flags = [f"-D{style}", "-Ttext=0", "-fno-reorder-functions"]  # the vectors come first
    capture = daprof.run(build_file(SOURCE, bare=True, flags=flags), max_cycles=500_000, **options)
    assert capture.outcome.reason == "stuck"
    return capture


def counts(profile, function):
    return [(row.executions, row.iterations) for row in profile.loops if row.function == function]


def agreed(capture):
    """The trace's profile, once each row of the table that claims to be exact has matched it."""
    trace = capture.profile("trace")
    true = {row.header: (row.executions, row.iterations, row.cycles) for row in trace.loops}
    for row in capture.profile("table").loops:
        assert row.inexact or (row.executions, row.iterations, row.cycles) == true[row.header]
    assert sum(row.cycles for row in trace.contexts) == trace.summary.cycles
    return trace


def test_nested_handlers_and_fiq():
    profile = agreed(run("NESTED"))
    entries = {row.name: row.entries for row in profile.contexts}
    long_calls = (entries["irq"] + 4) // 5
    assert entries.keys() == {"main", "irq", "fiq"}
    assert counts(profile, "slow") == [(entries["irq"], 10 * entries["irq"] + 690 * long_calls)]
    assert counts(profile, "fast") == [(entries["fiq"], 9 * entries["fiq"])]
    assert counts(profile, "first") == [(1, 30)]
    assert not profile.summary.notes


def test_a_profiler_with_one_handler_level_stars_what_nesting_splits():
    assert agreed(run("NESTED", preset="small")).summary.notes


def test_a_handler_that_switches_tasks_in_supervisor_mode():
    profile = agreed(run("PREEMPTIVE"))
    assert {row.name for row in profile.contexts} == {"main", "second", "irq"}
    assert counts(profile, "first") == [(1, 30)]
    assert counts(profile, "first_work") == [(30, 6000)]
    assert counts(profile, "second_work") == [(20, 2000)]
    assert not profile.summary.notes


def test_coroutines_are_told_apart_by_their_symbol():
    profile = agreed(run("COOPERATIVE", task_symbol="current"))
    assert sorted(counts(profile, "second")) == [(1, 10), (1, 20)]
    assert not any({"first", "second"} <= set(path.stack) for path in profile.paths)
    assert not profile.summary.notes


def test_coroutines_without_their_symbol_get_a_warning():
    capture = run("COOPERATIVE")
    for basis in ("trace", "table"):
        (note,) = capture.profile(basis).summary.notes
        assert note.startswith("yield switches stacks") and "--task-symbol" in note
