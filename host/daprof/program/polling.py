"""Tells the loops that only wait."""

from daprof.program.graph import Graph
from daprof.program.loops import Loop

LONGEST = 32  # instructions


def is_polling(graph: Graph, loop: Loop) -> bool:
    """Whether the loop stores nothing, calls nothing and carries no register from one pass to the
    next, so that only a device or an interrupt can end it."""
    if loop.children or any(block in graph.callee for block in loop.nodes):
        return False
    spans = {block: range(graph.first[block], graph.last[block] + 1) for block in loop.nodes}
    if sum(map(len, spans.values())) > LONGEST:
        return False

    written = 0
    uses, defines = dict.fromkeys(spans, 0), dict.fromkeys(spans, 0)
    for block, span in spans.items():
        for operation in map(graph.listing.operation, span):
            if operation.effects:
                return False
            uses[block] |= operation.reads & ~defines[block]
            defines[block] |= 0 if operation.conditional else operation.writes
            written |= operation.writes
        if uses[loop.header] & written:
            return False

    for _ in spans:  # what a later block reads, an earlier one needs unless it writes it
        for block in spans:
            for successor in graph.successors[block]:
                if successor in spans and successor != loop.header:
                    uses[block] |= uses[successor] & ~defines[block]
    return not uses[loop.header] & written
