"""Guesses from the code alone which loops are worth a place in a map too small for all."""

from collections import Counter, defaultdict

import numpy as np

from daprof.program.flow import Flow
from daprof.program.tables import NONE, Mark


class LoopChoice:
    """Takes whole functions: first the program's own and what they call in loops, then the rest
    of the C library, each nearest `main` first. `marks` are those of all loops."""

    def __init__(self, flow: Flow, marks: list[Mark]) -> None:
        owners = flow.loops["function"].tolist()
        self._loops: dict[int, list[int]] = defaultdict(list)
        for loop, function in enumerate(owners):
            self._loops[function].append(loop)
        self._costs = Counter(f for mark in marks for f in {owners[n] for n in mark.needed_by})
        likely = _likely_hot(flow)

        def remoteness(function: int) -> tuple[bool, bool, int, int]:
            distance = NONE if function == NONE else int(flow.functions["distance"][function])
            return distance == NONE, function not in likely, distance, self._costs[function]

        self._order = sorted(self._loops, key=remoteness)

    def within(self, room: int) -> list[int]:
        """Loops that need no more than `room` marks."""
        chosen = []
        for function in self._order:
            if self._costs[function] <= room:
                room -= self._costs[function]
                chosen += self._loops[function]
        return chosen


def _likely_hot(flow: Flow) -> set[int]:
    """C reserves names that begin with an underscore for its library's inner parts."""
    own = {n for n, function in enumerate(flow.symbols.functions) if function.name[0] != "_"}
    callees = defaultdict(list)
    for caller, callee in flow.calls[["caller", "callee"]].tolist():
        callees[caller].append(callee)
    looped = flow.instructions["loop"][flow.calls["site"]] != NONE
    pending = flow.calls["callee"][looped & np.isin(flow.calls["caller"], list(own))].tolist()
    repeated = {NONE}
    while pending:
        if (function := pending.pop()) not in repeated:
            repeated.add(function)
            pending += callees[function]
    return own | repeated
