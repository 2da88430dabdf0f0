"""The marks by which the hardware follows a program's loops."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from daprof.program.graph import Graph
from daprof.program.tables import NONE, Mark

SETJMP = frozenset({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"})


class Marker:
    """`loops` are `tables.LOOP`; `innermost` gives each block's, and `pointed_to` are the blocks
    that a computed tail call may reach."""

    def __init__(
        self, graph: Graph, loops: NDArray[np.void], innermost: list[int], pointed_to: list[int]
    ) -> None:
        self._graph, self._innermost = graph, innermost
        self._parent: list[int] = loops["parent"].tolist()
        self._header: list[int] = graph.block_of[loops["header"]].tolist()
        self._end = list(range(1, len(loops) + 1))  # of its descendants
        for loop, parent in reversed(list(enumerate(self._parent))):
            if parent != NONE:
                self._end[parent] = max(self._end[parent], self._end[loop])

        # (target block, the loops that end on the way there, innermost first)
        self._exits = [
            (target, left)
            for block, loop in enumerate(innermost)
            if loop != NONE
            for target in self._ways_out(block, pointed_to)
            if (left := self._left(loop, target))
        ]
        self._longjmps = list(self._find_longjmps(loops["function"]))

    def _ways_out(self, block: int, pointed_to: list[int]) -> list[int]:
        tails = self._graph.tails.get(block)
        return self._graph.successors[block] + (pointed_to if tails == [] else tails or [])

    def _left(self, loop: int, target: int) -> list[int]:
        left = []
        while loop != NONE and not loop <= self._innermost[target] < self._end[loop]:
            left.append(loop)
            loop = self._parent[loop]
        return left

    def _find_longjmps(self, functions: NDArray[np.int32]) -> Iterator[tuple[int, list[int]]]:
        """In a function that calls setjmp, a longjmp may leave any loop."""
        graph, listing = self._graph, self._graph.listing
        unnamed = listing.beginning_with(listing.decoder.saves_context(listing.rows))
        setjmps = set(graph.block_of[listing.named(SETJMP) + unnamed].tolist())
        setjmps |= {block for block, tails in graph.tails.items() if setjmps.intersection(tails)}
        for block, callee in graph.callee.items():
            if callee in setjmps and block + 1 in graph.successors[block]:
                loops = np.flatnonzero(functions == graph.function[block]).tolist()
                yield block + 1, [loop for loop in loops if self._left(loop, block + 1)]

    def marks(self, loops: Iterable[int], max_rank: int, every_jump: bool) -> list[Mark]:
        chosen: set[int] = set()
        for loop in loops:
            while loop != NONE and loop not in chosen:
                chosen.add(int(loop))
                loop = self._parent[loop]
        ranks = self._ranks(chosen, max_rank)
        while too_deep := {loop for loop in chosen if ranks[loop] > max_rank}:
            chosen -= too_deep
            ranks = self._ranks(chosen, max_rank)

        graph = self._graph
        needs: dict[int, set[int]] = defaultdict(set)  # by instruction
        headers = {int(graph.first[self._header[loop]]): loop for loop in chosen}
        for index, loop in headers.items():
            needs[index].add(loop)
        for target, left in self._exits + self._longjmps:
            if not chosen.isdisjoint(left):
                needs[int(graph.first[target])] |= chosen.intersection(left)
        by_function = defaultdict(set)
        for loop in chosen:
            by_function[graph.function[self._header[loop]]].add(loop)
        for block in graph.jumps:
            if every_jump or graph.function[block] in by_function:
                needs[int(graph.last[block])] |= by_function.get(graph.function[block], set())

        jumps = set(graph.last[graph.jumps].tolist())
        return [
            Mark(
                pc=int(graph.listing.pc[index]),
                rank=ranks[self._around(int(graph.block_of[index]), chosen)],
                header=index in headers,
                jump=index in jumps,
                loop=headers.get(index, NONE),
                needed_by=frozenset(needs[index]),
            )
            for index in sorted(needs)
        ]

    def _around(self, block: int, chosen: set[int]) -> int:
        loop = self._innermost[block]
        while loop != NONE and loop not in chosen:
            loop = self._parent[loop]
        return loop

    def outliving_longjmp(self) -> set[int]:
        """The loops that a longjmp out of them may fail to end, because no ranks suit them."""
        return self._order(set(range(len(self._parent))))[1] if self._longjmps else set()

    def _order(self, chosen: set[int]) -> tuple[dict[int, list[tuple[int, int]]], set[int]]:
        """For each loop, those that must rank above it and by how much; and those that cannot.

        A loop ranks above its parent. One that exits into the side of an irreducible region ranks
        above that too, for the mark there must end the one and not the other. So does one that
        calls, and may be left by a longjmp into another loop.
        """
        above: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for loop in chosen:
            above[self._parent[loop]].append((loop, 1))
        for target, left in self._exits:
            entered = self._around(target, chosen)
            if left[-1] in chosen and entered != self._parent[left[-1]]:
                by_header = entered != NONE and self._header[entered] == target
                above[entered].append((left[-1], 0 if by_header else 1))

        def must_reach(loop: int) -> set[int]:
            reached, pending = set(), [loop]
            while pending:
                if (lower := pending.pop()) not in reached:
                    reached.add(lower)
                    pending += [higher for higher, _ in above[lower]]
            return reached

        unranked = set()
        for target, left in self._longjmps:
            entered = self._around(target, chosen)
            for loop in sorted(chosen.intersection(left) & self._calling):
                if entered in must_reach(loop):
                    unranked.add(loop)
                else:
                    above[entered].append((loop, 1))
        return above, unranked

    @cached_property
    def _calling(self) -> set[int]:
        loops = set()
        for block in self._graph.callee:
            loop = self._innermost[block]
            while loop != NONE and loop not in loops:
                loops.add(loop)
                loop = self._parent[loop]
        return loops

    def _ranks(self, chosen: set[int], max_rank: int) -> dict[int, int]:
        above, _ = self._order(chosen)
        ranks, pending = {NONE: 1}, [NONE]
        while pending:
            lower = pending.pop()
            for loop, step in above[lower]:
                rank = min(ranks[lower] + step, max_rank + 1)
                if rank > ranks.get(loop, 0):
                    ranks[loop] = rank
                    pending.append(loop)
        return ranks
