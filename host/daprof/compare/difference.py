"""What changed between two captures."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from daprof.capture.reader import Capture
from daprof.compare.items import Cost, Item, function_items, loop_items
from daprof.compare.matching import FUNCTION_KEYS, LOOP_KEYS, Pair, match
from daprof.decode.samples import NAMES
from daprof.profile import Function, Loop, Profile
from daprof_hdl.samples import Event

# From a 95% interval, which one row in twenty would leave by chance, to three standard deviations.
WIDENING = 3 / 1.96
NOTHING = Cost(value=0)


@dataclass(frozen=True, kw_only=True)
class Change:
    name: str
    old: int
    new: int
    noise: int = 0  # sampling can explain a difference up to this

    @classmethod
    def between(cls, name: str, old: Cost, new: Cost) -> "Change":
        noise = math.ceil(WIDENING * math.hypot(old.error, new.error))
        return cls(name=name, old=old.value, new=new.value, noise=noise)

    @property
    def growth(self) -> int:
        return self.new - self.old

    @property
    def certain(self) -> bool:
        return abs(self.growth) > self.noise


@dataclass(frozen=True, kw_only=True)
class Row:
    change: Change  # of a function's own cost, or of a loop's inclusive cost
    old: Item | None  # None if it was not seen to run
    new: Item | None


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Rows are sorted by the size of their change, the largest first."""

    totals: list[Change]
    functions: list[Row]
    loops: list[Row]
    function_unit: str  # cycles, unless a capture's rows have none
    loop_unit: str


def difference(old: Capture, new: Capture) -> Difference:
    profiles = old.profile(), new.profile()
    figures = [_totals(profile) for profile in profiles]
    totals = [
        Change.between(name, cost, figures[1][name])
        for name, cost in figures[0].items()
        if name in figures[1]
    ]
    if len(totals) > 1 and totals[0].old == totals[1].old and totals[0].new == totals[1].new:
        del totals[1]  # neither run was ever idle
    functions, loops = [], []
    function_unit = _unit(profile.functions for profile in profiles)
    loop_unit = _unit(profile.loops for profile in profiles)
    if all(profile.functions for profile in profiles):
        before, after = (function_items(each, function_unit == "cycles") for each in (old, new))
        functions = _rows(match(before, after, FUNCTION_KEYS), "own")
    if all(profile.loops is not None for profile in profiles):
        before, after = (loop_items(each, loop_unit == "cycles") for each in (old, new))
        loops = _rows(match(before, after, LOOP_KEYS), "inclusive")
    return Difference(
        totals=totals,
        functions=functions,
        loops=loops,
        function_unit=function_unit,
        loop_unit=loop_unit,
    )


def _unit(lists: Iterable[Sequence[Function | Loop] | None]) -> str:
    return "instructions" if any(rows[0].cycles is None for rows in lists if rows) else "cycles"


def _totals(profile: Profile) -> dict[str, Cost]:
    """Firmware that is paced by a timer takes the same time until it has no idle cycle left."""
    summary, contexts = profile.summary, profile.contexts
    idle = (summary.counters or {}).get(NAMES[Event.IDLE])
    if idle is None and contexts and contexts[0].cycles is not None and summary.complete:
        idle = sum(context.cycles or 0 for context in contexts if context.kind == "idle")
    busy = None if idle is None or summary.cycles is None else summary.cycles - idle
    totals = {"cycles": summary.cycles, "busy cycles": busy, "instructions": summary.instructions}
    return {name: Cost(value=value) for name, value in totals.items() if value is not None}


def _rows(pairs: list[Pair], figure: str) -> list[Row]:
    rows = []
    for old, new in pairs:
        before, after = (getattr(item, figure) if item else NOTHING for item in (old, new))
        if before and after and (item := new or old):
            rows.append(Row(change=Change.between(item.name, before, after), old=old, new=new))
    return sorted(rows, key=lambda row: (not row.change.certain, -abs(row.change.growth)))
