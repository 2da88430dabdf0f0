"""Seeded random graphs, from tidy to tangled."""


def random_graph(generator):
    """Each node's successors: at most two, with most edges short."""
    count, reach = generator.randrange(2, 26), generator.choice((2, 4, 25))
    graph = []
    for node in range(count):
        near = range(max(node - reach, 0), min(node + reach + 1, count))
        onward = {node + 1} if node + 1 < count and generator.random() < 0.9 else set()
        branch = {generator.choice(near)} if generator.random() < 0.7 else set()
        graph.append(sorted(onward | branch))
    return graph


def reached(graph, starts, avoiding=()):
    seen, pending = set(), list(starts)
    while pending:
        node = pending.pop()
        if node not in seen and node not in avoiding:
            seen.add(node)
            pending += graph[node]
    return seen
