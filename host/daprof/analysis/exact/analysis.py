"""Takes a path in chunks and fills a profile from it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.exact import kernel, state
from daprof.analysis.exact.call_tree import CallTree
from daprof.analysis.exact.totals import Totals
from daprof.decode.path import RUN, InstructionCosts
from daprof.profile import Profile
from daprof.program.elf import Program
from daprof_hdl.config import Config


class ExactAnalysis:
    """Call `feed` with each chunk of runs, in order, and then `fill`. Memory grows with the
    program and the depth of its calls, not with the length of the path.

    `listener` hears the log in chunks of MOVE records, which it may change and must not keep.
    """

    def __init__(
        self,
        program: Program,
        config: Config,
        timing: bool,
        listener: Callable[[state.Records], None] | None = None,
    ) -> None:
        self._program = program
        self._timing = timing
        self._counted_depth = (1 << config.depth_bits) - 1
        self._state = state.start(program.flow, config.tasks, config.contexts)
        self._state.total["logging"], self._listener = bool(listener), listener
        # More rows than one run can add to a stack or a table.
        self._margin = int(program.flow.loops["level"].max(initial=0)) + 16
        self._held = np.zeros(0, RUN)

    def feed(self, runs: NDArray[np.void]) -> None:
        """Follow `RUN` records. The caller may reuse the array afterwards."""
        if len(self._held):
            runs = np.concatenate([self._held, runs])
        # A handler is named by the runs after its entry, which may be in the next chunk.
        end = max(0, len(runs) - kernel.LOOKAHEAD)
        if not (runs["flags"][end:] & kernel.FRESH).any():
            end = len(runs)
        self._follow(runs, end)
        self._held = runs[end:].copy()

    def finish(self) -> None:
        """End what is still open."""
        self._follow(self._held, len(self._held))
        self._held = self._held[:0]
        self._state = state.with_room(self._state, self._margin)
        kernel.finish(self._state)
        self._pass_log()

    def fill(self, profile: Profile, costs: InstructionCosts | None, detail: bool) -> None:
        """Finish, and set the profile's loops, functions, paths, contexts and
        top-down; with `detail`, also its lines, instructions, calls, blocks and edges."""
        self.finish()
        totals = Totals(self._program, self._state, self._timing, costs)
        tree = self.tree()
        profile.loops, profile.functions = totals.loops(), totals.functions()
        profile.paths, profile.contexts = tree.paths(), tree.contexts()
        profile.summary.notes += tree.notes()
        if self._state.total["deepest"][0] > self._counted_depth:
            profile.summary.notes.append(
                f"Calls went deeper than the {self._counted_depth:,} that the profiler counts. On "
                "the way back, callers and the executions of their loops may be wrong."
            )
        profile.summary.topdown = totals.topdown() or profile.summary.topdown
        if detail:
            profile.lines, profile.blocks = totals.lines(), totals.blocks()
            profile.edges = totals.edges()
            profile.instructions, profile.calls = totals.instructions(), totals.calls()

    def tree(self) -> CallTree:
        """Names the log's nodes and owners, once finished."""
        return CallTree(self._program, self._state, self._timing)

    def _follow(self, runs: NDArray[np.void], end: int) -> None:
        done = 0
        while done < end:
            self._state = state.with_room(self._state, self._margin)
            done += kernel.follow(self._state, runs[done:], end - done, self._margin)
            self._pass_log()

    def _pass_log(self) -> None:
        total = self._state.total[0]
        if self._listener:
            self._listener(self._state.log[: total["logged"]])
            total["logged"] = 0
