import random
from itertools import combinations

import pytest

from daprof.estimate.selection import best_set


@pytest.mark.parametrize("seed", range(40))
def test_no_set_is_heavier(seed):
    chance = random.Random(seed)
    weights, most = [chance.randint(-3, 20) for _ in range(10)], chance.randint(1, 6)
    clashes = {pair for pair in combinations(range(10), 2) if chance.random() < seed / 50}
    chosen = best_set(weights, lambda a, b: (min(a, b), max(a, b)) in clashes, most)
    allowed = [
        items
        for size in range(most + 1)
        for items in combinations(range(10), size)
        if clashes.isdisjoint(combinations(items, 2))
    ]
    assert tuple(sorted(chosen)) in allowed
    assert sum(weights[n] for n in chosen) == max(sum(weights[n] for n in s) for s in allowed)


def test_many_equal_nests_do_not_explode():
    assert len(best_set([1] * 600, lambda a, b: a // 3 == b // 3, 16)) == 16
