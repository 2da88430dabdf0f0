"""The arrays in which the kernel follows a path and keeps its totals.

Tables by instruction, function or loop have one more row, the last, which index -1 selects: for
unknown code, for code in no function, and for time outside loops.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.frames import function_names, is_runtime, local_calls
from daprof.analysis.loop_rows import loop_ends
from daprof.program.flow import Flow
from daprof.program.tables import NONE
from daprof_hdl.retire import Kind

MAX_PATHS = 100_000
MAX_PATH_DEPTH = 256
MAX_OWNERS = 256  # tasks, and handlers too; the last one stands for all the rest
EXACT_TRIPS = 16  # longer executions are counted by powers of two
TRIP_BINS = EXACT_TRIPS + 64
_MOST_POPS = 1 << 16
BUCKET_BITS = 16

# In place of a function.
FOLDED = -2  # in the tree: the callers that are left out
UNPLACED = -3  # in a frame or a handler's row: nothing has run in it yet

# Owners of time. Tasks come first, then handlers, and each one's number is that of its tree's root.
FIRST_HANDLER = MAX_OWNERS
UNKNOWN_OWNER = 2 * MAX_OWNERS


def record(**fields: object) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


SITE = record(
    function=np.int32,
    loop=np.int32,  # the innermost
    header=np.bool_,
    entry=np.bool_,  # of its function
    stub=np.bool_,  # a jump to a register, by which a function anywhere near makes its calls
    local=np.bool_,  # its block ends with one of `local_calls`
    rise=np.int64,  # how much more often it ran than the instruction before it
    cycles=np.int64,  # of the runs that began here
)
CONTEXT = record(
    cycles=np.int64,  # its own clocks, which stand still while it does not run
    instructions=np.int64,
    depth=np.int32,  # of the innermost frame, or -1
    top=np.int32,  # of the stack of executions
    owner=np.int32,
    previous=np.int32,  # the last instruction that it ran, or NONE
    resumed=np.bool_,  # what came before the next run is not known
)
FRAME = record(
    function=np.int32,
    node=np.int32,  # of the calling-context tree
    caller=np.int32,  # the node under which its functions go
    local=np.bool_,  # pushed by one of `local_calls`
    site=np.int32,  # the instruction that pushed it, or NONE
    jump=np.int32,  # the last tail call in it, but for those among runtime routines; or NONE
    by_site=np.int32,  # its function's rows in `calls`; 0 for none
    by_jump=np.int32,
)
EXECUTION = record(
    loop=np.int32,  # NONE at the bottom of each frame's executions
    end=np.int32,  # the loops before this one, from `loop` on, are within it
    trips=np.int64,  # negative if it began unseen
)
LOOP_TOTAL = record(
    parent=np.int32,
    end=np.int32,
    iterations=np.int64,
    cycles=np.int64,
    instructions=np.int64,
    self_cycles=np.int64,
    unknown=np.bool_,  # unknown code ran in its frame while it was open
)
TRIP_BIN = record(executions=np.int64, least=np.int64, most=np.int64)
FUNCTION_TOTAL = record(calls=np.int64, cycles=np.int64, runtime=np.bool_)
OWNER = record(
    function=np.int32,  # at which a handler is entered
    entries=np.int64,
    instructions=np.int64,
    cycles=np.int64,
)
# An entry of a hash table. A node of the calling-context tree is (parent, function), with its calls
# and own cycles; an edge is (source, target), with its count. A call is (site, function) or
# (TAIL - jump, function), with its count and inclusive costs.
PAIR = record(
    left=np.int32,
    right=np.int32,
    next=np.int32,
    count=np.int64,
    cycles=np.int64,
    instructions=np.int64,
)
TAIL = -2
TABLE = np.dtype([("used", np.int32), ("buckets", np.int32, (1 << BUCKET_BITS,))])
NODES, EDGES, CALLS = 0, 1, 2
MOVE = record(
    cycle=np.int64,  # of all contexts
    position=np.int64,  # the instructions before it, likewise
    seen_from=np.int64,  # for the listener's use
    cycles=np.int64,  # its context's own clocks
    instructions=np.int64,
    index=np.int32,
    node=np.int32,  # of the innermost frame
    depth=np.int32,
    context=np.uint8,
    kind=np.uint8,
    outermost=np.bool_,  # the loop has no other execution open in the context
)
TOTAL = record(
    logging=np.bool_,
    logged=np.int64,  # rows of the log
    cycles=np.int64,  # of all contexts
    instructions=np.int64,
    running=np.int32,  # the context that ran last, or NONE
    task_contexts=np.int32,
    tasks=np.int32,
    task=np.int32,  # the owner that ran last, handlers aside
    deepest=np.int32,  # call
    idle=np.int64,
    waits=np.int64,
    waiting=np.bool_,  # the last run was the early part of a wait
)

Records = NDArray[np.void]


class Move(IntEnum):
    """What a row of the log tells of a context's stack of frames and loops."""

    RUN = 0  # it runs from now on, for the owner `index`
    FRAME = 1  # a frame is pushed
    FUNCTION = 2  # the innermost frame now runs the function `index`
    LOCAL = 3  # or a subroutine of its caller's function
    LOOP = 4  # the loop `index` is pushed
    POP = 5  # the loop `index`, or if that is NONE, the frame at `depth`
    CALL = 6  # that function's arrival counts as a call
    ABANDON = 7  # the pops that follow are no returns: how those calls end is unknown


class State(NamedTuple):
    total: Records  # one row
    sites: Records
    contexts: Records
    frames: Records  # by context and depth
    executions: Records  # by context and height
    loops: Records
    trips: Records  # by loop and bin
    functions: Records
    open_loops: NDArray[np.int32]  # by context and loop: how many executions are open
    open_functions: NDArray[np.int32]
    owners: Records
    tables: Records
    nodes: Records
    edges: Records
    calls: Records
    log: Records


def start(flow: Flow, tasks: int, contexts: int) -> State:
    """The state before any run."""
    loops, functions = len(flow.loops) + 1, len(flow.functions) + 1
    state = State(
        total=np.zeros(1, TOTAL),
        sites=_sites(flow),
        contexts=np.zeros(contexts, CONTEXT),
        frames=np.zeros((contexts, 64), FRAME),
        executions=np.zeros((contexts, 64), EXECUTION),
        loops=np.zeros(loops, LOOP_TOTAL),
        trips=np.zeros((loops, TRIP_BINS), TRIP_BIN),
        functions=np.zeros(functions, FUNCTION_TOTAL),
        open_loops=np.zeros((contexts, loops), np.int32),
        open_functions=np.zeros((contexts, functions), np.int32),
        owners=np.zeros(UNKNOWN_OWNER + 1, OWNER),
        tables=np.zeros(3, TABLE),
        nodes=np.zeros(2 * UNKNOWN_OWNER, PAIR),
        edges=np.zeros(1024, PAIR),
        calls=np.zeros(1024, PAIR),
        log=np.zeros(1, MOVE),
    )
    state.total["task_contexts"], state.total["task"] = tasks, NONE
    for field in ("depth", "top", "owner"):
        state.contexts[field] = NONE
    state.loops["parent"][:-1], state.loops["end"][:-1] = flow.loops["parent"], loop_ends(flow)
    state.owners["function"] = UNPLACED
    state.functions["runtime"] = [is_runtime(name) for name in function_names(flow)]
    state.tables["used"] = UNKNOWN_OWNER, 1, 1  # row 0 is never in a bucket, so 0 ends a chain
    return state


def with_room(state: State, margin: int) -> State:
    """The same state, with at least `margin` free rows in each stack and hash table."""
    tops, pairs = state.contexts["top"].tolist(), state.tables["used"].tolist()
    # One run can close all that is open, and so can the end, in every context.
    moves = sum(tops) + 2 * (len(tops) + _MOST_POPS) + 4 * margin
    return state._replace(
        frames=grown(state.frames, tops, margin),
        executions=grown(state.executions, tops, margin),
        nodes=grown(state.nodes, [pairs[NODES]], margin),
        edges=grown(state.edges, [pairs[EDGES]], margin),
        calls=grown(state.calls, [pairs[CALLS]], margin),
        log=grown(state.log, [0], moves if state.total["logging"][0] else 0),
    )


def grown(array: Records, used: list[int], margin: int) -> Records:
    """The array, or a longer copy: each of its rows has `margin` entries after the one `used`."""
    if max(used) + margin < array.shape[-1]:
        return array
    larger = np.zeros((*array.shape[:-1], 2 * (max(used) + margin)), array.dtype)
    # Untouched pages take no memory, so one deep stack does not cost a copy in each context.
    for new, old, last in zip(np.atleast_2d(larger), np.atleast_2d(array), used, strict=True):
        kept = old[: last + 1]
        new[: len(kept)] = kept
    return larger


def _sites(flow: Flow) -> Records:
    sites = np.zeros(len(flow.instructions) + 1, SITE)
    for field in ("function", "loop"):
        sites[field] = np.append(flow.instructions[field], NONE)
    sites["header"][flow.loops["header"]] = True
    sites["stub"][:-1] = flow.instructions["kind"] == Kind.COMPUTED_JUMP.value
    lasts = flow.blocks["first"] + flow.blocks["count"] - 1
    sites["local"][:-1] = local_calls(flow)[lasts][flow.instructions["block"]]
    entries = flow.functions["entry"]
    sites["entry"][entries[entries != NONE]] = True
    return sites
