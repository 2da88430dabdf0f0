"""The rows for functions and loops, with their error bars."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.frames import function_names
from daprof.analysis.loop_rows import loop_row
from daprof.analysis.sampled.intervals import Floats, Tally, count_margin, divide, margin, sums
from daprof.analysis.sampled.stack_paths import UNRESOLVED, Path, column, sampled_instructions
from daprof.analysis.topdown import CATEGORY
from daprof.decode.samples import NAMES, Samples
from daprof.profile import ErrorBars, Function, Loop, TopDown
from daprof.program.elf import Program
from daprof.program.tables import NONE
from daprof_hdl.samples import Event

_SHOWN = (Event.FETCH_MISSES, Event.DATA_MISSES, Event.TAKEN_BRANCHES)


def function_rows(
    program: Program, samples: Samples, index: NDArray[np.int64], paths: list[Path]
) -> list[Function]:
    """`index` gives each sample's path of functions."""
    flow, names = program.flow, function_names(program.flow)
    addresses = [function.start for function in flow.symbols.functions] + [None]
    own = column(flow, "function")[sampled_instructions(flow, samples)]
    figures = _Figures(samples, own, index, [set(path) for path in paths], len(names))
    retired = samples.estimates.get(Event.INSTRUCTIONS)
    instructions = (
        None if retired is None else _whole_numbers(Tally.of(own, retired, len(names)).total)
    )
    return [
        Function(
            name=names[n],
            address=addresses[n],
            calls=None,
            instructions=None if instructions is None else instructions[n],
            basis="samples",
            **figures.row(n),
        )
        for n in figures.ranked(by_own=True)
    ]


def loop_rows(program: Program, samples: Samples, sites: list[Path]) -> list[Loop]:
    """`sites` has the call instructions of each of `samples.stacks`."""
    flow = program.flow
    nests: dict[int, set[int]] = {NONE: set(), UNRESOLVED: {UNRESOLVED}}
    for loop, parent in enumerate(flow.loops["parent"].tolist()):
        nests[loop] = nests[parent] | {loop}
    loops = column(flow, "loop")
    own, loop_of = loops[sampled_instructions(flow, samples)], loops.tolist()
    callers = [set().union(*(nests[loop_of[site]] for site in set(stack))) for stack in sites]
    keys, index = np.unique(samples.stack << 32 | own + 1, return_inverse=True)
    around = [callers[key >> 32] | nests[(key & 0xFFFF_FFFF) - 1] for key in keys.tolist()]
    figures = _Figures(samples, own, index, around, len(flow.loops) + 1)
    rows = []
    for n in figures.ranked(by_own=False):
        if n < len(flow.loops):
            rows.append(loop_row(program, n, "samples"))
            vars(rows[-1]).update(figures.row(n))
    return rows


def _whole_numbers(values: Floats) -> list[int]:
    return np.rint(values).astype(np.int64).tolist()


class _Figures:
    """Each sample is the `own` of one of `size` rows, and lies within those of `around[index]`."""

    def __init__(
        self,
        samples: Samples,
        own: NDArray[np.int32],
        index: NDArray[np.int64],
        around: list[set[int]],
        size: int,
    ) -> None:
        self._timed, estimates = samples.event is Event.CYCLES, samples.estimates
        weights = estimates[samples.event]
        self._own = Tally.of(own, weights, size)
        whole = self._own.whole()

        # A sample whose callers are unknown may lie within any row.
        sets = Tally.of(index, weights, len(around))
        unsure = sets.total[[UNRESOLVED in rows for rows in around]].sum()
        pairs = [(n, row) for n, rows in enumerate(around) for row in rows if row != UNRESOLVED]
        which, rows = np.array(pairs, np.int64).reshape(-1, 2).T
        self._within = Tally(*(sums(rows, values[which], size) for values in sets))
        self._within_error = margin(self._within, whole) * whole.total + unsure

        self._events = {}
        for event in (samples.event, *_SHOWN) if self._timed else (samples.event,):
            tally = Tally.of(own, estimates[event], size)
            if event is samples.event:
                error = margin(tally, whole) * whole.total
            else:
                error = count_margin(tally, tally.whole() if tally.total.any() else whole)
            self._events[event] = tally.total, error

        self._shares, self._margins = {}, {}
        for category in (field.name for field in fields(TopDown)):
            causes = [cause.value for cause, name in CATEGORY.items() if name == category]
            part = Tally.of(own, weights * np.isin(samples.cause, causes), size)
            self._shares[category] = divide(part.total, self._own.total)
            self._margins[category] = margin(part, self._own)

    def ranked(self, *, by_own: bool) -> list[int]:
        own, within = self._own.total, self._within.total
        order = np.lexsort((-within, -own) if by_own or not self._timed else (-own, -within))
        return order[(within if self._timed else own)[order] > 0].tolist()

    def row(self, n: int) -> dict[str, Any]:
        counts, errors = (
            {NAMES[event]: round(pair[part][n]) for event, pair in self._events.items()}
            for part in (0, 1)
        )
        split = self._timed and self._own.total[n] > 0
        shares, margins = (
            TopDown(**{name: float(values[n]) for name, values in table.items()}) if split else None
            for table in (self._shares, self._margins)
        )
        return {
            "cycles": round(self._within.total[n]) if self._timed else None,
            "self_cycles": counts.pop("cycles", None),
            "topdown": shares,
            "events": counts,
            "error": ErrorBars(
                cycles=round(self._within_error[n]) if self._timed else None,
                self_cycles=errors.pop("cycles", None),
                topdown=margins,
                events=errors,
            ),
        }
