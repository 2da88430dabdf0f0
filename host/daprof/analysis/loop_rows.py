"""What the ELF alone says of a loop, as a row of the profile."""

import numpy as np
from numpy.typing import NDArray

from daprof.profile import Basis, Loop
from daprof.program.elf import Program
from daprof.program.flow import Flow
from daprof.program.lines import Frame
from daprof.program.tables import NONE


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
    return program.lines.frames(_header(program.flow, index))[0]
