"""Chooses a model for a routine's cost.

The choice goes by instructions, which no cache changes. Each model is tried alone and with a linear
term, always with a constant, and the fits are compared by likelihood, with a penalty for the term.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from daprof.profile import GrowthModel, GrowthPoint

Floats = NDArray[np.float64]

EXPONENTS: dict[GrowthModel, float] = {"n": 1, "n log n": 1.1, "n^1.5": 1.5, "n^2": 2, "n^3": 3}
FEWEST_SIZES = 5
NARROWEST = 3  # the largest size over the smallest
SMALLEST_CURVED = 16  # below this, a few fixed cells bend the curve as much as the algorithm does
WIDEST = 32  # smaller sizes are left out of the fit, if enough remain
BINS_AN_OCTAVE = 4
PROJECTION = 10
NOISE = 0.008  # unrolling and alignment make even exact counts stray from a curve by this much
TERM_PENALTY = 5
WORST_FIT = 0.3
LEAST_CONFIDENCE = 0.7
DRIFT = 0.2  # the exponent at which cost over a model no longer counts as bounded


@dataclass(kw_only=True)
class Verdict:
    """Fields of `Growth`."""

    model: GrowthModel | None = None
    exponent: float | None = None
    confidence: float | None = None
    bounded: bool | None = None
    no_verdict: str | None = None
    projected: float | None = None
    fit: list[tuple[float, float]] = field(default_factory=list)


class _Bins(NamedTuple):
    """Sizes that are close count as one, so that many small calls do not outweigh a few large."""

    sizes: Floats
    instructions: Floats
    cycles: Floats
    worst_sizes: Floats  # of the call with most instructions
    worst: Floats


class _Fit(NamedTuple):
    score: float  # lower is better
    error: float  # relative, root mean square
    curve: Callable[[Floats], Floats]


def fit_growth(points: Sequence[GrowthPoint]) -> Verdict:
    """`points` are in order of size."""
    points = [point for point in points if point.size]
    bins = _bins(points) if len(points) >= FEWEST_SIZES else None
    if not bins or len(bins.sizes) < FEWEST_SIZES or bins.sizes[-1] < NARROWEST * bins.sizes[0]:
        return Verdict(no_verdict="too few sizes")

    exponent = _slope(bins.sizes, bins.instructions)
    curved = bins.sizes[-1] >= SMALLEST_CURVED
    if curved and exponent > 3.5:
        return Verdict(exponent=exponent, bounded=False, no_verdict="grows faster than n^3")
    fits = _fits(bins, superlinear=exponent > 1)
    model = min(fits, key=lambda model: fits[model].score, default=None)
    if not model or fits[model].error > WORST_FIT:
        return Verdict(exponent=exponent, no_verdict="cost does not follow size")
    if model != "n" and not curved:
        return Verdict(exponent=exponent, no_verdict="sizes are too small")
    confidence = 1 / sum(np.exp((fits[model].score - fit.score) / 2) for fit in fits.values())
    if confidence < LEAST_CONFIDENCE:
        return Verdict(exponent=exponent, no_verdict="several models fit")

    def cycles(sizes: Floats) -> Floats:
        return fits[model].curve(sizes) * bins.cycles[-1] / bins.instructions[-1]

    sizes = np.geomspace(bins.sizes[0], points[-1].size, 24)
    return Verdict(
        model=model,
        exponent=exponent,
        confidence=float(confidence),
        bounded=_slope(bins.worst_sizes, bins.worst / _term(model, bins.worst_sizes)) < DRIFT,
        projected=float(cycles(PROJECTION * sizes[-1:])[0]),
        fit=list(zip(sizes.tolist(), cycles(sizes).tolist(), strict=True)),
    )


def _bins(points: Sequence[GrowthPoint]) -> _Bins:
    rows = [(p.size, p.instructions.mean, p.mean, p.instructions.max, p.calls) for p in points]
    sizes, instructions, cycles, worst, calls = np.array(rows, float).T
    _, starts = np.unique(np.floor(np.log2(sizes) * BINS_AN_OCTAVE), return_index=True)
    small = int(np.count_nonzero(sizes[starts] < max(sizes[-1] / WIDEST, 4)))
    far = int(np.count_nonzero(sizes[starts] <= sizes[-1] / (NARROWEST + 1)))
    starts = starts[max(0, min(small, far - 1, len(starts) - FEWEST_SIZES - 1)) :]
    means = [
        np.add.reduceat(values * calls, starts) / np.add.reduceat(calls, starts)
        for values in (sizes, np.maximum(instructions, 1), cycles)
    ]
    peaks = starts + [part.argmax() for part in np.split(worst, starts)[1:]]
    return _Bins(means[0], means[1], means[2], sizes[peaks], np.maximum(worst[peaks], 1))


def _term(model: GrowthModel, sizes: Floats) -> Floats:
    return sizes * np.log2(sizes + 1) if model == "n log n" else sizes ** EXPONENTS[model]


def _fits(bins: _Bins, superlinear: bool) -> dict[GrowthModel, _Fit]:
    """Each model's best. A line with a term added is a rival only if it beats the line."""
    line = _fit_terms(bins, ["n"])
    fits: dict[GrowthModel, _Fit] = {"n": line} if line else {}
    for model in list(EXPONENTS)[1:] * superlinear:
        alone, added = _fit_terms(bins, [model]), _fit_terms(bins, ["n", model])
        if added and line and line.score <= added.score:
            added = None
        if alone or added:
            fits[model] = min(filter(None, (alone, added)), key=lambda fit: fit.score)
    return fits


def _fit_terms(bins: _Bins, terms: list[GrowthModel]) -> _Fit | None:
    """Least squares of the relative error. Only the constant may be negative."""

    def columns(sizes: Floats) -> Floats:
        scaled = (_term(term, sizes) / _term(term, bins.sizes[-1]) for term in terms)
        return np.column_stack([np.ones_like(sizes), *scaled])

    count, relative = len(bins.sizes), columns(bins.sizes) / bins.instructions[:, None]
    factors = np.linalg.lstsq(relative, np.ones(count))[0]
    if (factors[1:] <= 0).any():
        return None
    error = float(np.sqrt(np.sum((relative @ factors - 1) ** 2) / (count - len(factors))))
    score = count * np.log(error**2 + NOISE**2) + len(terms) * TERM_PENALTY
    return _Fit(float(score), error, lambda sizes: columns(sizes) @ factors)


def _slope(sizes: Floats, costs: Floats) -> float:
    """The exponent of a power law through the upper half, where lower terms matter least."""
    upper = slice((len(sizes) - 1) // 2, None)
    return float(np.polyfit(np.log(sizes[upper]), np.log(costs[upper]), 1)[0])
