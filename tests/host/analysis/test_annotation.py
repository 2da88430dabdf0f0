import re
import subprocess
from collections import Counter

import pytest

from daprof.analysis.annotation import Annotator, Cost, Fold, Row
from daprof.program.disassembly import Disassembler
from daprof.program.elf import Program
from tests.support.annotated import capture, line_of
from tests.support.outside import need
from tests.support.programs import build_text
from tests.support.unicorn_run import run_unicorn

each_state = pytest.mark.parametrize("kind", ["all", "thumb"])


def annotate(kind, name, **options):
    recorded = capture(kind)
    annotator = Annotator(recorded.program, recorded.profile(detail=True))
    return annotator.annotate(recorded.program.symbols.address_of(name), **options)


def line(annotation, marker):
    return annotation.passages[0].lines[line_of(marker)]


@each_state
def test_counts_and_the_instructions_of_calls_are_unicorns(kind):
    program, profile = capture(kind).program, capture(kind).profile(detail=True)
    pcs = (run_unicorn(program).pcs & ~1 % 2**32).tolist()
    assert {row.address: row.executions for row in profile.instructions} == Counter(pcs)

    found = Counter()
    for call in profile.calls:
        if call.caller == "arithmetic" and not call.tail:
            found[call.address] += call.instructions
    assert len(found) >= 4
    for site, instructions in found.items():
        calls = [n for n, pc in enumerate(pcs) if pc == site]
        assert instructions == sum(pcs.index(site + 4, n) - n - 1 for n in calls)


@pytest.mark.parametrize("kind", ["all", "thumb", "samples", "warm", "gaps"])
def test_parts_sum_to_the_whole(kind):
    recorded = capture(kind)
    profile = recorded.profile(detail=True)
    annotator = Annotator(recorded.program, profile)
    assert (annotator.whole == profile.summary.cycles) == (kind != "gaps")
    for row in profile.functions:
        calls = [c for c in profile.calls if c.callee_address == row.address and not c.tail]
        assert sum(call.cycles for call in calls) == row.cycles, row.name
        assert sum(call.calls or 0 for call in calls) == (row.calls or 0), row.name
        if row.address is not None:
            annotation = annotator.annotate(row.address)
            lines = [x.cost for passage in annotation.passages for x in passage.lines.values()]
            assert Cost.of([*lines, annotation.unplaced]).total == annotation.cost.total
            assert annotation.cost.own == row.self_cycles, row.name
            if row.name in ("main", "arithmetic", "fib"):
                assert annotation.cost.total == row.cycles, row.name


@each_state
def test_division_and_soft_float_show_at_the_calling_line(kind):
    annotation = annotate(kind, "arithmetic")
    for marker, helper in ("divides", "div"), ("floats", "mul"):
        cost = line(annotation, marker).cost
        assert cost.count == 210
        assert {n for (name, _), n in cost.calls.items() if helper in name} == {210}
        assert cost.callees.total() > 2 * cost.own
    assert not line(annotation, "mixes").cost.callees


def test_inlined_code_has_its_own_lines_and_is_named_where_it_is_called():
    annotation = annotate("all", "arithmetic")
    _, inlined = annotation.passages
    cycles = inlined.lines[line_of("inlined")].cost.total
    assert (inlined.function, inlined.inlined) == ("mix", True)
    assert line(annotation, "mixes").inlined == {"mix": cycles}


def test_a_tail_call_shows_at_its_jump():
    cold = capture("cold").profile().functions[0]
    assert line(annotate("all", "leave"), "jumps").cost.callees == {
        ("walk", cold.address): cold.cycles
    }


def test_samples_estimate_the_exact_lines():
    exact, sampled = (annotate(kind, "arithmetic") for kind in ("all", "samples"))
    for marker in ("divides", "floats"):
        estimate, truth = line(sampled, marker).cost, line(exact, marker).cost
        assert estimate.total == pytest.approx(truth.total, rel=0.1)


def test_a_window_keeps_the_cold_call_apart_from_the_warm_one():
    cold, warm = (annotate(kind, "walk").cost for kind in ("cold", "warm"))
    assert cold.count == warm.count == 128
    assert cold.stalls["data"] > 128 + 4 * warm.stalls["data"]
    assert cold.own + warm.own == annotate("all", "walk").cost.own


def test_folding_hides_only_what_cost_nothing():
    short, full = (annotate("all", "memset", fold=fold) for fold in (True, False))
    hidden = sum(row.instructions for row in short.rows if isinstance(row, Fold))
    assert 0 < hidden == len(full.rows) - sum(isinstance(row, Row) for row in short.rows)
    assert short.cost == full.cost


@pytest.mark.parametrize("state", ["arm", "thumb"])
def test_the_disassembly_is_objdumps(state):
    need("arm-none-eabi-objdump")
    text = f""".syntax unified\n.{state}\n.global _start\n.type _start, %function
        _start: push {{r4, lr}}; adds r0, r1, r2; ldr r3, [r4, #8]; bne _start; bl _start; bx lr"""
    path = build_text(text, "S", bare=True)
    dump = subprocess.check_output(["arm-none-eabi-objdump", "-d", path], text=True)
    expected = re.findall(r":\t[^\t]+\t(\w+)\S*\t([^<\n]*[^<\s])", dump)
    flow = Program.load(path).flow
    assert [Disassembler(flow).read(index)[:2] for index in range(6)] == expected
