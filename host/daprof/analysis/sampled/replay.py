"""Estimates patching: how much of the exact path would run inside a set of traces."""

from itertools import chain

import numpy as np
from numba import njit
from numpy.typing import NDArray

from daprof.decode.path import UNKNOWN, RunFlag

_ANEW = int(RunFlag.FRESH | RunFlag.RESTART)
_END = UNKNOWN - 1  # follows each trace, and matches no run
_OUTSIDE = 0  # the place before the first trace


class Replay:
    """Enters a trace only at its head, and leaves it at the first divergence or at its end.

    An interrupt is no divergence: its context goes on in the trace, as patched code would.
    """

    def __init__(self, traces: list[list[int]], instructions: int) -> None:
        laid = [_END, *chain.from_iterable([*trace, _END] for trace in traces)]
        self._laid = np.array(laid, np.int32)
        self._starts = np.flatnonzero(self._laid == _END)[:-1] + 1
        self._heads = np.full(instructions + 1, _OUTSIDE, np.int32)
        self._heads[self._laid[self._starts]] = self._starts
        ends = np.flatnonzero(self._laid == _END)
        self._left = ends[np.searchsorted(ends, np.arange(len(laid)))] - np.arange(len(laid))
        self._places = np.full(256, _OUTSIDE, np.int32)  # by context
        self._cycles = np.zeros(len(laid), np.int64)

    def feed(self, runs: NDArray[np.void]) -> None:
        """Follow `RUN` records, in order."""
        _follow(runs, self._laid, self._left, self._heads, self._places, self._cycles)

    def shares(self) -> NDArray[np.float64]:
        """Each trace's, of all cycles fed."""
        return np.add.reduceat(self._cycles, self._starts) / max(1, self._cycles.sum())


@njit(cache=True, nogil=True)
def _follow(
    runs: NDArray[np.void],
    laid: NDArray[np.int32],
    left: NDArray[np.int64],
    heads: NDArray[np.int32],
    places: NDArray[np.int32],
    cycles: NDArray[np.int64],
) -> None:
    for run in runs:
        first, count, spent = run["first"], int(run["count"]), int(run["cycles"])
        place = _OUTSIDE if run["flags"] & _ANEW else places[run["context"]]
        if laid[place] != first:
            place = heads[first]
        inside = min(count, left[place])  # less than all only where a trace ends in mid-block
        part = spent if inside == count else spent * inside // count
        cycles[place] += part
        cycles[_OUTSIDE] += spent - part
        places[run["context"]] = place + inside
