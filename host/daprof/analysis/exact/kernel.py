"""Follows a path run by run: its contexts, their frames, and the loops open in each frame.

Inclusive time is the context's clock when a loop or function closes for the last time, less the
clock when it first opened, so recursion counts once and costs nothing more.

The parts share one file because numba's cache does not notice a change in another.
"""

import numpy as np
from numba import njit

from daprof.analysis.exact.state import (
    BUCKET_BITS,
    CALLS,
    EDGES,
    EXACT_TRIPS,
    FIRST_HANDLER,
    FOLDED,
    MAX_OWNERS,
    MAX_PATH_DEPTH,
    MAX_PATHS,
    NODES,
    TAIL,
    UNKNOWN_OWNER,
    UNPLACED,
    Move,
    Records,
    State,
)
from daprof.decode.path import UNKNOWN, RunFlag
from daprof.program.tables import NONE

FRESH, RESTART = int(RunFlag.FRESH), int(RunFlag.RESTART)
CALL, RESTORED = int(RunFlag.CALL), int(RunFlag.RESTORED)
RUN, FRAME, FUNCTION, LOCAL, LOOP, POP, CALLED, ABANDON = map(int, Move)
MAX_NODES = UNKNOWN_OWNER + MAX_PATHS
UNSEEN = -(1 << 62)
EVERY_LOOP = (1 << 31) - 1
LOOKAHEAD = 3  # runs after a handler's entry that may lead to its function

# Nothing here allocates, and counting references to the state's arrays would take most of the time.
_kernel = njit(cache=True, nogil=True, _nrt=False)
_rare = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
_part = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


@_kernel
def follow(s: State, runs: Records, end: int, margin: int) -> int:
    """Take the runs before `end`, and return how many that was: fewer, when a stack or a table is
    down to `margin` free rows."""
    for index in range(end):
        run = runs[index]
        c, flags = np.int64(run["context"]), run["flags"]
        context, free = s.contexts[c], len(s.log) - s.total[0]["logged"]
        if (
            context["top"] + margin >= s.executions.shape[1]
            or s.tables[NODES]["used"] + margin >= len(s.nodes)
            or s.tables[EDGES]["used"] + margin >= len(s.edges)
            or s.tables[CALLS]["used"] + margin >= len(s.calls)
            or (s.total[0]["logging"] and free <= context["top"] + 2 * run["pops"] + 4 * margin)
        ):
            return index
        if flags & (FRESH | RESTART) or context["depth"] < 0:
            _begin(s, c, runs, index)
        site = s.sites[run["first"]]
        if site["function"] != s.frames[c, context["depth"]]["function"]:
            _enter_function(s, c, site, not flags & RESTORED)
        _move(s, c, run, site)
        _charge(s, c, run, site)
        if site["stub"] and run["count"]:
            _pass_stub(s, c)
        for _ in range(run["pops"]):
            _return(s, c)
        if flags & (CALL | RESTORED):
            _call(s, c, site)
            if run["first"] != UNKNOWN:
                last = run["first"] + max(0, np.int64(run["count"]) - 1)
                s.frames[c, context["depth"]]["site"] = last
            context["resumed"] = flags & RESTORED != 0
    return end


@_kernel
def finish(s: State) -> None:
    """End all that is still open."""
    for c in range(len(s.contexts)):
        _log(s, c, ABANDON, NONE, False)
        while s.contexts[c]["depth"] >= 0:
            _pop_frame(s, c)


@_rare
def _begin(s: State, c: int, runs: Records, index: int) -> None:
    """Start a context anew, or after a stretch that was not traced."""
    context, total = s.contexts[c], s.total[0]
    fresh = runs[index]["flags"] & FRESH != 0
    handler = c >= total["task_contexts"]
    if not (handler and fresh):  # a handler's return leaves its frames until the next entry
        _log(s, c, ABANDON, NONE, False)
    while context["depth"] >= 0:
        _pop_frame(s, c)
    if handler:
        context["owner"] = _handler(s, runs[index : index + 1 + fresh * LOOKAHEAD])
        s.owners[context["owner"]]["entries"] += fresh
    elif fresh or context["owner"] == NONE:
        context["owner"] = min(total["tasks"], MAX_OWNERS - 1)
        total["tasks"] += 1
    context["previous"], context["resumed"] = NONE, not (handler and fresh)
    total["running"] = NONE
    _push_frame(s, c, context["owner"], False)


@_part
def _handler(s: State, runs: Records) -> int:
    """The owner for the function that these runs lead to, past a vector and a veneer."""
    function = NONE
    for run in runs:
        if run["context"] != runs[0]["context"]:
            break
        function = s.sites[run["first"]]["function"]
        if run["count"] > 1 or run["flags"] & CALL:
            break
    for owner in range(FIRST_HANDLER, UNKNOWN_OWNER - 1):
        if s.owners[owner]["function"] in (function, UNPLACED):
            s.owners[owner]["function"] = function
            return owner
    return UNKNOWN_OWNER - 1


@_part
def _move(s: State, c: int, run: np.void, site: np.void) -> None:
    """Close the loops that the run is outside of, and count its arrival at a header."""
    context, loop = s.contexts[c], site["loop"]
    execution = s.executions[c, context["top"]]
    if context["resumed"]:
        context["resumed"] = False
        if run["flags"] & RESTORED or not site["entry"]:
            _reopen_loops(s, c, loop)
    elif run["first"] == UNKNOWN:
        s.loops[execution["loop"]]["unknown"] = True
    else:
        while not execution["loop"] <= loop < execution["end"]:
            _close_loop(s, c)
            execution = s.executions[c, context["top"]]
    # A run of no instructions is a handler's entry, or the early part of a long stall.
    if site["header"] and (run["count"] or not run["flags"] & FRESH):
        if s.executions[c, context["top"]]["loop"] != loop:
            _open_loop(s, c, loop, 0)
        s.executions[c, context["top"]]["trips"] += run["count"] != 0
        s.loops[loop]["iterations"] += run["count"] != 0


@_part
def _charge(s: State, c: int, run: np.void, site: np.void) -> None:
    context, total = s.contexts[c], s.total[0]
    first, count, cycles = run["first"], np.int64(run["count"]), np.int64(run["cycles"])
    if total["running"] != c:
        total["running"] = c
        _log(s, c, RUN, context["owner"], False)
    total["cycles"] += cycles
    total["instructions"] += count
    context["cycles"] += cycles
    context["instructions"] += count
    site["cycles"] += cycles
    s.nodes[s.frames[c, context["depth"]]["node"]]["cycles"] += cycles
    s.loops[s.executions[c, context["top"]]["loop"]]["self_cycles"] += cycles

    owner = s.owners[UNKNOWN_OWNER if first == UNKNOWN else context["owner"]]
    owner["instructions"] += count
    owner["cycles"] += cycles - run["idle"]
    if run["idle"]:
        total["idle"] += run["idle"]
        total["waits"] += not total["waiting"]
    total["waiting"] = (run["idle"] != 0) & (count == 0)
    if context["owner"] != total["task"] and c < total["task_contexts"]:
        total["task"] = context["owner"]
        s.owners[context["owner"]]["entries"] += 1

    if first == UNKNOWN:
        context["previous"] = NONE
    elif count:
        site["rise"] += 1
        s.sites[first + count]["rise"] -= 1
        s.edges[_pair(s.edges, s.tables[EDGES], context["previous"], first, True)]["count"] += 1
        context["previous"] = first + count - 1


@_part
def _open_loop(s: State, c: int, loop: int, trips: int) -> None:
    context, total = s.contexts[c], s.loops[loop]
    context["top"] += 1
    execution = s.executions[c, context["top"]]
    execution["loop"], execution["end"], execution["trips"] = loop, total["end"], trips
    if not s.open_loops[c, loop]:
        total["cycles"] -= context["cycles"]
        total["instructions"] -= context["instructions"]
    _log(s, c, LOOP, loop, not s.open_loops[c, loop])
    s.open_loops[c, loop] += 1


@_rare
def _reopen_loops(s: State, c: int, innermost: int) -> None:
    outer = NONE
    while outer != innermost:
        loop = innermost
        while s.loops[loop]["parent"] != outer:
            loop = s.loops[loop]["parent"]
        _open_loop(s, c, loop, UNSEEN)
        outer = loop


@_part
def _close_loop(s: State, c: int) -> None:
    context = s.contexts[c]
    execution = s.executions[c, context["top"]]
    context["top"] -= 1
    loop, trips = execution["loop"], execution["trips"]
    s.open_loops[c, loop] -= 1
    if not s.open_loops[c, loop]:
        s.loops[loop]["cycles"] += context["cycles"]
        s.loops[loop]["instructions"] += context["instructions"]
    _log(s, c, POP, loop, not s.open_loops[c, loop])
    if trips >= 0:
        index, most = min(trips, EXACT_TRIPS), EXACT_TRIPS
        while trips > most:
            index, most = index + 1, 2 * most
        counts = s.trips[loop, index]
        counts["least"] = min(counts["least"], trips) if counts["executions"] else trips
        counts["most"] = max(counts["most"], trips)
        counts["executions"] += 1


@_part
def _call(s: State, c: int, site: np.void) -> None:
    context = s.contexts[c]
    frame = s.frames[c, context["depth"]]
    if frame["function"] != site["function"]:  # the call popped frames first
        _replace_function(s, c, site["function"])
    caller = frame["node"]
    if s.nodes[frame["caller"]]["right"] == FOLDED:
        caller = frame["caller"]
    elif context["depth"] + 1 >= MAX_PATH_DEPTH:
        caller = _pair(s.nodes, s.tables[NODES], caller, FOLDED, True)
    _push_frame(s, c, caller, site["local"])
    s.total[0]["deepest"] = max(s.total[0]["deepest"], context["depth"])


@_part
def _pass_stub(s: State, c: int) -> None:
    """A frame that a stub has run in is as new: the call goes on, maybe to the stub's function."""
    frame = s.frames[c, s.contexts[c]["depth"]]
    if frame["local"]:
        _leave_function(s, c)
        frame["function"], frame["local"] = UNPLACED, False


@_part
def _return(s: State, c: int) -> None:
    context = s.contexts[c]
    _pop_frame(s, c)
    if context["depth"] < 0:  # into a frame from before the trace
        _push_frame(s, c, context["owner"], False)
        context["resumed"] = True


@_part
def _push_frame(s: State, c: int, caller: int, local: bool) -> None:
    context = s.contexts[c]
    context["depth"] += 1
    context["top"] += 1
    frame, bottom = s.frames[c, context["depth"]], s.executions[c, context["top"]]
    frame["function"], frame["caller"], frame["local"] = UNPLACED, caller, local
    frame["site"] = frame["jump"] = NONE
    bottom["loop"], bottom["end"] = NONE, EVERY_LOOP
    _log(s, c, FRAME, NONE, False)


@_part
def _pop_frame(s: State, c: int) -> None:
    context = s.contexts[c]
    while s.executions[c, context["top"]]["loop"] != NONE:
        _close_loop(s, c)
    _leave_function(s, c)
    _log(s, c, POP, NONE, False)
    context["top"] -= 1
    context["depth"] -= 1


@_part
def _enter_function(s: State, c: int, site: np.void, executed: bool) -> None:
    """A call is an arrival at the entry, or anywhere by a call from another function."""
    context, function = s.contexts[c], site["function"]
    depth = context["depth"]
    called = s.frames[c, depth]["function"] == UNPLACED and not context["resumed"]
    if called and depth:
        called = s.frames[c, depth - 1]["function"] != function and not site["stub"]
    _replace_function(s, c, function)
    if executed and (called or site["entry"]):
        s.functions[function]["calls"] += 1
        frame = s.frames[c, depth]
        s.nodes[frame["node"]]["count"] += 1
        s.calls[frame["by_site"]]["count"] += 1
        s.calls[frame["by_jump"]]["count"] += 1
        _log(s, c, CALLED, function, False)


@_part
def _replace_function(s: State, c: int, function: int) -> None:
    _leave_function(s, c)
    context, table = s.contexts[c], s.tables[NODES]
    frame = s.frames[c, context["depth"]]
    if frame["local"] and s.frames[c, context["depth"] - 1]["function"] == function:
        node = s.frames[c, context["depth"] - 1]["node"]
        _log(s, c, LOCAL, function, False)
    else:
        _log(s, c, FUNCTION, function, False)
        node = _pair(s.nodes, table, frame["caller"], function, table["used"] < MAX_NODES)
    if not node:
        frame["caller"] = _pair(s.nodes, table, context["owner"], FOLDED, True)
        node = _pair(s.nodes, table, frame["caller"], function, True)
    if frame["function"] != UNPLACED and (
        frame["jump"] == NONE or not s.functions[frame["function"]]["runtime"]
    ):
        frame["jump"] = context["previous"]
    frame["function"], frame["node"] = function, node
    frame["by_site"] = _pair(s.calls, s.tables[CALLS], frame["site"], function, True)
    frame["by_jump"] = 0
    if frame["jump"] != NONE:
        frame["by_jump"] = _pair(s.calls, s.tables[CALLS], TAIL - frame["jump"], function, True)
    if not s.open_functions[c, function]:
        _read_clocks(s, c, -1)
    s.open_functions[c, function] += 1


@_part
def _leave_function(s: State, c: int) -> None:
    context = s.contexts[c]
    function = s.frames[c, context["depth"]]["function"]
    if function != UNPLACED:
        s.open_functions[c, function] -= 1
        if not s.open_functions[c, function]:
            _read_clocks(s, c, 1)


@_part
def _read_clocks(s: State, c: int, sign: int) -> None:
    """For the innermost frame's function, as it first opens (-1) or last closes (1)."""
    context = s.contexts[c]
    frame = s.frames[c, context["depth"]]
    s.functions[frame["function"]]["cycles"] += sign * context["cycles"]
    for row in (frame["by_site"], frame["by_jump"]):
        s.calls[row]["cycles"] += sign * context["cycles"]
        s.calls[row]["instructions"] += sign * context["instructions"]


@_part
def _log(s: State, c: int, kind: int, index: int, outermost: bool) -> None:
    total, context = s.total[0], s.contexts[c]
    if total["logging"]:
        move = s.log[total["logged"]]
        total["logged"] += 1
        move["cycle"], move["position"] = total["cycles"], total["instructions"]
        move["cycles"], move["instructions"] = context["cycles"], context["instructions"]
        move["context"], move["kind"], move["index"], move["outermost"] = c, kind, index, outermost
        move["depth"], move["node"] = context["depth"], s.frames[c, context["depth"]]["node"]


@_part
def _pair(pairs: Records, table: np.void, left: int, right: int, add: bool) -> int:
    """The row of a pair in a hash table. If it has none: a new one with `add`, else 0."""
    bucket = (left * 0x9E3779B1 + right * 0x85EBCA6B) >> 16 & (1 << BUCKET_BITS) - 1
    row = table["buckets"][bucket]
    while row and (pairs[row]["left"] != left or pairs[row]["right"] != right):
        row = pairs[row]["next"]
    if add and not row:
        row = table["used"]
        table["used"] += 1
        pair = pairs[row]
        pair["left"], pair["right"], pair["next"] = left, right, table["buckets"][bucket]
        table["buckets"][bucket] = row
    return row
