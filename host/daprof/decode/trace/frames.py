"""A context's call stack: the hardware's, continued past its depth by matching return addresses."""

import numpy as np
from numba import njit

from daprof.decode.trace.state import FRAMES

_SEARCHED = 64  # frames beyond the hardware's depth that one return can be seen to skip


@njit
def pop_frames(context: np.void, call_depth: int, pops: int) -> int:
    """Follows the hardware. Returns how many of the frames that runs have shown end with it."""
    depth = context["depth"]
    floor = context["depth"] = max(depth - pops, 0)
    ended = 0
    if floor < call_depth:
        ended, context["beyond"] = context["beyond"], 0
        for level in range(floor, min(depth, call_depth)):
            ended += context["shown"][level]
    return min(ended, FRAMES - 1)


@njit
def pop_beyond(context: np.void, target: int, returns: bool) -> int:
    """The frames beyond the hardware's depth that a computed transfer ends."""
    beyond = context["beyond"]
    ended = min(beyond, int(returns))
    for back in range(1, min(beyond, _SEARCHED if returns else 1) + 1):
        if context["ring"][(beyond - back) & (FRAMES - 1)] == target:
            ended = back
            break
    context["beyond"] = beyond - ended
    return ended


@njit
def push_frame(context: np.void, call_depth: int, returns_to: int, shown: bool) -> None:
    depth = context["depth"]
    context["depth"] = min(depth + 1, FRAMES - 1)
    if depth < call_depth:
        context["stored"][depth] = returns_to
        context["shown"][depth] = shown
    elif shown:
        context["ring"][context["beyond"] & (FRAMES - 1)] = returns_to
        context["beyond"] += 1
