"""What the analysis says of compiled programs, against what Unicorn executes."""

import numpy as np
import pytest

from daprof_hdl.retire import Kind
from tests.host.program import corpus, replay

each_build = pytest.mark.parametrize("name", corpus.BUILDS)
# They load sp, or move it by a variable.
UNKNOWN_HEIGHTS = {"_init", "_fini", "_stack_init", "__start_program", "longjmp"}
UNKNOWN_HEIGHTS |= {"restore_core_regs", "variable_frame"}


def transfers(flow, run):
    """The distinct pairs of consecutive instructions."""
    indices = flow.indices(run.pcs).astype(np.int64)
    assert [hex(pc) for pc in np.unique(run.pcs[indices < 0])] == []
    return [divmod(pair, 1 << 32) for pair in np.unique(indices[:-1] << 32 | indices[1:]).tolist()]


def unexplained(program, run):
    flow = program.flow
    rows, edges = flow.instructions, set(flow.edges.tolist())
    calls = set(flow.calls[["site", "target"]].tolist())
    entries = set(flow.functions["entry"][flow.functions["address_taken"]].tolist())
    sites = {site for site, _, tail in flow.calls[["site", "target", "tail"]].tolist() if not tail}
    block, kinds = rows["block"].tolist(), rows["kind"].tolist()
    returns_to = {
        target
        for source, target in edges
        if flow.blocks[source].item()[0] + flow.blocks[source].item()[1] - 1 in sites
    }
    for source, target in transfers(flow, run):
        kind = Kind(kinds[source])
        if target == source + 1 and block[source] == block[target]:
            assert kind is Kind.NONE
        elif (block[source], block[target]) in edges or (source, target) in calls:
            assert kind is not Kind.NONE or target == source + 1
        elif (source, -1) in calls and target in (*entries, rows["target"][source]):
            continue
        elif (
            kind not in (Kind.RETURN, Kind.POP, Kind.COMPUTED_JUMP)
            or block[target] not in returns_to
        ):
            yield " -> ".join(program.symbols.describe(rows["pc"][i]) for i in (source, target))


@each_build
def test_every_transfer_is_an_edge_a_call_or_a_return_to_one(name):
    assert list(unexplained(corpus.load(name), corpus.run(name))) == []


@each_build
def test_the_same_holds_when_stripped(name):
    assert list(unexplained(corpus.stripped(name), corpus.run(name))) == []


@each_build
def test_stripping_changes_no_loop_that_runs(name):
    def loops(flow):
        rows = flow.loops[np.isin(flow.instructions["pc"][flow.loops["header"]], ran)]
        pcs = flow.instructions["pc"][rows["header"]]
        return set(zip(map(hex, pcs), rows[["level", "irreducible"]].tolist(), strict=True))

    ran = np.unique(corpus.run(name).pcs)
    assert loops(corpus.stripped(name).flow) == loops(corpus.load(name).flow)


@each_build
def test_heights_agree_with_the_stack_pointer(name):
    program, run = corpus.load(name), corpus.run(name)
    heights, bases, wrong, unknown = program.flow.heights.tolist(), {}, set(), set()
    before = [0, *run.sps.tolist()]
    for (index, depth, new), sp in zip(
        replay.frames_along(program.flow, run), before, strict=False
    ):
        if new:
            bases[depth] = sp
        if heights[index] != bases[depth] - sp and depth:
            (unknown if heights[index] < 0 else wrong).add(index)

    def names(indices):
        functions = program.flow.instructions["function"][sorted(indices)]
        return {program.symbols.functions[function].name for function in functions}

    assert names(wrong) <= {"_stack_init"}  # it changes mode, and with that its sp
    # After a pop under a condition, the height depends on that condition.
    unknown = {index for index in unknown if not program.flow.instructions["conditional"][index]}
    assert names(unknown) <= UNKNOWN_HEIGHTS


@each_build
def test_the_marks_give_the_loops_of_the_definition(name):
    flow = corpus.load(name).flow
    steps = list(replay.frames_along(flow, corpus.run(name)))[:60_000]
    expected = replay.by_definition(flow, steps, range(len(flow.loops)))
    assert len(expected) > 12
    assert replay.by_marks(flow, steps, flow.marks()) == expected
