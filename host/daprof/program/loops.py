"""The loops of a directed graph: natural loops, and irreducible regions around some of them."""

from collections.abc import Set
from dataclasses import dataclass, field

import numpy as np
import rustworkx

from daprof.program.tables import NONE

Successors = list[list[int]]


@dataclass(eq=False)
class Loop:
    header: int
    irreducible: bool
    nodes: list[int]  # those in no inner loop
    parent: "Loop | None" = None
    children: list["Loop"] = field(default_factory=list)


def find_loops(
    successors: Successors, roots: list[int], dispatchers: Set[int] = frozenset()
) -> list[Loop]:
    """All loops, in preorder. Nodes that no root reaches have loops too, but disturb no others.

    `dispatchers` are the nodes that end in a computed jump.
    """
    nest = _Nest(_rooted(successors, roots), dispatchers)
    loops = {header: Loop(header, header in nest.irreducible, [header]) for header in nest.headers}
    for member, header in sorted(nest.owner.items()):
        if member in loops:
            loops[member].parent = loops[header]
            loops[header].children.append(loops[member])
        else:
            loops[header].nodes.append(member)

    ordered: list[Loop] = []
    pending = [loops[header] for header in sorted(loops.keys() - nest.owner.keys(), reverse=True)]
    while pending:
        ordered.append(pending.pop())
        pending += reversed(ordered[-1].children)
    return ordered


def _rooted(successors: Successors, roots: list[int]) -> Successors:
    """The graph with one more node, the last, from which every node is reached. Each further root
    that this takes loses its edges to what was reached before."""
    count = len(successors)
    graph, group = [*successors, list(roots)], [NONE] * count

    def flood(pending: list[int], number: int) -> list[int]:
        reached = []
        while pending:
            node = pending.pop()
            if group[node] == NONE:
                group[node] = number
                reached.append(node)
                pending += successors[node]
        return reached

    flood(list(roots), count)
    for orphan in range(count):
        if group[orphan] == NONE:
            graph[count].append(orphan)
            for node in flood([orphan], orphan):
                graph[node] = [target for target in graph[node] if group[target] == orphan]
    return graph


def _digraph(count: int, edges: list[tuple[int, int]]) -> "rustworkx.PyDiGraph[None, None]":
    graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from([None] * count)
    graph.extend_from_edge_list(edges)
    return graph


class _Nest:
    """Finds the natural loops, innermost first, and collapses each into its header. A loop's
    *members* are then its other nodes and the headers of its children. Cycles among members are
    the irreducible regions."""

    def __init__(self, graph: Successors, dispatchers: Set[int]) -> None:
        self._graph, self._dispatchers = graph, dispatchers
        predecessors: Successors = [[] for _ in graph]
        self._predecessors = predecessors
        for node, targets in enumerate(graph):
            for target in targets:
                predecessors[target].append(node)
        self.headers: set[int] = set()
        self.irreducible: set[int] = set()
        self.owner: dict[int, int] = {}  # for each member, the header of its loop
        self._collapsed = list(range(len(graph)))
        self._sources: dict[int, list[int]] = {}  # of each member, among those of its loop

        order, position, extent = self._dominator_tree()
        for header in reversed(order):
            low, high = position[header], position[header] + extent[header]
            latches = [node for node in predecessors[header] if low <= position[node] < high]
            if latches:
                self._collapse(header, latches)
        for node in order:
            if node not in self.owner:
                self._members_before(node)
        self._add_regions()

    def _dominator_tree(self) -> tuple[list[int], list[int], list[int]]:
        """The nodes in the tree's preorder, each one's position there, and its subtree's size."""
        root = len(self._graph) - 1
        edges = [(node, target) for node, targets in enumerate(self._graph) for target in targets]
        dominator = rustworkx.immediate_dominators(_digraph(root + 1, edges), root)
        dominator.pop(root)
        children: Successors = [[] for _ in self._graph]
        for node, parent in dominator.items():
            children[parent].append(node)
        order: list[int] = []
        pending = [root]
        position, extent = [0] * (root + 1), [1] * (root + 1)
        while pending:
            node = pending.pop()
            position[node] = len(order)
            order.append(node)
            pending += children[node]
        for node in reversed(order[1:]):
            extent[dominator[node]] += extent[node]
        return order, position, extent

    def _find(self, node: int) -> int:
        collapsed = self._collapsed
        while collapsed[node] != node:
            collapsed[node] = collapsed[collapsed[node]]
            node = collapsed[node]
        return node

    def _members_before(self, member: int) -> list[int]:
        before = [m for m in map(self._find, self._predecessors[member]) if m != member]
        self._sources[member] = before
        return before

    def _collapse(self, header: int, latches: list[int]) -> None:
        members, pending = {header}, [self._find(latch) for latch in latches]
        while pending:
            member = pending.pop()
            if member not in members:
                members.add(member)
                pending += self._members_before(member)
        self.headers.add(header)
        for member in members - {header}:
            self._collapsed[member] = self.owner[member] = header

    def _add_regions(self) -> None:
        edges = [(source, m) for m, sources in self._sources.items() for source in sources]
        components = rustworkx.strongly_connected_components(_digraph(len(self._graph), edges))
        regions = [sorted(members) for members in components if len(members) > 1]
        cyclic = {member for members in regions for member in members}
        for members in regions:
            header = self._first_dispatch(members)
            if header == NONE or header in cyclic or header in self.headers:
                header = self._busiest(members)
            self.headers.add(header)
            self.irreducible.add(header)
            self.owner |= {member: header for member in members if member != header}

    def _first_dispatch(self, members: list[int]) -> int:
        """For threaded code, the one computed jump that leads into it; else NONE. Each of its
        handlers may go to any other, so none of them is sure to run."""
        before = {source for m in members for source in self._sources[m]}.difference(members)
        threaded = len(self._dispatchers & set(members)) + len(self.headers & set(members)) > 2
        single = len(before) == 1 and before <= self._dispatchers
        return before.pop() if threaded and single else NONE

    def _busiest(self, members: list[int]) -> int:
        """The header for a region: the node that a random walk from its entries visits most, so
        that it is reached early and on most passes. A natural loop keeps its own if it can."""
        number = {member: index for index, member in enumerate(members)}
        edges = [(number.get(s, NONE), number[m]) for m in members for s in self._sources[m]]
        sources, targets = np.array(edges).T
        inside, count = sources != NONE, len(members)
        visits = walkers = np.bincount(targets[~inside], minlength=count).astype(float)
        sources, targets = sources[inside], targets[inside]
        share = 0.98 / np.bincount(sources)[sources]
        for _ in range(min(4 * count, 100)):
            walkers = np.bincount(targets, walkers[sources] * share, count)
            visits = visits + walkers
        return max(members, key=lambda m: (m not in self.headers, round(visits[number[m]], 6)))
