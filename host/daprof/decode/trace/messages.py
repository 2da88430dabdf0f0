"""Reads a packet's messages, and turns them into runs."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from daprof.decode.path import UNKNOWN, RunFlag
from daprof.decode.trace.blocks import CALLS, Runs, add_run, follow
from daprof.decode.trace.frames import pop_frames, push_frame
from daprof.decode.trace.numbers import DISTANCES, RUNS, read_adaptive, read_bit, read_number
from daprof.decode.trace.rows import Rows, index_at, index_before
from daprof.decode.trace.state import AS_NONE, ASTRAY, DIFFERS, FRAMES, INTACT, NO_STEP
from daprof_hdl import trace
from daprof_hdl.config import Config
from daprof_hdl.steps import STALLS

Contexts = NDArray[np.void]

_NOTE = trace.note_layout(Config())  # up to `context`, it is the same for all
_CLOSE, _RETIRED, _LITERAL, _SHORT, _FOREIGN, _FRESH, _RESUMED, _LOST, _STACK = (
    1 << _NOTE[name].offset
    for name in (
        *("close", "retired", "literal", "short", "foreign"),
        *("fresh", "resumed", "lost", "stack"),
    )
)
_CONTEXT_SHIFT = _NOTE["context"].offset
_STARTS, _RESTARTS, _RESTORED = RunFlag.FRESH.value, RunFlag.RESTART.value, RunFlag.RESTORED.value
_CAUSES = len(STALLS)
_MODULUS = (1 << trace.CHECKSUM_BITS) - 1


@njit
def _read_surprises(walk: np.void, reader: np.void) -> bool:
    """Keeps the stalls that come before the next message of another kind."""
    while read_bit(reader):
        position = walk["mark"] + read_adaptive(reader, DISTANCES)
        if position >= trace.PACKET_STEPS:
            return False
        causes = read_number(reader, trace.CAUSES)
        for cause in range(_CAUSES):
            cycles = read_number(reader, trace.STALL) if causes >> cause & 1 else 0
            walk["surprise_stalls"][walk["surprises"], cause] = cycles & 0xFFFF
        walk["surprise_positions"][walk["surprises"]] = position
        walk["surprises"] += 1
        walk["mark"] = position + 1
    return True


@njit
def _read_stack(walk: np.void, reader: np.void, context: np.void, rows: Rows, runs: Runs) -> None:
    for level in range(min(context["depth"], walk["call_depth"])):
        address = read_number(reader, trace.WIDE)
        if not context["known"] and reader["bit"] <= reader["end"]:
            call = index_before(rows, address)
            shown = call == UNKNOWN or not rows[call]["jump"]
            context["stored"][level] = index_at(rows, address)
            context["shown"][level] = shown
            if shown:
                walk["flags"] |= _RESTORED
                add_run(walk, runs, call, np.int64(0), np.int64(NO_STEP))
    context["known"] = True


@njit
def _take_literal(
    walk: np.void, reader: np.void, context: np.void, rows: Rows, runs: Runs, note: int
) -> int:
    index = UNKNOWN if walk["foreign"] else walk["index"]
    if index != UNKNOWN:
        words = rows[index]["words"]
        walk["words"] += words - rows[index + 1]["words"] if rows[index]["count"] > 1 else words
    elif not walk["foreign"]:
        return ASTRAY
    operation = read_number(reader, trace.OPERATION)
    run = add_run(walk, runs, index, np.int64(1), np.int64(AS_NONE))
    run["pops"] = pop_frames(context, walk["call_depth"], operation >> trace.POPS_SHIFT)
    if operation & trace.OTHER_CALL:
        after = index_at(rows, walk["address"] + (2 if note & _SHORT else 4))
        push_frame(context, walk["call_depth"], after, np.bool_(note & _LITERAL))
        run["flags"] |= CALLS
    walk["position"] += 1
    return INTACT


@njit
def _take_note(
    walk: np.void, reader: np.void, contexts: Contexts, rows: Rows, runs: Runs, note: int
) -> int:
    number = note >> _CONTEXT_SHIFT & ((1 << walk["context_bits"]) - 1)
    if number >= len(contexts) or walk["position"] >= trace.PACKET_STEPS:
        return DIFFERS
    if note & _LOST and walk["lost_after"] < 0:
        walk["lost_after"] = walk["position"] - walk["unretired"]
    if note & (_LOST | _RESUMED):
        for other in range(len(contexts)):
            contexts[other]["known"] = False

    context = contexts[number]
    context["depth"] = note >> (_CONTEXT_SHIFT + walk["context_bits"]) & (FRAMES - 1)
    if note & _FRESH or not context["known"]:
        walk["flags"] = _STARTS if note & _FRESH else _RESTARTS
        context["beyond"] = 0
    walk["context"] = number
    walk["foreign"] = note & _FOREIGN
    walk["address"] = read_number(reader, trace.WIDE)
    walk["index"] = index_at(rows, walk["address"])
    if note & _STACK:
        _read_stack(walk, reader, context, rows, runs)
    if note & _LITERAL:
        return _take_literal(walk, reader, context, rows, runs, note)
    if not note & _RETIRED:
        add_run(walk, runs, walk["index"], np.int64(0), np.int64(AS_NONE))
        walk["position"] += 1
        walk["unretired"] += 1
    return INTACT


@njit(cache=True, nogil=True)
def walk_packet(
    walk: np.void, reader: np.void, predictors: np.void, contexts: Contexts, rows: Rows, runs: Runs
) -> int:
    """Fills `runs`, which has room for MOST_RUNS. They are right only if the result is INTACT."""
    walk["position"] = walk["unretired"] = walk["mark"] = walk["words"] = 0
    walk["runs"] = walk["surprises"] = 0
    walk["lost_after"] = -1
    reader["levels"][RUNS] = reader["levels"][DISTANCES] = trace.FIRST_LEVEL
    status = INTACT
    while status == INTACT:
        if reader["bit"] > reader["end"] or (walk["timing"] and not _read_surprises(walk, reader)):
            return DIFFERS
        run = read_adaptive(reader, RUNS)
        noted = run == trace.ESCAPE_RUN
        limit, hits = trace.PACKET_STEPS, run - (run > trace.ESCAPE_RUN)
        if noted:
            walk["mark"] += read_adaptive(reader, DISTANCES)
            limit, hits = walk["mark"], -1
        steps = limit - walk["position"]
        if steps < 0 or limit > trace.PACKET_STEPS or (walk["foreign"] and not noted):
            return DIFFERS
        if not walk["foreign"]:
            context = contexts[walk["context"]]
            status = follow(walk, reader, predictors, context, rows, runs, limit, hits)
        elif steps:
            add_run(walk, runs, np.int64(UNKNOWN), steps, np.int64(AS_NONE))
            walk["position"] = limit
        if noted and status == INTACT:
            note = read_number(reader, trace.WIDE)
            if note & _CLOSE:
                agrees = (read_number(reader, trace.FULL) - walk["words"]) % _MODULUS == 0
                return INTACT if agrees and 0 <= reader["end"] - reader["bit"] < 8 else DIFFERS
            status = _take_note(walk, reader, contexts, rows, runs, note)
    return status
