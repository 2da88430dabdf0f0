"""Gives each step of an intact packet its stalls."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from daprof.decode.trace.blocks import Runs
from daprof.decode.trace.rows import Rows
from daprof.decode.trace.state import AS_NONE, TAKEN
from daprof_hdl import trace
from daprof_hdl.retire import Cause
from daprof_hdl.steps import STALLS

_CAUSES = len(STALLS)
_FLUSH, _IDLE = STALLS.index(Cause.FLUSH), STALLS.index(Cause.IDLE)
_KEPT = (1 << np.array(trace.KEPT_STALL_BITS)) - 1
_stall_slot = njit(trace.stall_slot)
_stall_tag = njit(trace.stall_tag)


@njit
def _learn(walk: np.void, predictors: np.void, slot: int, owner: int, surprise: int) -> None:
    if not predictors["steady"][slot]:
        predictors["owners"][slot] = owner
        predictors["stalled"][slot] = 0
        for cause in range(_CAUSES):
            kept = walk["surprise_stalls"][surprise, cause] & _KEPT[cause]
            predictors["stalls"][slot, cause] = kept
            predictors["stalled"][slot] += kept
    predictors["steady"][slot] = False


@njit(cache=True, nogil=True)
def charge_stalls(
    walk: np.void, predictors: np.void, rows: Rows, runs: Runs, costs: NDArray[np.int64]
) -> int:
    """Adds them to the runs' cycles and to `costs`, and returns their sum."""
    walk["surprise_positions"][walk["surprises"]] = -1
    position = surprise = total = 0
    for number in range(walk["runs"]):
        run, pace = runs[number], walk["paces"][number]
        if pace > AS_NONE:
            continue
        first, steps = np.int64(run["first"]), max(int(np.int64(run["count"])), 1)
        stalled = 0
        for step in range(steps):
            index = first + step if first >= 0 else len(rows)
            slot, owner, taken = 0, -1, np.int64((pace == TAKEN) & (step == steps - 1))
            if pace != AS_NONE:
                pc = np.int64(rows[index]["pc"])
                slot, owner = _stall_slot(pc, taken), 1 + _stall_tag(pc, taken)
            if position + step == walk["surprise_positions"][surprise]:
                for cause in range(_CAUSES):
                    costs[index, cause] += walk["surprise_stalls"][surprise, cause]
                    stalled += walk["surprise_stalls"][surprise, cause]
                run["idle"] += walk["surprise_stalls"][surprise, _IDLE]  # never predicted
                if pace != AS_NONE:
                    _learn(walk, predictors, slot, owner, surprise)
                surprise += 1
            elif predictors["owners"][slot] == owner:
                predictors["steady"][slot] = True
                for cause in range(_CAUSES):
                    costs[index, cause] += predictors["stalls"][slot, cause]
                stalled += predictors["stalled"][slot]
            elif taken:
                costs[index, _FLUSH] += trace.TAKEN_FLUSH
                stalled += trace.TAKEN_FLUSH
        run["cycles"] += stalled
        position += steps
        total += stalled
    return total
