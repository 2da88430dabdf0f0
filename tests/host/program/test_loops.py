"""Loops of random graphs, against the textbook's definitions computed naively."""

import random

from daprof.program.loops import find_loops
from tests.host.program.graphs import random_graph, reached


def natural_loops(graph, live):
    """Each header's body. A node dominates what cannot be reached without it."""
    reverse = [[node for node in live if target in graph[node]] for target in range(len(graph))]
    bodies = {}
    for header in live:
        dominated = live - reached(graph, [0], avoiding={header})
        if latches := dominated.intersection(reverse[header]):
            bodies[header] = {header} | reached(reverse, latches, avoiding={header})
    return bodies


def body(loop):
    return set(loop.nodes).union(*map(body, loop.children))


def test_random_graphs():
    regions = 0
    for seed in range(1500):
        graph = random_graph(random.Random(seed))
        live = reached(graph, [0])
        everything = find_loops(graph, [0])
        loops = [loop for loop in everything if loop.header in live]
        natural = natural_loops(graph, live)
        merged = {loop.header for loop in loops if loop.irreducible}
        assert {loop.header: body(loop) for loop in loops if not loop.irreducible} == {
            header: nodes for header, nodes in natural.items() if header not in merged
        }, seed

        owned = [node for loop in everything for node in loop.nodes]
        assert len(owned) == len(set(owned)), seed
        on_cycle = {node for node in live if node in reached(graph, graph[node])}
        assert live.intersection(owned) == on_cycle, seed
        for loop in loops:
            assert loop.header in loop.nodes, seed
            assert not loop.parent or loop in loop.parent.children, seed
            if loop.irreducible:
                regions += 1
                check_region(graph, live, natural, loop)
    assert regions > 300


def check_region(graph, live, natural, loop):
    """It is all that is strongly connected within its parent, and has several entries."""
    nodes, parent = body(loop), loop.parent
    entries = {target for node in live - nodes for target in graph[node]} & nodes
    assert len(entries) > 1
    if loop.header in natural:
        assert nodes == set().union(*(inner for inner in natural.values() if inner < nodes))
    around = min(
        (inner for inner in natural.items() if inner[1] > nodes),
        key=lambda i: len(i[1]),
        default=None,
    )
    outside = live - around[1] | {around[0]} if around else set()
    forward = reached(graph, [loop.header], outside)
    assert nodes == {node for node in forward if loop.header in reached(graph, [node], outside)}
    assert bool(parent) == bool(around)


def test_unreachable_code_does_not_open_a_loop():
    (loop,) = find_loops([[1], [2], [1], [2]], [0])
    assert (loop.header, loop.irreducible, body(loop)) == (1, False, {1, 2})


def test_a_region_is_headed_by_a_node_on_every_pass():
    # 1 and 2 are entries, and alternatives on the way round through 3.
    (region,) = find_loops([[1, 2], [3], [3], [1, 2, 4], []], [0])
    assert (region.header, region.irreducible) == (3, True)


def test_depth_meets_no_recursion_limit():
    depth = 3000
    graph = [[node + 1] for node in range(depth)]
    graph += [[depth - 1 - level, depth + level + 1] for level in range(depth)] + [[]]
    loops = find_loops(graph, [0])
    assert [loop.header for loop in loops] == list(range(depth))
    assert [loop.parent for loop in loops[1:]] == loops[:-1]
