"""The rows for instructions and call sites, from the trace and from samples alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.frames import function_names
from daprof.profile import Basis, CallSite, Instruction
from daprof.program.flow import Flow
from daprof.program.tables import NONE
from daprof_hdl.steps import STALLS

STALL_NAMES = [cause.name.lower() for cause in STALLS]

Integers = NDArray[np.int64]


class CodeRows:
    def __init__(self, flow: Flow, basis: Basis) -> None:
        self._basis = basis
        self._names = function_names(flow)
        self._starts = [*(function.start for function in flow.symbols.functions), None]
        self._addresses = [*(flow.instructions["pc"] & ~np.uint32(1)).tolist(), None]
        self._functions = [*flow.instructions["function"].tolist(), NONE]

    def instructions(
        self, executions: Integers | None, stalls: Integers | None, events: Integers | None = None
    ) -> list[Instruction]:
        """Each array has a row for each instruction and a last one for unknown code."""
        cycles = None if executions is None or stalls is None else executions + stalls.sum(axis=1)
        rank = next(values for values in (cycles, events, executions) if values is not None)
        return [
            Instruction(
                address=self._addresses[index],
                function=self._names[self._functions[index]],
                executions=None if executions is None else int(executions[index]),
                cycles=None if cycles is None else int(cycles[index]),
                stalls=None if stalls is None else _by_cause(stalls[index]),
                basis=self._basis,
                events=None if events is None else int(events[index]),
            )
            for index in np.argsort(-rank, kind="stable")[: np.count_nonzero(rank)].tolist()
        ]

    def call(self, site: int, callee: int, **figures: Any) -> CallSite:
        """`site` is an instruction and `callee` a function. Either may be NONE."""
        return CallSite(
            address=self._addresses[site],
            caller=None if site == NONE else self._names[self._functions[site]],
            callee=self._names[callee],
            callee_address=self._starts[callee],
            basis=self._basis,
            **figures,
        )


def _by_cause(stalls: Integers) -> dict[str, int]:
    return {name: n for name, n in zip(STALL_NAMES, stalls.tolist(), strict=True) if n}
