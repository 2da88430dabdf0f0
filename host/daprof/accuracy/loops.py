"""Scores measured loops against the exact ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from daprof.profile import Loop

HOTTEST = 10


@dataclass(frozen=True, kw_only=True)
class LoopScore:
    """Each accuracy is 1 less the mean relative error, capped at 1, over the ten loops with most
    true cycles, weighted by those. A missed loop has error 1."""

    executions: float
    iterations: float  # per execution
    cycles: float
    false_loops: float  # among the ten with most measured cycles, but not the true ten


def score_loops(measured: Sequence[Loop], truth: Sequence[Loop]) -> LoopScore | None:
    """Both are sorted by cycles. None if no loop ran."""
    hottest = [loop for loop in truth[:HOTTEST] if loop.cycles]
    if not hottest:
        return None
    found = {loop.header: loop for loop in measured}
    weights = [loop.cycles or 0 for loop in hottest]

    def accuracy(figure: Callable[[Loop], float | None]) -> float:
        errors = [
            _error(figure(found[loop.header]), figure(loop)) if loop.header in found else 1
            for loop in hottest
        ]
        return 1 - fmean(errors, weights)

    deserving = {loop.header for loop in truth if (loop.cycles or 0) >= weights[-1]}
    return LoopScore(
        executions=accuracy(lambda loop: loop.executions),
        iterations=accuracy(lambda loop: (loop.iterations or 0) / (loop.executions or 1)),
        cycles=accuracy(lambda loop: loop.cycles),
        false_loops=sum(loop.header not in deserving for loop in measured[:HOTTEST]),
    )


def summarize(
    scores: Sequence[LoopScore], how: Callable[[list[float]], float] = fmean
) -> LoopScore:
    """The mean of each figure, or what else `how` makes of it."""
    return LoopScore(**{name: how([vars(s)[name] for s in scores]) for name in vars(scores[0])})


def worst(scores: Sequence[LoopScore]) -> LoopScore:
    most_false = max(score.false_loops for score in scores)
    return LoopScore(**vars(summarize(scores, min)) | {"false_loops": most_false})


def _error(measured: float | None, true: float | None) -> float:
    return min(1, abs((measured or 0) - true) / true) if true else float(bool(measured))
