"""The call graph."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from daprof.program.graph import Graph
from daprof.program.tables import CALL, FUNCTION, NONE

MAIN = frozenset({"main"})


def find_calls(graph: Graph, edges: NDArray[np.void]) -> NDArray[np.void]:
    function = np.array([*graph.function, NONE], np.int32)
    crossing = edges[function[edges["source"]] != function[edges["target"]]]
    ways = [(block, callee, False) for block, callee in graph.callee.items()]
    ways += [(b, t, True) for b, targets in graph.tails.items() for t in targets or [NONE]]
    ways += [(source, target, True) for source, target in crossing.tolist()]
    blocks, targets, tails = np.array(sorted(ways), np.int64).reshape(-1, 3).T

    calls = np.zeros(len(ways), CALL)
    calls["site"], calls["target"] = graph.last[blocks], np.append(graph.first, NONE)[targets]
    calls["caller"], calls["callee"], calls["tail"] = function[blocks], function[targets], tails
    return calls


def describe_functions(graph: Graph, calls: NDArray[np.void]) -> NDArray[np.void]:
    listing = graph.listing
    functions = np.zeros(len(listing.entries), FUNCTION)
    functions["entry"] = entries = listing.entries
    coded = entries != NONE
    functions["address_taken"][coded] = listing.address_taken[entries[coded]]
    functions["returns"][coded] = np.array(graph.returns)[graph.block_of[entries[coded]]]

    # NONE stands for any computed target.
    callees = defaultdict(set, {NONE: set(np.flatnonzero(functions["address_taken"]).tolist())})
    for caller, callee in calls[["caller", "callee"]].tolist():
        if caller != NONE:
            callees[caller].add(callee)
    starts = listing.named(MAIN) or [listing.index(listing.program.entry)]
    level = {int(listing.function[start]) for start in starts if start != NONE} - {NONE}
    functions["distance"] = NONE
    seen, distance = set(level), 0
    while level:
        functions["distance"][list(level)] = distance
        level = set().union(*(callees[function] for function in level))
        if NONE in level:
            level = (level | callees.pop(NONE, set())) - {NONE}
        level -= seen
        seen |= level
        distance += 1
    return functions
