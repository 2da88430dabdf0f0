"""A program's instructions, basic blocks, loops and calls."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from daprof.program.calls import describe_functions, find_calls
from daprof.program.graph import Graph
from daprof.program.heights import find_heights
from daprof.program.listing import Listing, positions
from daprof.program.loops import find_loops
from daprof.program.marks import Marker
from daprof.program.polling import is_polling
from daprof.program.switching import find_stack_switchers
from daprof.program.tables import BLOCK, EDGE, INSTRUCTION, LOOP, NONE, Mark


class Flow:
    """`instructions`, `blocks`, `edges`, `loops`, `functions` and `calls` are structured arrays,
    with the dtypes in `tables`."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._graph = graph = Graph(listing)
        self.symbols = listing.symbols

        self.blocks = np.zeros(len(graph.first), BLOCK)
        self.blocks["first"], self.blocks["count"] = graph.first, graph.last - graph.first + 1
        self.blocks["function"], self.blocks["loop"] = graph.function, NONE
        self.loops = self._tabulate_loops()

        self.instructions = np.zeros(len(listing), INSTRUCTION)
        for name in ("pc", "word", "size", "kind", "conditional"):
            self.instructions[name] = listing.rows[name]
        self.instructions["target"] = listing.target
        self.instructions["block"] = graph.block_of
        self.instructions["function"] = listing.function
        self.instructions["loop"] = self.blocks["loop"][graph.block_of]
        self.instructions["jump"][graph.last[graph.jumps]] = True

    def _tabulate_loops(self) -> NDArray[np.void]:
        graph = self._graph
        found = find_loops(graph.successors, graph.roots(), graph.dispatchers())
        number = {loop: index for index, loop in enumerate(found)}
        rows: list[tuple[int, int, int, int, bool, bool]] = []
        for index, loop in enumerate(found):
            self.blocks["loop"][loop.nodes] = index
            parent = number[loop.parent] if loop.parent else NONE
            level = 1 if parent == NONE else rows[parent][2] + 1
            header, function = graph.first[loop.header], graph.function[loop.header]
            polling = is_polling(graph, loop)
            rows.append((header, parent, level, function, loop.irreducible, polling))
        return np.array(rows, LOOP)

    @cached_property
    def edges(self) -> NDArray[np.void]:
        successors = enumerate(self._graph.successors)
        return np.array([(block, s) for block, targets in successors for s in targets], EDGE)

    @cached_property
    def calls(self) -> NDArray[np.void]:
        return find_calls(self._graph, self.edges)

    @cached_property
    def functions(self) -> NDArray[np.void]:
        return describe_functions(self._graph, self.calls)

    @cached_property
    def heights(self) -> NDArray[np.int32]:
        """For each instruction, the bytes by which sp lies below its value at the frame's call,
        before the instruction runs; NONE where the code does not fix that, as after alloca."""
        return find_heights(self._graph)

    def indices(self, pcs: ArrayLike) -> NDArray[np.int32]:
        """The instruction at each pc, Thumb bit included, or NONE."""
        return positions(self._listing.pc, pcs)

    def successors(self, block: int) -> NDArray[np.int32]:
        return np.array(self._graph.successors[block], np.int32)

    def marks(
        self, loops: Iterable[int] | None = None, *, max_rank: int = 15, every_jump: bool = True
    ) -> list[Mark]:
        """The loop map for `loops` and the loops around them, or for all, sorted by pc.

        A loop whose rank would pass `max_rank` gets no header. Without `every_jump`, a call that
        only jumps is marked only where a loop needs it; call stacks then hold false frames.
        """
        chosen = range(len(self.loops)) if loops is None else loops
        return self._marker.marks(chosen, max_rank, every_jump)

    @cached_property
    def outliving_longjmp(self) -> set[int]:
        """The loops that the marks may end too late after a longjmp out of them."""
        return self._marker.outliving_longjmp()

    @cached_property
    def stack_switchers(self) -> list[int]:
        """The functions that may return on another task's stack."""
        return find_stack_switchers(self._graph)

    @cached_property
    def _marker(self) -> Marker:
        listing, graph = self._listing, self._graph
        pointed_to = graph.block_of[listing.address_taken]
        return Marker(graph, self.loops, self.blocks["loop"].tolist(), pointed_to.tolist())
