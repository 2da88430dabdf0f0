"""Call paths inferred from pc and sp alone, after Mytkowicz, Coughlin and Diwan (OOPSLA 2009).

A function's *height* is how far sp, on entry, lies below its value on entry to the root: `main`, or
else the program's entry point. A path's height is the sum of its frames, which the ELF gives.
Heights are in words here, and a set of them is the bits of an integer.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.frames import local_calls
from daprof.analysis.sampled.call_graph import CallGraph
from daprof.analysis.sampled.stack_paths import (
    UNRESOLVED,
    Path,
    Paths,
    column,
    sampled_instructions,
)
from daprof.decode.samples import Samples
from daprof.program.elf import Program
from daprof.program.tables import NONE

REACH = 1 << 15  # words either side of the median sp; the rest are taken for other stacks
HEADROOM = 1 << 14  # the most words between the root and the highest sample


def height_paths(program: Program, samples: Samples) -> Paths:
    """Where several paths fit, or none, UNRESOLVED precedes the part that all of them share."""
    flow = program.flow
    at = sampled_instructions(flow, samples)
    own = np.append(flow.heights, NONE)[at]
    entry = (samples.sp + own) >> 2
    known = (own != NONE) & (np.abs(entry - (np.median(entry) if len(at) else 0)) < REACH)
    leaves = column(flow, "function")[at].astype(np.int64)
    in_stub = np.isin(at, flow.instructions["target"][local_calls(flow)])
    columns = [leaves, np.where(known & (leaves != NONE), entry, NONE), in_stub]
    points, index = np.unique(np.stack(columns), axis=1, return_inverse=True)
    usable = np.vstack([points[:2], np.bincount(index)])[:, points[1] != NONE]
    tree = _Heights(program, int(np.ptp(usable[1])) if usable.size else 0)
    bases = tree.likeliest_bases(usable)

    numbers: dict[Path, int] = {}
    found = []
    for function, sp, stub in points.T.tolist():
        heights = (bases >> (sp - tree.lowest)) if sp != NONE else 0
        path = tree.path(function, heights)
        if stub and path[-2:] == (function, function):  # a local call is no recursion
            path = path[:-1]
        found.append(numbers.setdefault(path, len(numbers)))
    return Paths(np.array(found, np.int64)[index], list(numbers))


class _Heights:
    """The heights at which each function can be entered, up to a little more than `span`."""

    def __init__(self, program: Program, span: int) -> None:
        flow = program.flow
        self._graph = graph = CallGraph(flow)
        self._frames: dict[int, set[tuple[int, int]]] = defaultdict(set)  # callee and size
        calls = graph.calls[["caller", "callee"]].tolist()
        sizes = flow.heights[graph.calls["site"]].tolist()
        for (caller, callee), size in zip(calls, sizes, strict=True):
            self._frames[caller].add((callee, size >> 2))

        largest = sorted(max(size for _, size in frames) for frames in self._frames.values())
        self._limit = span + min(HEADROOM, sum(largest[-3:]) + 256)
        self._root, self._above = self._find_root(program)
        self._reach = self._spread()
        self._callers: dict[int, set[tuple[int, int]]] = defaultdict(set)
        for caller in self._reach:
            for callee, size in self._frames[caller]:
                for function in graph.successors(callee) if size != NONE else ():
                    self._callers[function].add((caller, size))
        self.lowest = 0

    def _find_root(self, program: Program) -> tuple[int, Path]:
        """The root, and the shortest chain of direct calls to it."""
        symbols = program.flow.symbols
        start = int(symbols.indices([program.entry])[0])
        work: list[tuple[int, Path]] = [(start, ())]
        seen = {start, NONE}
        for callee, above in work:
            for function in sorted(self._graph.successors(callee) - {NONE}):
                if symbols.functions[function].name == "main":
                    return function, above
                for inner in sorted({inner for inner, _ in self._frames[function]} - seen):
                    seen.add(inner)
                    work.append((inner, (*above, function)))
        return start, ()

    def _spread(self) -> dict[int, int]:
        reach: dict[int, int] = defaultdict(int)
        within = (1 << self._limit + 1) - 1
        arrivals = {self._root: 1}
        while arrivals:
            fresh: dict[int, int] = defaultdict(int)
            for callee, heights in arrivals.items():
                for function in self._graph.successors(callee) - {NONE}:
                    fresh[function] |= heights & within & ~reach[function]
            arrivals = defaultdict(int)
            for caller, heights in fresh.items():
                reach[caller] |= heights
                for callee, size in self._frames[caller] if heights else ():
                    if size != NONE:
                        arrivals[callee] |= heights << size
        return dict(reach)

    def likeliest_bases(self, points: NDArray[np.int64]) -> int:
        """The root's sp is not in the ELF. It is one that explains the most samples, given as
        columns of function, sp on entry and count. Returns all such, as heights over `lowest`."""
        if not points.size:
            return 0
        self.lowest = int(points[1].min())
        votes = np.zeros(self._limit + 1, np.int64)
        for function, sp, count in points.T.tolist():
            octets = self._reach.get(function, 0).to_bytes(self._limit // 8 + 1, "little")
            bits = np.unpackbits(np.frombuffer(octets, np.uint8), bitorder="little")
            above = votes[sp - self.lowest :]
            above += np.int64(count) * bits[: len(above)]
        return int.from_bytes(np.packbits(votes == votes.max(), bitorder="little"), "little")

    def path(self, function: int, heights: int) -> Path:
        """Walks outwards for as long as only one caller fits."""
        path = [function]
        heights &= self._reach.get(function, 0)
        while heights and len(path) <= self._limit:
            fits: dict[int, int] = defaultdict(int)
            for caller, size in self._callers[function]:
                if outer := heights >> size & self._reach[caller]:
                    fits[caller] |= outer
            outermost = heights & 1 and function in self._graph.successors(self._root)
            if outermost and not fits:
                return (*self._above, *reversed(path))
            if outermost or len(fits) > 1:
                break
            ((function, heights),) = fits.items()
            path.append(function)
        return (UNRESOLVED, *reversed(path))
