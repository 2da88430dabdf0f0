"""Totals of weighted samples, with their 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Z = 1.96


def sums(groups: NDArray[np.integer], values: Floats, size: int) -> Floats:
    """Each group's total. Group -1 is the last."""
    return np.bincount(groups % size, values, size).astype(np.float64)


class Tally(NamedTuple):
    """For each group of samples, the sum of their weights and of the weights' squares."""

    total: Floats
    squares: Floats

    @classmethod
    def of(cls, groups: NDArray[np.integer], weights: Floats, size: int) -> "Tally":
        return cls(sums(groups, weights, size), sums(groups, weights**2, size))

    def whole(self) -> "Tally":
        return Tally(self.total.sum(), self.squares.sum())

    def worth(self) -> Floats:
        """How many samples of equal weight would tell as much."""
        return divide(self.total**2, self.squares)


def divide(part: ArrayLike, whole: ArrayLike) -> Floats:
    """0 where there is no whole."""
    return np.divide(part, np.where(np.greater(whole, 0), whole, np.inf))


def margin(part: Tally, whole: Tally) -> Floats:
    """The farther end of Wilson's interval around a share, which holds for few samples too.

    It treats samples as independent. One from each stratum varies no more than that.
    """
    share = np.minimum(1, divide(part.total, whole.total))
    spread = share * (1 - share)
    # A part whose samples are the heavier ones is less sure than the whole's worth suggests.
    rest = np.maximum(0, whole.squares - part.squares)
    variance = divide(part.squares * (1 - share) ** 2 + rest * share**2, whole.total**2)
    n = np.maximum(1e-9, whole.worth())
    n = np.where(variance * n > spread, np.maximum(1e-9, divide(spread, variance)), n)
    n = np.where(spread > 0, n, np.maximum(1e-9, whole.worth()))
    off_centre = np.abs(0.5 - share) * Z**2
    return (off_centre + Z * np.sqrt(n * spread + Z**2 / 4)) / (n + Z**2)


def count_margin(part: Tally, like: Tally) -> Floats:
    """The same around a total of which not even the whole is known, for weights `like` those."""
    floor = Z**2 / 2 * divide(like.squares, like.total)
    return floor + np.sqrt(Z**2 * part.squares + floor**2)
