"""Scores what samples say against the exact trace of the same run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.frames import local_calls
from daprof.analysis.sampled.height_paths import height_paths
from daprof.analysis.sampled.hot_traces import HotTraces
from daprof.analysis.sampled.intervals import Tally, margin
from daprof.analysis.sampled.stack_paths import (
    UNRESOLVED,
    Path,
    Paths,
    column,
    sampled_instructions,
    stack_paths,
)
from daprof.decode.path import UNKNOWN, RunFlag
from daprof.decode.samples import Samples
from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof_hdl.samples import Event

TRACE_COUNTS = (10, 20, 50)
_ANEW = int(RunFlag.FRESH | RunFlag.RESTART)
_PUSHES = int(RunFlag.CALL | RunFlag.RESTORED)

Runs = Iterable[NDArray[np.void]]


@dataclass(frozen=True, kw_only=True)
class PathScore:
    """Shares of the samples, which sum to 1."""

    right: float  # every function of the path, and nothing left open
    unresolved: float  # said to be ambiguous or unknown
    wrong: float


@dataclass(frozen=True, kw_only=True)
class SampleScore:
    samples: int
    share_error: float  # the largest in any function's share of all cycles, 0 to 1
    within_bars: float  # of the functions with 1% of the cycles, those whose bar holds the truth
    coverage: dict[int, float]  # of all cycles, by the most traces allowed
    trace_instructions: dict[int, int]  # their total size, likewise
    other_coverage: float | None  # by all the traces, of a run on another input
    stack_paths: PathScore
    height_paths: PathScore


def score(
    program: Program, samples: Samples, runs: Runs, other_runs: Runs | None = None
) -> SampleScore:
    """`runs` is the path, with timing and no gaps, of the recording that the samples of cycles are
    from; `other_runs` is the same program's on another input. Both come in chunks of `RUN`."""
    if samples.event is not Event.CYCLES or not len(samples):
        raise DaprofError(f"{program.name} gave no samples of cycles to score. Run it for longer.")
    traces = HotTraces(program, samples)
    replays = {most: traces.replay(most) for most in TRACE_COUNTS}
    truth = _Truth(program, samples)
    for chunk in runs:
        truth.feed(chunk)
        for replay in replays.values():
            replay.feed(chunk)
    if len(truth.paths) < len(samples):
        raise DaprofError(f"The trace of {program.name} ends before its samples. Record it whole.")

    other_coverage = None
    if other_runs is not None:
        replay = traces.replay()
        for chunk in other_runs:
            replay.feed(chunk)
        other_coverage = float(replay.shares().sum())

    flow = program.flow
    own = column(flow, "function")[sampled_instructions(flow, samples)]
    tally = Tally.of(own, samples.estimates[Event.CYCLES], len(truth.cycles))
    true_shares = truth.cycles / truth.cycles.sum()
    errors = np.abs(tally.total / tally.total.sum() - true_shares)
    judged = true_shares >= min(0.01, true_shares.max())
    return SampleScore(
        samples=len(samples),
        share_error=float(errors.max()),
        within_bars=float((errors <= margin(tally, tally.whole()))[judged].mean()),
        coverage={most: float(replay.shares().sum()) for most, replay in replays.items()},
        trace_instructions={
            most: sum(map(len, traces.instructions[:most])) for most in TRACE_COUNTS
        },
        other_coverage=other_coverage,
        stack_paths=_judge(stack_paths(flow, samples), truth.paths),
        height_paths=_judge(height_paths(program, samples), truth.paths),
    )


def _judge(inferred: Paths, truth: list[Path]) -> PathScore:
    paths = [inferred.distinct[index] for index in inferred.index.tolist()]
    right = sum(path == true for path, true in zip(paths, truth, strict=True))
    unresolved = sum(UNRESOLVED in path for path in paths)
    return PathScore(
        right=right / len(paths),
        unresolved=unresolved / len(paths),
        wrong=(len(paths) - right - unresolved) / len(paths),
    )


class _Truth:
    """Each function's own cycles, and the call path at the very cycle of each sample."""

    def __init__(self, program: Program, samples: Samples) -> None:
        self._functions, self._positions = column(program.flow, "function"), samples.position
        self._local = np.append(local_calls(program.flow), False)
        self._stacks: dict[int, list[tuple[int, bool]]] = defaultdict(list)  # caller, and if local
        self._now = 0
        self.cycles = np.zeros(len(program.flow.symbols.functions) + 1)
        self.paths: list[Path] = []

    def feed(self, runs: NDArray[np.void]) -> None:
        functions = self._functions[runs["first"]]
        self.cycles += np.bincount(functions % len(self.cycles), runs["cycles"], len(self.cycles))
        ends = self._now + np.cumsum(runs["cycles"], dtype=np.int64)
        self._now += int(runs["cycles"].sum(dtype=np.int64))
        due = self._positions[len(self.paths) : np.searchsorted(self._positions, self._now)]
        hits = np.bincount(np.searchsorted(ends, due, "right"), minlength=len(runs))

        matter = (hits > 0) | (runs["pops"] > 0) | (runs["flags"] > 0)
        lasts = runs["first"] + np.maximum(1, runs["count"].astype(np.int64)) - 1
        local = self._local[np.where(runs["first"] == UNKNOWN, UNKNOWN, lasts)]
        columns = (functions, local, hits, runs["context"], runs["pops"], runs["flags"])
        rows = zip(*(values[matter].tolist() for values in columns), strict=True)
        for function, is_local, sampled, context, pops, flags in rows:
            stack = self._stacks[context]
            if flags & _ANEW:
                stack.clear()
            if sampled:
                frames = pairwise([*stack, (function, False)])
                callers = [f for (f, within), (inner, _) in frames if not (within and inner == f)]
                self.paths += [(*callers, function)] * sampled
            del stack[max(0, len(stack) - pops) :]
            if flags & _PUSHES:
                stack.append((function, is_local))
