import random

import numpy as np
import pytest

from daprof.analysis.sampled.replay import Replay
from daprof.analysis.sampled.selection import MAX_INSTRUCTIONS, select_traces
from daprof.decode.path import RUN, UNKNOWN, RunFlag


def select(walk, sizes=None, weights=None, width=12, **options):
    """From a sample at every block of the walk."""
    padded = np.array([-1] * (width - 1) + walk, np.int32)
    paths = np.lib.stride_tricks.sliding_window_view(padded, width)
    weights = np.ones(len(walk)) if weights is None else np.array(weights, float)
    sizes = np.array(sizes or [1] * (max(walk) + 1), np.int32)
    return select_traces(paths, weights, sizes, **options)


def patched(traces, walk):
    """A plain model: how many steps of the walk each trace runs."""
    heads, counts, rest = {trace[0]: trace for trace in traces}, dict.fromkeys(walk, 0), []
    for block in walk:
        if rest[:1] != [block]:
            rest, head = heads.get(block, []), block
        counts[head] += bool(rest)
        rest = rest[1:]
    return [counts.get(trace[0], 0) for trace in traces]


def random_walk(seed, blocks=30, length=3000):
    rng = random.Random(seed)
    ways = [[(n + 1) % blocks] * 6 + [rng.randrange(blocks)] for n in range(blocks)]
    walk = [0]
    while len(walk) < length:
        walk.append(rng.choice(ways[walk[-1]]))
    return walk


def test_a_diamond_in_a_loop_needs_two_traces():
    walk = ([0, 1, 3] * 3 + [0, 2, 3]) * 50
    traces = select(walk, most=2)
    assert sum(map(len, traces)) == 4
    assert sum(patched(traces, walk)) >= len(walk) - 2


def test_selection_follows_the_weights():
    walk = [0, 1] * 200 + [2, 3] * 5
    (trace,) = select(walk, weights=[block == 3 for block in walk], most=1)
    assert 3 in trace


def test_traces_stop_at_the_limit():
    sizes = [50, 50, 50, 500]
    traces = select([0, 1, 2, 3] * 100, sizes)
    assert sorted(block for trace in traces for block in trace) == [0, 1, 2, 3]
    assert all(t == [3] or sum(sizes[block] for block in t) <= MAX_INSTRUCTIONS for t in traces)


def test_nothing_to_cover_gives_no_traces():
    assert select([0, 1], weights=[0, 0]) == []
    assert Replay([], 5).shares().tolist() == []


@pytest.mark.parametrize("seed", range(5))
def test_replay_agrees_with_the_model_and_more_traces_cover_more(seed):
    walk = random_walk(seed)
    traces = select(walk, width=64)
    assert len({trace[0] for trace in traces}) == len(traces)
    covered = [sum(patched(traces[:n], walk)) for n in range(len(traces) + 1)]
    assert covered == sorted(covered)
    assert covered[-1] > 0.99 * len(walk)

    runs = np.zeros(len(walk), RUN)
    runs["first"], runs["count"], runs["cycles"] = walk, 1, 3
    replay = Replay(traces[:4], 30)
    for chunk in np.array_split(runs, 7):
        replay.feed(chunk)
    assert (replay.shares() * len(walk)).round().tolist() == patched(traces[:4], walk)


def test_replay_goes_on_after_an_interrupt_but_not_after_a_gap():
    def run(first, count, context=0, flags=0):
        return first, count, 10, 0, 0, context, flags

    handler = [run(7, 0, 13, RunFlag.FRESH), run(UNKNOWN, 4, 13)]
    runs = [run(0, 1), *handler, run(1, 2), run(0, 1), run(1, 2, flags=RunFlag.RESTART)]
    replay = Replay([[0, 1, 2]], 8)
    replay.feed(np.array(runs, RUN))
    assert replay.shares().tolist() == [0.5]


def test_a_long_stall_belongs_to_the_trace_of_the_instruction_that_waits():
    runs = np.zeros(4, RUN)
    runs["first"], runs["count"], runs["cycles"] = [0, 0, 5, 5], [0, 1, 0, 1], [29, 1, 69, 1]
    replay = Replay([[0, 1]], 8)
    replay.feed(runs)
    assert replay.shares().tolist() == [0.3]
