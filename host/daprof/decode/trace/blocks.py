"""Walks from block to block as the predictors say."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from daprof.decode.path import UNKNOWN, RunFlag
from daprof.decode.trace.frames import pop_beyond, pop_frames, push_frame
from daprof.decode.trace.numbers import read_number
from daprof.decode.trace.rows import Rows, index_at
from daprof.decode.trace.state import ASTRAY, DIFFERS, INTACT, NOT_TAKEN
from daprof_hdl import trace
from daprof_hdl.retire import Kind

Runs = NDArray[np.void]
CALLS = RunFlag.CALL.value
_NONE, _JUMP, _CALL = Kind.NONE.value, Kind.JUMP.value, Kind.CALL.value
_RETURN, _POP = Kind.RETURN.value, Kind.POP.value

_direction_slot = njit(trace.direction_slot)
_operation_slot = njit(trace.operation_slot)
_target_slot = njit(trace.target_slot)
_next_history = njit(trace.next_history)
_next_path = njit(trace.next_path)


@njit
def add_run(walk: np.void, runs: Runs, first: int, count: int, pace: int) -> np.void:
    run = runs[walk["runs"]]
    run["first"] = first
    run["count"] = run["cycles"] = count
    run["idle"] = run["pops"] = 0
    run["context"] = walk["context"]
    run["flags"] = walk["flags"]
    walk["paces"][walk["runs"]] = pace
    walk["flags"] = 0
    walk["runs"] += 1
    return run


@njit
def _direction(predictors: np.void, pc: int, missed: bool, corrected: bool) -> bool:
    slot = _direction_slot(pc, predictors["history"])
    counter = predictors["directions"][slot] ^ trace.FIRST_COUNTER
    taken = ((counter >= 2) != missed) | corrected
    counter = min(max(counter + 2 * taken - 1, 0), 3)
    predictors["directions"][slot] = counter ^ trace.FIRST_COUNTER
    predictors["history"] = _next_history(predictors["history"], taken)
    return taken


@njit
def _target(reader: np.void, predictors: np.void, rows: Rows, pc: int, new: bool) -> int:
    slot = _target_slot(pc, predictors["path"])
    if new:
        address = read_number(reader, trace.TARGET) ^ pc
        predictors["addresses"][slot] = address
        predictors["targets"][slot] = index_at(rows, address)
    predictors["path"] = _next_path(predictors["path"], np.int64(predictors["addresses"][slot]))
    return predictors["targets"][slot]


@njit
def _transfer(
    walk: np.void,
    reader: np.void,
    predictors: np.void,
    context: np.void,
    rows: Rows,
    run: np.void,
    correction: int,
) -> int:
    """Takes the call or computed transfer that ends `run`, and returns where it goes."""
    row, call_depth = rows[run["first"]], walk["call_depth"]
    pc, kind = np.int64(row["last_pc"]), row["kind"]
    slot = _operation_slot(pc)
    operation = np.int64(predictors["operations"][slot])
    if correction & trace.NEW_OPERATION:
        operation = read_number(reader, trace.OPERATION)
        predictors["operations"][slot] = operation & ((1 << trace.KEPT_OPERATION_BITS) - 1)
    calls = bool(operation & trace.OTHER_CALL) != (kind == _CALL)
    pops = operation >> trace.POPS_SHIFT

    if kind == _CALL:
        target = row["target"]
    elif operation & trace.STRAYS:
        target = _target(reader, predictors, rows, pc, bool(correction & trace.NEW_TARGET))
    else:
        target = context["stored"][context["depth"] - 1] if context["depth"] else UNKNOWN
        pops += 1
    run["pops"] = pop_frames(context, call_depth, pops)
    if calls:
        push_frame(context, call_depth, np.int64(row["next"]), not row["jump"])
        run["flags"] |= CALLS * (not row["jump"])
    elif context["beyond"] and kind != _CALL:
        run["pops"] = pop_beyond(context, target, kind in (_RETURN, _POP))
    return target


@njit
def follow(
    walk: np.void,
    reader: np.void,
    predictors: np.void,
    context: np.void,
    rows: Rows,
    runs: Runs,
    limit: int,
    hits: int,
) -> int:
    """Walks through `hits` right guesses and a wrong one, or if `hits` < 0, to position `limit`."""
    index, left, words = walk["index"], limit - walk["position"], walk["words"]
    missed = False
    while left > 0 and not missed and index >= 0:
        row = rows[index]
        count, pc, kind = np.int64(row["count"]), np.int64(row["last_pc"]), row["kind"]
        words += row["words"]
        if count > left:
            add_run(walk, runs, index, left, np.int64(NOT_TAKEN))
            index, left = index + left, 0
            words -= rows[index]["words"]
            break
        left -= count
        walk["address"] = pc
        taken, correction = kind != _NONE, 0
        if row["conditional"] or kind > _JUMP:
            missed = hits == 0
            hits -= 1
            if missed and kind != _JUMP:
                correction = read_number(reader, trace.CORRECTION)
            if row["conditional"]:
                taken = _direction(predictors, pc, missed, correction != 0)
        run = add_run(walk, runs, index, count, np.int64(taken))
        if taken and kind != _JUMP:
            index = _transfer(walk, reader, predictors, context, rows, run, correction)
        else:
            index = row["target"] if taken else row["next"]
    walk["index"], walk["position"], walk["words"] = index, limit - left, words
    if missed or (hits < 0 and left == 0):
        return INTACT
    return ASTRAY if index < 0 else DIFFERS
