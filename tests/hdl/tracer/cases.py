"""Steps for the tracer's benches."""

import random
from dataclasses import replace

from daprof_hdl.config import Config
from daprof_hdl.retire import Kind
from daprof_hdl.trace import Periods
from tests.models.pipeline import Setup, placed_steps
from tests.support.streams import BASE, random_cycles, to_cycles

# Small enough for short streams to pass every limit.
CONFIG = replace(Config(), tasks=2, handlers=2, call_depth=4)
PERIODS = Periods(packet_steps=300, packet_weight=64, sync_steps=1500)


def random_steps(seed, steps, *, unruly=False, **walk):
    """If `unruly`, with foreign code, a window, lost steps, Thumb and very high addresses."""
    setup = Setup(mapped=bool(seed % 2))
    if unruly:
        setup.code = [(BASE, BASE + 4 * 80, False)]
    placed = placed_steps(random_cycles(seed, steps, **walk), CONFIG, setup)
    rng, recording = random.Random(seed), 1
    for step, place in placed[:-1] * unruly:
        recording ^= rng.random() < (0.01 if recording else 0.1)
        place["recording"] = recording
        step["gap"] = int(rng.random() < 0.005)
        step["short"] = step["word"] & 1
        for name in ("pc", "target"):
            step[name] ^= 0xFFFF_0003 * (step[name] % 28 == 0)
    return placed


def loop_steps(trips, word=0xFFFF_FFFE):
    """A branch to itself, run each of `trips` times, with a step in every cycle."""
    rows = []
    for count in trips:
        row = {"valid": 1, "pc": BASE, "kind": Kind.JUMP, "conditional": 1, "word": word}
        rows += [row | {"taken": 1, "target": BASE}] * (count - 1)
        rows.append(row | {"target": BASE + 4})
        rows.append(row | {"pc": BASE + 4, "conditional": 0, "taken": 1, "target": BASE})
    return placed_steps(to_cycles(rows), CONFIG)
