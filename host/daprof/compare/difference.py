"""What changed between two captures."""

import math
from dataclasses import dataclass

from daprof.capture.reader import Capture
from daprof.compare.items import Cost, Item, function_items, loop_items
from daprof.compare.matching import FUNCTION_KEYS, LOOP_KEYS, Pair, match
from daprof.decode.samples import NAMES
from daprof.profile import Profile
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

    unit: str  # of the rows: cycles, unless a capture's have none
    totals: list[Change]
    functions: list[Row]
    loops: list[Row]


def difference(old: Capture, new: Capture) -> Difference:
    profiles = old.profile(), new.profile()
    timed = all(_timed(profile) for profile in profiles)
    figures = [_totals(profile) for profile in profiles]
    totals = [
        Change.between(name, cost, figures[1][name])
        for name, cost in figures[0].items()
        if name in figures[1]
    ]
    if len(totals) > 1 and totals[0].old == totals[1].old and totals[0].new == totals[1].new:
        del totals[1]  # neither run was ever idle
    functions, loops = [], []
    if all(profile.functions for profile in profiles):
        pairs = match(function_items(old, timed), function_items(new, timed), FUNCTION_KEYS)
        functions = _rows(pairs, "own")
    if all(profile.loops is not None for profile in profiles):
        loops = _rows(match(loop_items(old, timed), loop_items(new, timed), LOOP_KEYS), "inclusive")
    unit = "cycles" if timed else "instructions"
    return Difference(unit=unit, totals=totals, functions=functions, loops=loops)


def _timed(profile: Profile) -> bool:
    return all(rows[0].cycles is not None for rows in (profile.functions, profile.loops) if rows)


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
