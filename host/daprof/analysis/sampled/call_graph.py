"""Which function can run in a frame that another one pushed."""

from collections import defaultdict

import numpy as np

from daprof.program.flow import Flow
from daprof.program.tables import NONE


class CallGraph:
    """A callee of NONE stands for every function whose address is taken."""

    def __init__(self, flow: Flow) -> None:
        self.calls = flow.calls[~flow.calls["tail"] & (flow.calls["caller"] != NONE)]
        self._tails: dict[int, set[int]] = defaultdict(set)
        for caller, callee in flow.calls[flow.calls["tail"]][["caller", "callee"]].tolist():
            self._tails[caller].add(callee)
        self._tails[NONE] = set(np.flatnonzero(flow.functions["address_taken"]).tolist())
        self._successors: dict[int, set[int]] = {}

    def successors(self, callee: int) -> set[int]:
        """The callee, and all that can take its place by tail calls."""
        if callee not in self._successors:
            found, work = {callee}, [callee]
            while work:
                further = self._tails[work.pop()] - found
                found |= further
                work += further
            self._successors[callee] = found
        return self._successors[callee]
