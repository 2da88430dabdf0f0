"""Joins a path's moves with its accesses."""

from collections.abc import Iterator, Sequence

import numpy as np

from daprof.analysis.exact.state import Records, grown
from daprof.analysis.growth import kernel, state
from daprof.analysis.growth.state import CALLS, INPUT, LOOPS, TOUCHED, WRITTEN
from daprof.decode.accesses import ACCESS, READ, WRITE, Accesses
from daprof.decode.path import Gap
from daprof.profile import Traffic


class Sizes:
    """Call `feed` with each chunk of moves. It takes `accesses` as it needs them, so memory grows
    with what the program touches and not with its run. `gaps` are the trace's, and may grow."""

    def __init__(
        self,
        accesses: Iterator[Accesses],
        gaps: Sequence[Gap] = (),
        *,
        contexts: int,
        loops: int,
        cell_bytes: int,
        by_context: bool = False,
    ) -> None:
        self._chunks, self._accesses = accesses, np.zeros(0, ACCESS)
        self._gaps, self._gaps_passed, self._skipped, self._seen_from = gaps, 0, 0, 0
        self._cell_bytes = cell_bytes
        self._state = state.start(contexts, loops, cell_bytes, by_context)
        self._total = self._state.total[0]

    def feed(self, moves: Records) -> None:
        """Changes the moves' positions."""
        self._allow_for_gaps(moves)
        self._total["next_move"] = 0
        while status := kernel.follow(self._state, moves, self._accesses):
            if status == kernel.NEEDS_ACCESSES:
                self._accesses, self._total["next_access"] = next(self._chunks), 0
            else:
                self._make_room()

    def points(self) -> Records:
        return self._state.points[self._state.points["calls"] > 0]

    def traffic(self, loop: int) -> Traffic:
        moved = self._state.traffic["moved"][loop].tolist()
        distinct = (self._state.traffic["cells"][loop] * self._cell_bytes).tolist()
        return Traffic(
            bytes_read=moved[READ],
            bytes_written=moved[WRITE],
            bytes_in=distinct[INPUT],
            bytes_out=distinct[WRITTEN],
            working_set=distinct[TOUCHED],
        )

    def _allow_for_gaps(self, moves: Records) -> None:
        """Moves count the instructions that were decoded, and accesses all that were recorded."""
        positions, first = moves["position"], 0
        while first < len(moves):
            gaps, end = self._gaps[self._gaps_passed : self._gaps_passed + 1], len(moves)
            if gaps:
                end = first + int(np.searchsorted(positions[first:], gaps[0].after_instructions))
            positions[first:end] += self._skipped
            moves["seen_from"][first:end] = self._seen_from
            if end < len(moves):
                self._gaps_passed += 1
                self._skipped += gaps[0].instructions or 0
                self._seen_from = gaps[0].after_instructions + self._skipped
            first = end

    def _make_room(self) -> None:
        s, tops = self._state, self._state.contexts["tops"]
        cells, points = s.cells, s.points
        if self._total["pages"] + 2 > len(cells):
            cells = np.zeros((2 * len(cells), cells.shape[1]), cells.dtype)
            cells[: len(s.cells)].view(np.int64)[:] = s.cells.view(np.int64)
        if 2 * self._total["points"] >= len(points):
            points = np.zeros(2 * len(points), points.dtype)
            kernel.rehash(s.points, points)
        self._state = s._replace(
            calls=grown(s.calls, tops[:, CALLS].tolist(), 1),
            loops=grown(s.loops, tops[:, LOOPS].tolist(), 1),
            cells=cells,
            points=points,
        )
