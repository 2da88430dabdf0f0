"""Estimates of what each instruction and call site cost."""

from collections import defaultdict

import numpy as np

from daprof.analysis.code_rows import CodeRows, Integers
from daprof.analysis.sampled.intervals import sums
from daprof.analysis.sampled.stack_paths import UNRESOLVED, call_sites, column, sampled_instructions
from daprof.decode.samples import CAUSE_EVENTS, Samples
from daprof.profile import Profile
from daprof.program.flow import Flow
from daprof.program.tables import NONE
from daprof_hdl.samples import Event
from daprof_hdl.steps import STALLS


def fill_code(profile: Profile, flow: Flow, samples: Samples) -> None:
    """Set the profile's instructions and calls."""
    rows, at = CodeRows(flow, "samples"), sampled_instructions(flow, samples)
    timed, estimates = samples.event is Event.CYCLES, samples.estimates
    counted = Event.INSTRUCTIONS in estimates

    def totals(event: Event) -> Integers:
        return np.rint(sums(at, estimates[event], len(flow.instructions) + 1)).astype(np.int64)

    profile.instructions = rows.instructions(
        totals(Event.INSTRUCTIONS) if counted else None,
        np.column_stack([totals(CAUSE_EVENTS[cause]) for cause in STALLS]) if timed else None,
        None if timed else totals(samples.event),
    )

    functions, stacks = column(flow, "function"), call_sites(flow, samples)
    function_of = functions.tolist()
    keys, which = np.unique(samples.stack << 32 | functions[at] + 1, return_inverse=True)
    weights = np.bincount(which, samples.weight).tolist()
    retired = np.bincount(which, estimates.get(Event.INSTRUCTIONS, samples.weight)).tolist()
    costs: dict[tuple[int, int], list[float]] = defaultdict(lambda: [0, 0])
    for key, weight, instructions in zip(keys.tolist(), weights, retired, strict=True):
        sites = stacks[key >> 32]
        callees = [*(function_of[site] for site in sites), (key & 0xFFFF_FFFF) - 1]
        outermost = dict(zip(callees[::-1], (NONE, *sites)[::-1], strict=True))
        outermost.pop(UNRESOLVED, None)
        for callee, site in outermost.items():
            cost = costs[max(site, NONE), callee]
            cost[0] += weight
            cost[1] += instructions
    profile.calls = [
        rows.call(
            *pair,
            calls=None,
            instructions=round(instructions) if counted else None,
            cycles=round(weight) if timed else None,
            events=None if timed else round(weight),
            tail=False,
        )
        for pair, (weight, instructions) in sorted(costs.items(), key=lambda item: -item[1][0])
    ]
