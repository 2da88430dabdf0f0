"""Selects single-entry traces from sampled paths, after Chen, Hsu, Lu and Yew (CGO 2003).

A trace is a list of blocks. Control enters it only at its head and leaves at the first divergence,
so a sample is *covered* if the end of its path is the start of a trace. Each round adds the trace
that covers the most weight not yet covered. A trace stops short of any head, so it never hides
an entry into an earlier one. It holds no block twice, and ends at one that usually leads back to
its head: a loop's trace is one pass through that loop.
"""

import numpy as np
from numpy.typing import NDArray

from daprof.program.tables import NONE

MAX_TRACES = 50
MAX_INSTRUCTIONS = 128
NEGLIGIBLE = 1e-4  # of all weight: a trace, or its tail, must cover more

Blocks = NDArray[np.int32]


def select_traces(
    paths: Blocks, weights: NDArray[np.float64], sizes: NDArray[np.int32], most: int = MAX_TRACES
) -> list[list[int]]:
    """In the order of selection, so that the first n are the choice for n traces."""
    least = NEGLIGIBLE * weights.sum()
    wanted = (weights > 0) & (paths[:, -1] != NONE)
    rows = np.ascontiguousarray(paths[wanted])
    whole_rows = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, first, which = np.unique(whole_rows, return_index=True, return_inverse=True)
    used, numbered = np.unique(np.append(NONE, rows[first]), return_inverse=True)
    totals = np.bincount(which, weights[wanted]).astype(np.float64)
    tails = _Tails(numbered[1:].reshape(-1, rows.shape[1]), totals)

    traces: list[list[int]] = []
    while len(traces) < most and (trace := tails.best_trace(sizes[used], least)):
        tails.cover(trace)
        traces.append(used[trace].tolist())
    return traces


class _Tails:
    """What is left of each path after it last leaves a trace. Blocks count from 1; 0 ends a path.

    A candidate is the last visit to a block in a tail: a head there could cover the sample.
    """

    def __init__(self, paths: NDArray[np.int64], weights: NDArray[np.float64]) -> None:
        self._width = paths.shape[1] + 1
        self._blocks = blocks = np.pad(paths, ((0, 0), (0, 1))).ravel()
        self._weights = weights
        self._count = count = int(blocks.max(initial=0)) + 1
        cells = np.flatnonzero(blocks)[::-1]
        _, last = np.unique(cells // self._width * count + blocks[cells], return_index=True)
        self._candidates = cells[last]

        # Each step out of a block is numbered among that block's, for a dense table of votes.
        edges, edge = np.unique(blocks[:-1] * count + blocks[1:], return_inverse=True)
        self._first_edge = np.searchsorted(edges, np.arange(count + 1) * count)
        self._way = edge - self._first_edge[blocks[:-1]]
        flow = np.bincount(edge, np.repeat(weights, self._width)[:-1]) * (edges % count > 0)
        rising = np.argsort(flow)
        self._usual = np.zeros(count, np.int64)  # the commonest way out of each block
        self._usual[edges[rising] // count] = edges[rising] % count

    def best_trace(self, sizes: NDArray[np.int32], least: float) -> list[int]:
        """Grows a trace from every head at once, each along the way that most weight takes."""
        blocks, count = self._blocks, self._count
        at = self._candidates
        head, weight = blocks[at], self._weights[at // self._width]
        length, gain = np.zeros(count, np.int64), np.zeros(count)
        steps: list[NDArray[np.int64]] = []
        gains, going = [], np.ones(count, bool)
        while len(at):
            step = np.zeros(count, np.int64)
            step[head] = blocks[at]
            length += sizes[step]
            # A block longer than a trace may be is still a trace, of its first instructions.
            fits = (length <= MAX_INSTRUCTIONS) | (not steps)
            going &= fits & ~(np.reshape(steps, (-1, count)) == step).any(axis=0)
            ends = blocks[at + 1] == 0
            gains.append(np.bincount(head, weight * ends, count) * going)
            steps.append(step)
            gain += gains[-1]

            ways = np.diff(self._first_edge)[step] * (step > 0) + 1
            offset = np.cumsum(ways) - ways
            choice = offset[head] + self._way[at]
            votes = np.bincount(choice, weight * ~ends, ways.sum())
            best = np.maximum.reduceat(votes, offset)
            winners = np.flatnonzero(votes == np.repeat(best, ways))
            winner = winners[np.searchsorted(winners, offset)]
            hopeful = going & (best > 0) & (gain + best >= gain.max())
            hopeful &= self._usual[step] != np.arange(count)
            keep = np.flatnonzero((choice == winner[head]) & hopeful[head])
            at, head, weight = at[keep] + 1, head[keep], weight[keep]

        chosen = int(gain.argmax())
        onward = np.cumsum([row[chosen] for row in reversed(gains)])[::-1]
        return [int(step[chosen]) for step in steps[: np.count_nonzero(onward > least)]]

    def cover(self, trace: list[int]) -> None:
        """Cuts each tail down to what follows its last run through the trace."""
        blocks = self._blocks
        at = self._candidates[blocks[self._candidates] == trace[0]]
        starts = np.zeros(len(self._weights), np.int64)
        for block in trace:
            at = at[blocks[at] == block] + 1
            starts[(at - 1) // self._width] = at
        candidates = self._candidates
        self._candidates = candidates[candidates >= starts[candidates // self._width]]
