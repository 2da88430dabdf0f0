"""The loops of a directed graph: natural loops, and irreducible regions around some of them."""

from dataclasses import dataclass, field

import numpy as np
import rustworkx

from daprof.program.tables import NONE

Successors = list[list[int]]


@dataclass(eq=False)
class Loop:
    header: int
    irreducible: bool = False
    parent: "Loop | None" = None
    nodes: list[int] = field(default_factory=list)  # those in no inner loop
    children: list["Loop"] = field(default_factory=list)


def find_loops(successors: Successors, roots: list[int]) -> list[Loop]:
    """All loops, in preorder. Nodes that no root reaches have loops too, but disturb no others."""
    graph = _rooted(successors, roots)
    predecessors: Successors = [[] for _ in graph]
    for node, targets in enumerate(graph):
        for target in targets:
            predecessors[target].append(node)
    nest = _Nest(graph, predecessors)
    for members in nest.regions():
        nest.add_region(members)

    ordered: list[Loop] = []
    pending = sorted((loop for loop in nest.loops if not loop.parent), key=lambda c: -c.header)
    while pending:
        ordered.append(pending.pop())
        pending += sorted(ordered[-1].children, key=lambda child: -child.header)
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
    """Finds the natural loops, innermost first, collapsing each into its header."""

    def __init__(self, graph: Successors, predecessors: Successors) -> None:
        self._graph, self._predecessors = graph, predecessors
        self.loops: list[Loop] = []
        self._headed: dict[int, Loop] = {}
        self._owner: dict[int, Loop] = {}  # of a node, or of the loop that it heads
        self._collapsed = list(range(len(graph)))
        self._sources: dict[int, list[int]] = {}  # of each member, among those of its loop

        order, position, extent = self._dominator_tree()
        for header in reversed(order):
            low, high = position[header], position[header] + extent[header]
            latches = [node for node in predecessors[header] if low <= position[node] < high]
            if latches:
                self._collapse(header, latches)
        for node in order:
            if node not in self._owner:
                self._members_before(node)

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
        loop = Loop(header, nodes=[header])
        for member in members - {header}:
            self._collapsed[member] = header
            self._adopt(loop, member)
        self._headed[header] = loop
        self.loops.append(loop)

    def _adopt(self, loop: Loop, member: int) -> None:
        self._owner[member] = loop
        if inner := self._headed.get(member):
            inner.parent = loop
            loop.children.append(inner)
        else:
            loop.nodes.append(member)

    def regions(self) -> list[list[int]]:
        """The cycles that remain without the back edges, those in inner loops first."""
        edges = [(source, m) for m, sources in self._sources.items() for source in sources]
        graph = _digraph(len(self._graph), edges)
        cycles = [sorted(c) for c in rustworkx.strongly_connected_components(graph) if len(c) > 1]
        found: dict[Loop | None, int] = {loop: index for index, loop in enumerate(self.loops)}
        return sorted(cycles, key=lambda cycle: found.get(self._owner.get(cycle[0]), len(found)))

    def add_region(self, members: list[int]) -> None:
        parent = self._owner.get(members[0])
        region = Loop(self._busiest(members), irreducible=True, parent=parent)
        for member in members:
            self._adopt(region, member)
        if merged := self._headed.get(region.header):
            region.children.remove(merged)
            region.nodes += merged.nodes
            region.children += merged.children
            for child in merged.children:
                child.parent = region
            self.loops.remove(merged)
        if parent:
            parent.nodes = [node for node in parent.nodes if self._owner.get(node) is not region]
            parent.children = [child for child in parent.children if child.parent is parent]
            parent.children.append(region)
        self.loops.append(region)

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
        return max(members, key=lambda m: (m not in self._headed, round(visits[number[m]], 6)))
