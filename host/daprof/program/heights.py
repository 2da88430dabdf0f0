"""How far sp lies below its value at the frame's call, at each instruction."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from daprof.program.graph import Graph
from daprof.program.tables import NONE
from daprof.program.values import Trail

PROLOGUE = 16  # instructions in which a function sets its frame pointer

Move = tuple[int, int]
"""(instruction, bytes): a value that lies so far below what sp was before that instruction."""


def find_heights(graph: Graph) -> NDArray[np.int32]:
    return _Heights(graph).solve()


class _Heights:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._listing = graph, graph.listing
        self._sp = graph.listing.decoder.sp
        self._before: dict[int, int] = {}  # at each block's start, and around each move of sp
        self._moves: dict[int, list[int]] = defaultdict(list)
        for index in np.flatnonzero(self._listing.rows["moves_stack"]).tolist():
            self._moves[int(graph.block_of[index])].append(index)

    def solve(self) -> NDArray[np.int32]:
        graph = self._graph
        starts: dict[int, int] = {}
        pending = [(root, 0) for root in reversed(graph.roots())]
        while pending:
            block, height = pending.pop()
            if block in starts:
                if starts[block] in (height, NONE):
                    continue
                height = NONE  # two paths disagree
            starts[block] = height
            pending += self._leave(block, height)

        self._before = {int(first): NONE for first in graph.first} | self._before
        known = np.array(sorted(self._before), np.int64)
        values = np.array([self._before[index] for index in known.tolist()], np.int32)
        return np.repeat(values, np.diff(known, append=len(self._listing)))

    def _leave(self, block: int, height: int) -> list[tuple[int, int]]:
        """Fills in a block, and gives the height at each successor."""
        graph = self._graph
        last = int(graph.last[block])
        self._before[int(graph.first[block])] = height
        skipped = height  # if the conditional moves do not run
        shown = height
        for index in self._moves.get(block, ()):
            self._before[index] = shown
            operation = self._listing.operation(index)
            if operation.writes >> self._sp & 1:
                height = self._assigned(index, height)
            elif height != NONE:
                height = max(height + operation.growth, NONE)
            skipped = skipped if operation.conditional else height
            shown = height if height == skipped else NONE
            if index < last:
                self._before[index + 1] = shown
        if not self._listing.rows["conditional"][last]:
            return [(successor, shown) for successor in graph.successors[block]]
        # Conditional moves before a conditional transfer are its epilogue.
        return [(s, skipped if s == block + 1 else height) for s in graph.successors[block]]

    def _assigned(self, index: int, height: int) -> int:
        move = self._result(self._listing.trail(index), index, 0)
        if move is None:
            return NONE
        anchor, growth = move
        if anchor != index:
            first = int(self._graph.first[self._graph.block_of[anchor]])
            known = (i for i in range(anchor, first - 1, -1) if i in self._before)
            height = self._before.get(next(known, NONE), NONE)
        return NONE if height == NONE else max(height + growth, NONE)

    def _result(self, trail: Trail, index: int, at: int) -> Move | None:
        """The result of the instruction `at` places before `index`, if it derives from sp."""
        operation = trail.operations[at]
        if operation.result is None or operation.width:
            return None
        total, variables = trail.split(at)
        if [scale for _, scale in variables] != [1]:
            return None
        register = variables[0][0]
        if register == self._sp:
            source: Move | None = (index - at, 0)
        elif (writer := trail.writer(at, register)) is not None:
            source = self._result(trail, index, writer)
        else:
            source = self._frame_pointer(index - at, register)
        return source and (source[0], source[1] - (total + (1 << 31)) % (1 << 32) + (1 << 31))

    def _frame_pointer(self, user: int, register: int) -> Move | None:
        listing = self._listing
        function = listing.function[user]
        if register not in listing.decoder.frame_pointers or function == NONE:
            return None
        entry = int(listing.entries[function])
        for index in range(entry, min(entry + PROLOGUE, user)) if entry != NONE else ():
            if listing.operation(index).result == register and (
                move := self._result(listing.trail(index), index, 0)
            ):
                return move
        return None
