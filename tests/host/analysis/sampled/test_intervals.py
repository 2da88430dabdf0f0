import numpy as np
import pytest

from daprof.analysis.sampled.intervals import Tally, margin


@pytest.mark.parametrize("share", [0.002, 0.05, 0.5, 0.97])
@pytest.mark.parametrize(
    "weights",
    [np.ones(5), np.ones(400), 2.0 ** (np.arange(48) // 4)],
    ids=["few", "many", "doubling"],
)
def test_bars_hold_the_truth_19_times_in_20(weights, share):
    rng, held = np.random.default_rng(0), 0
    for _ in range(400):
        tally = Tally.of((rng.random(len(weights)) < share).astype(int), weights, 2)
        held += abs(tally.total[1] / weights.sum() - share) <= margin(tally, tally.whole())[1]
    assert held >= 0.93 * 400


def test_bars_are_no_wider_than_the_textbook_s():
    tally = Tally.of(np.arange(10_000) % 2, np.ones(10_000), 2)
    assert margin(tally, tally.whole()) == pytest.approx(0.0098, abs=1e-4)


def test_nothing_is_known_of_an_empty_group():
    empty = Tally(np.zeros(1), np.zeros(1))
    assert margin(empty, empty) == pytest.approx(1)
