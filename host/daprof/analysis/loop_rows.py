"""What the ELF alone says of a loop, as a row of the profile."""

import numpy as np
from numpy.typing import NDArray

from daprof.profile import Basis, Loop
from daprof.program.elf import Program
from daprof.program.flow import Flow
from daprof.program.lines import Frame
from daprof.program.tables import NONE
from daprof_hdl.retire import Kind

BRANCHES = {kind.value for kind in (Kind.JUMP, Kind.COMPUTED_JUMP, Kind.RETURN, Kind.POP)}


def loop_row(program: Program, index: int, basis: Basis) -> Loop:
    """The row for `program.flow.loops[index]`, with no figures yet."""
    flow = program.flow
    loop = flow.loops[index]
    place = _statement(program, index)
    return Loop(
        function=None
        if loop["function"] == NONE
        else flow.symbols.functions[loop["function"]].name,
        header=_header(flow, index),
        file=place.file,
        line=place.line,
        parent=None if loop["parent"] == NONE else _header(flow, loop["parent"]),
        executions=None,
        iterations=None,
        cycles=None,
        self_cycles=None,
        basis=basis,
        irreducible=bool(loop["irreducible"]),
        polling=bool(loop["polling"]),
    )


def loop_ends(flow: Flow) -> NDArray[np.int32]:
    """Loop i holds the loops from i up to, not including, the i-th of these."""
    ends = list(range(1, len(flow.loops) + 1))
    for index, parent in reversed(list(enumerate(flow.loops["parent"].tolist()))):
        if parent != NONE:
            ends[parent] = max(ends[parent], ends[index])
    return np.array(ends, np.int32)


def _header(flow: Flow, index: int) -> int:
    return int(flow.instructions["pc"][flow.loops["header"][index]]) & ~1


def _statement(program: Program, index: int) -> Frame:
    """The place of the `for` or `while`. The header is often the body's first instruction, or from
    a function inlined into it, so go by the branches that repeat or leave the loop: in the
    innermost function that holds them all, the first of their lines."""
    flow = program.flow
    chains = [program.lines.frames(pc)[::-1] for pc in _controls(flow, index)]
    chains = [chain for chain in chains if chain[-1].line]
    chains = chains or [program.lines.frames(_header(flow, index))[::-1]]
    depth = 0
    while all(len(chain) > depth + 1 and chain[depth] == chains[0][depth] for chain in chains):
        depth += 1
    return min((chain[depth] for chain in chains), key=lambda frame: frame.line or 0)


def _controls(flow: Flow, index: int) -> list[int]:
    """The pcs of the branches that repeat or leave a loop, outside its inner loops."""
    header = flow.instructions["block"][flow.loops["header"][index]]
    pcs = []
    for block in np.flatnonzero(flow.blocks["loop"] == index).tolist():
        last = flow.instructions[flow.blocks["first"][block] + flow.blocks["count"][block] - 1]
        if last["kind"] in BRANCHES:
            successors = flow.successors(block)
            staying = sum(_holds(flow, index, loop) for loop in flow.blocks["loop"][successors])
            if header in successors or staying < 1 + last["conditional"]:
                pcs.append(int(last["pc"]))
    return pcs


def _holds(flow: Flow, outer: int, inner: int) -> bool:
    while inner > outer:
        inner = flow.loops["parent"][inner]
    return inner == outer
