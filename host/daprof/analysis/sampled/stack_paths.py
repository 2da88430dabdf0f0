"""Call paths from the return addresses that the hardware sends."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.frames import local_calls
from daprof.analysis.sampled.call_graph import CallGraph
from daprof.decode.samples import MISSING, Samples
from daprof.program.flow import Flow
from daprof.program.tables import NONE
from daprof_hdl.retire import Kind

UNRESOLVED = -2
"""In place of a function or a call site: callers that cannot be told."""

Path = tuple[int, ...]


@dataclass(frozen=True)
class Paths:
    """`distinct` holds paths of functions, outermost first, and `index` says which is whose."""

    index: NDArray[np.int64]
    distinct: list[Path]


def sampled_instructions(flow: Flow, samples: Samples) -> NDArray[np.int32]:
    return np.where(samples.foreign, NONE, flow.indices(samples.pc)).astype(np.int32)


def column(flow: Flow, name: str) -> NDArray[np.int32]:
    """A column of the instruction table that gives NONE and UNRESOLVED for themselves."""
    return np.append(flow.instructions[name], (UNRESOLVED, NONE)).astype(np.int32)


def call_sites(flow: Flow, samples: Samples) -> list[Path]:
    """For each of `samples.stacks`, its call instructions, but for those that only jump."""
    addresses = np.array(sorted(set(chain.from_iterable(samples.stacks))), np.int64)
    sites = np.where(addresses == MISSING, UNRESOLVED, NONE)
    for size in (2, 4):
        before = flow.indices(np.maximum(0, addresses - size))
        fits = (column(flow, "size")[before] == size) & (addresses != MISSING)
        sites = np.where(fits, before, sites)
    pushes = column(flow, "jump")[sites] != 1
    site_of = dict(zip(addresses[pushes].tolist(), sites[pushes].tolist(), strict=True))
    return [tuple(site_of[a] for a in stack if a in site_of) for stack in samples.stacks]


def stack_paths(flow: Flow, samples: Samples) -> Paths:
    """A frame whose call cannot have led to the next one is followed by UNRESOLVED: steps were
    lost, or the program switched stacks in a way that the hardware did not follow."""
    graph, functions = CallGraph(flow), column(flow, "function")
    local = local_calls(flow)
    direct = (flow.instructions["kind"] == Kind.CALL.value) & ~local
    callees = np.append(np.where(direct, functions[flow.instructions["target"]], NONE), (NONE,) * 2)
    function_of, callee_of = functions.tolist(), callees.tolist()

    def trail(site: int, inner: int) -> Path:
        """What a frame adds to a path, when the function `inner` comes next."""
        if site == UNRESOLVED:
            return () if inner == UNRESOLVED else (UNRESOLVED,)
        if site != NONE and local[site] and inner == function_of[site]:
            return ()
        reached = graph.successors(callee_of[site])
        plausible = inner < 0 or inner in reached or NONE in reached
        return (function_of[site],) if plausible else (function_of[site], UNRESOLVED)

    sites = call_sites(flow, samples)
    trails: dict[tuple[int, int], Path] = {}
    numbers: dict[Path, int] = {}
    leaves = functions[sampled_instructions(flow, samples)]
    _, first, which = np.unique(
        samples.stack << 32 | leaves + 1, return_index=True, return_inverse=True
    )
    found = []
    for stack, leaf in zip(samples.stack[first].tolist(), leaves[first].tolist(), strict=True):
        path: list[int] = []
        inners = [*(function_of[site] for site in sites[stack]), leaf]
        for key in zip(sites[stack], inners[1:], strict=True):
            if key not in trails:
                trails[key] = trail(*key)
            path += trails[key]
        found.append(numbers.setdefault((*path, leaf), len(numbers)))
    return Paths(np.array(found, np.int64)[which], list(numbers))
