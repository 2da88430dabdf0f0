import math
import random

import pytest

from daprof.analysis.growth.fit import fit_growth
from daprof.analysis.growth.rows import Routine, growth_rows
from daprof.profile import GrowthPoint, Spread

CURVES = {
    "n": lambda n: 7 * n + 300,
    "n log n": lambda n: 5 * n * math.log2(n) + 12 * n + 40,
    "n^1.5": lambda n: 3 * n**1.5 + 9 * n + 40,
    "n^2": lambda n: 2 * n**2 + 25 * n + 40,
    "n^3": lambda n: n**3 + 4 * n**2 + 40,
}
DOUBLING = [16, 32, 64, 128, 256, 512]


def points(curve, sizes, *, cycles=lambda n: 1.5, worst=lambda n: 1, offset=0):
    def spread(mean, n):
        return Spread(min=int(mean), mean=mean, max=int(mean * worst(n)))

    return [
        GrowthPoint(
            size=n + offset,
            calls=1,
            **vars(spread(curve(n) * cycles(n), n)),
            instructions=spread(curve(n), n),
        )
        for n in sizes
    ]


@pytest.mark.parametrize("sizes", [DOUBLING, range(40, 401, 40), range(1, 700)], ids=str)
@pytest.mark.parametrize("model", CURVES)
def test_each_model_with_lower_terms_and_its_projection(model, sizes):
    verdict = fit_growth(points(CURVES[model], sizes, offset=1))
    assert (verdict.model, verdict.bounded) == (model, True)
    assert verdict.projected == pytest.approx(1.5 * CURVES[model](10 * sizes[-1]), rel=0.15)


@pytest.mark.parametrize("model", CURVES)
def test_noise_gives_the_model_or_no_verdict(model):
    rng = random.Random(1)
    noisy = lambda n: CURVES[model](n) * rng.gauss(1, 0.05)  # noqa: E731
    found = [fit_growth(points(noisy, range(8, 1000, 8))).model for _ in range(20)]
    assert set(found) <= {model, None}
    assert found.count(model) >= 14


def test_a_cache_changes_the_projection_but_not_the_class():
    warm, thrashing = (
        fit_growth(points(CURVES["n"], DOUBLING, cycles=lambda n, far=far: far if n > 100 else 1))
        for far in (1, 8)
    )
    assert warm.model == thrashing.model == "n"
    assert thrashing.projected == pytest.approx(8 * warm.projected)


@pytest.mark.parametrize(
    ("curve", "sizes", "why"),
    [
        (CURVES["n^2"], [0], "too few sizes"),
        (CURVES["n^2"], [10, 100, 1000, 10_000], "too few sizes"),
        (CURVES["n^2"], range(500, 1000), "too few sizes"),
        (lambda n: n**3, range(2, 13), "sizes are too small"),
        (lambda n: 10 ** (2 + n % 3), range(10, 100, 10), "cost does not follow size"),
        (lambda n: 9000 - n, DOUBLING, "cost does not follow size"),
        (lambda n: 2**n, range(4, 21), "grows faster than n^3"),
    ],
)
def test_no_verdict(curve, sizes, why):
    verdict = fit_growth(points(curve, sizes))
    assert (verdict.model, verdict.projected, verdict.no_verdict) == (None, None, why)


def test_worst_calls_that_outgrow_the_mean_are_not_bounded():
    verdict = fit_growth(points(CURVES["n"], DOUBLING, worst=lambda n: n / 8))
    assert (verdict.model, verdict.bounded) == ("n", False)


def test_the_fastest_growth_is_first():
    curves = CURVES | {"fixed": lambda n: 10**9, "exponential": lambda n: 2**n}
    rows = growth_rows(
        (Routine(name, None, None), point)
        for name, curve in curves.items()
        for point in points(curve, DOUBLING[: 1 if name == "fixed" else None])
    )
    assert [row.function for row in rows] == ["exponential", *reversed(CURVES), "fixed"]
