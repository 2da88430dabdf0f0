"""All the code that would go into hardware with a loop: its inner loops, and what it calls."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import rustworkx

from daprof.analysis.loop_rows import loop_ends
from daprof.profile import Profile
from daprof.program.flow import Flow
from daprof.program.tables import NONE
from daprof_hdl.retire import Kind


@dataclass(frozen=True, kw_only=True)
class Extent:
    inner: frozenset[int]  # the headers of the loop and of those inside it
    called: frozenset[int]  # and of the loops in what it calls
    instructions: int
    data_stalls: int  # cycles, as far as the capture tells
    obstacle: str | None


class Extents:
    """With a whole trace, only the code and the calls that ran count. Otherwise all do, and a
    computed call reaches every function whose address is taken."""

    def __init__(self, flow: Flow, profile: Profile) -> None:
        self._code = code = flow.instructions
        addresses = code["pc"] & ~np.uint32(1)
        self._loops, self._ends = flow.loops, loop_ends(flow)
        self._headers = addresses[flow.loops["header"]]
        self.index = {header: index for index, header in enumerate(self._headers.tolist())}

        own = profile.instructions or []
        stalls = {row.address: row.stalls or {} for row in own}
        self._idle, self._data_stalls = (
            np.array([stalls.get(address, {}).get(cause, 0) for address in addresses.tolist()])
            for cause in ("idle", "data")
        )
        if own and own[0].basis == "trace":
            self._ran = np.isin(addresses, [row.address or 0 for row in own])
            calls = _traced_calls(flow, profile)
        else:
            self._ran = np.ones(len(code), bool)
            calls = _possible_calls(flow)

        # A node for each function, and a last one, which NONE selects, for unknown code.
        self._graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph(multigraph=False)
        self._nodes = self._graph.add_nodes_from([None] * (len(flow.functions) + 1))
        self._callees: dict[int, set[int]] = defaultdict(set)  # by innermost loop
        for site, callee, tail in calls:
            self._graph.add_edge(self._nodes[code["function"][site]], self._nodes[callee], None)
            if not tail:
                self._callees[int(code["loop"][site])].add(self._nodes[callee])

    def of(self, index: int) -> Extent:
        code, nest = self._code, range(index, self._ends[index])
        direct = set().union(*(self._callees[loop] for loop in nest))
        reached = np.zeros(len(self._nodes), bool)
        for function in direct:
            reached[[function, *rustworkx.descendants(self._graph, function)]] = True
        within = (code["loop"] >= nest.start) & (code["loop"] < nest.stop)
        held = self._ran & (within | reached[code["function"]])
        running = held[self._loops["header"]]
        obstacles = {
            "polls": self._loops["polling"][index],
            "holds a polling loop": (self._loops["polling"] & running).any(),
            "waits for an interrupt": self._idle[held].any(),
            "makes system calls": (code["kind"][held] == Kind.TRAP.value).any(),
            "calls unknown code": reached[NONE],
            "is re-entered by recursion": reached[self._loops["function"][index]],
        }
        inner = frozenset(self._headers[nest].tolist())
        return Extent(
            inner=inner,
            called=frozenset(self._headers[running].tolist()) - inner,
            instructions=int(held.sum()),
            data_stalls=int(self._data_stalls[held].sum()),
            obstacle=next((reason for reason, found in obstacles.items() if found), None),
        )


def _traced_calls(flow: Flow, profile: Profile) -> list[tuple[int, int, bool]]:
    """A call's rows name all that ran in its frame, so tail calls need none of their own."""
    addresses = flow.instructions["pc"] & ~np.uint32(1)
    calls = []
    for call in profile.calls or []:
        if call.address is not None and not call.tail:
            start = call.callee_address
            callee = NONE if start is None else flow.symbols.index_at(start)
            site = int(np.searchsorted(addresses, np.uint32(call.address)))
            if call.calls or callee != flow.instructions["function"][site]:  # else, a local stub
                calls.append((site, callee, False))
    return calls


def _possible_calls(flow: Flow) -> list[tuple[int, int, bool]]:
    pointed_to = np.flatnonzero(flow.functions["address_taken"]).tolist() or [NONE]
    return [
        (site, target, tail)
        for site, callee, tail in flow.calls[["site", "callee", "tail"]].tolist()
        for target in (pointed_to if callee == NONE else [callee])
    ]
