"""Exact profiles without the tracer, and their comparison with the plain model."""

from collections import Counter
from dataclasses import asdict

import numpy as np

from daprof.analysis.exact.analysis import ExactAnalysis
from daprof.decode.path import RUN, RunFlag
from daprof.profile import Profile, Summary
from daprof_hdl.config import Config
from daprof_hdl.retire import Kind
from tests.models.pipeline import CallStack

UNBOUNDED = Config(call_depth=1 << 20, depth_bits=24)


def made_up_cost(pc):
    """Cycles that differ from one instruction to the next."""
    return 1 + pc * 2654435761 // 1024 % 5


def steps_of(trace):
    """A Unicorn trace as the model takes it, with `made_up_cost` for cycles."""
    pcs = trace.pcs.tolist()
    return list(zip(pcs, trace.sps.tolist(), map(made_up_cost, pcs), strict=True))


def runs_of(program, trace):
    """The runs for a Unicorn trace with sp, with `made_up_cost` for cycles."""
    code, indices = program.flow.instructions, program.flow.indices(trace.pcs)
    assert (indices >= 0).all(), "the instruction table lacks code that ran"
    blocks = program.flow.blocks[code["block"][indices]]
    ends = indices == blocks["first"] + blocks["count"] - 1
    ends[-1] = True
    lasts = np.flatnonzero(ends)
    firsts = np.append(0, lasts[:-1] + 1)
    runs = np.zeros(len(lasts), RUN)
    runs["first"], runs["count"] = indices[firsts], lasts - firsts + 1
    runs["cycles"] = np.add.reduceat(made_up_cost(trace.pcs.astype(np.int64)), firsts)

    stack = CallStack(UNBOUNDED)
    kinds = code["kind"][indices[lasts[:-1]]]
    for number in np.flatnonzero(kinds > Kind.JUMP.value):
        last = lasts[number]
        row, pc, target = code[indices[last]], int(trace.pcs[last]), int(trace.pcs[last + 1])
        step = {"pc": pc, "target": target, "sp": int(trace.sps[last]), "foreign": False}
        step |= {"kind": Kind(row["kind"]), "short": row["size"] == 2, "mark": row}
        step["taken"] = not row["conditional"] or target != pc + int(row["size"])
        place = stack.follow(step, mapped=True, switches=False)
        runs["pops"][number] = place["depth"] - place["floor"]
        runs["flags"][number] = RunFlag.CALL * place["call"]
    runs["flags"][0] |= RunFlag.RESTART
    return runs


def analyse(program, *chunks, timing=True, costs=None, detail=False):
    analysis = ExactAnalysis(program, Config(), timing)
    for runs in chunks:
        analysis.feed(runs)
    unset = dict.fromkeys(("instructions", "cycles", "exit_status", "ending"))
    summary = Summary(program=program.name, complete=True, lost=0, bytes={}, **unset)
    profile = Profile(summary=summary)
    analysis.fill(profile, costs, detail)
    return profile


def assert_equal_to_model(profile, truth, timing=True):
    """The model knows no irreducible regions."""
    _check_loops(profile, truth, timing)
    _check_functions(profile, truth, timing)


def _check_loops(profile, truth, timing):
    irreducible = {loop.header: loop for loop in profile.loops if loop.irreducible}
    found = {loop.header: loop for loop in profile.loops if not loop.irreducible}
    assert found.keys() == truth.loops.keys() - irreducible.keys()
    for header, loop in found.items():
        true, where = truth.loops[header], f"{header:#x} in {loop.function}"
        counts = len(true.trips), sum(true.trips), true.instructions
        assert (loop.executions, loop.iterations, loop.instructions) == counts, where
        for trips in loop.trips:
            held = [n for n in true.trips if trips.least <= n <= trips.most]
            assert (min(held), max(held), len(held)) == (trips.least, trips.most, trips.executions)
        assert loop.cycles == (true.cycles if timing else None), where
        if all(other.function != loop.function for other in irreducible.values()):
            assert loop.self_cycles == (true.self_cycles if timing else None), where
            assert loop.parent == true.parent or loop.parent not in found, where


def _check_functions(profile, truth, timing):
    rows = {row.address: row for row in profile.functions}
    assert rows.keys() == truth.functions.keys()
    for address, row in rows.items():
        true = asdict(truth.functions[address])
        true |= {} if timing else {"cycles": None, "self_cycles": None}
        assert {name: getattr(row, name) for name in true} == true, row.name

    whole, found, expected = truth.paths.total(), Counter(), Counter()
    for path in profile.paths:
        found[tuple(path.stack)] += round(path.share * whole)
    for stack, cycles in truth.paths.items():
        expected[tuple(rows[address].name for address in stack)] += cycles
    assert found == expected
