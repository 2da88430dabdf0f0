"""The basic blocks that led to each sample, from its branch buffer."""

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.sampled.stack_paths import column, sampled_instructions
from daprof.decode.samples import Samples
from daprof.program.flow import Flow
from daprof.program.tables import NONE
from daprof_hdl.retire import Kind

LONGEST = 64  # blocks kept of each path


def branch_paths(flow: Flow, samples: Samples) -> NDArray[np.int32]:
    """A row for each sample that ends with its own block, and is filled with NONE on the left.

    A path reaches back no further than unknown code, a change of context, or a jump into the
    middle of a block.
    """
    blocks, code = column(flow, "block"), flow.instructions
    # Straight stretches, newest first. Of the oldest, only the last block is known.
    ends = np.column_stack([sampled_instructions(flow, samples), flow.indices(samples.sources)])
    starts = np.column_stack([flow.indices(samples.targets), np.full(len(samples), NONE)])
    order = np.arange(ends.shape[1])
    switches = np.isin(column(flow, "kind")[ends], (Kind.TRAP.value, Kind.RESUME.value))
    ends[switches & (order > 0)] = NONE
    pcs = code["pc"].astype(np.int64)
    stretch = np.append(0, np.cumsum(pcs[1:] != (pcs + code["size"])[:-1]))  # with no data in it
    whole = (order < samples.branches[:, None]) & (starts != NONE) & (starts <= ends)
    whole &= (stretch[starts] == stretch[ends]) & (flow.blocks["first"][blocks[starts]] == starts)
    reached = np.ones_like(whole)
    reached[:, 1:] = np.logical_and.accumulate(whole, axis=1)[:, :-1]

    lengths = np.where(whole, blocks[ends] - blocks[starts] + 1, reached & (ends != NONE)) * reached
    behind = np.minimum(LONGEST, np.cumsum(lengths, axis=1))
    lengths = np.diff(behind, axis=1, prepend=0).ravel()
    owner = np.repeat(np.arange(lengths.size), lengths)
    back = np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
    paths = np.full((len(samples), max(1, behind.max(initial=0))), NONE, np.int32)
    place = (behind.ravel() - lengths)[owner] + back
    paths[owner // len(order), -1 - place] = blocks[ends].ravel()[owner] - back
    return paths
