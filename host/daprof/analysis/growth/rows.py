"""The profile's rows for growth, from the points of one capture or of several."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from daprof.analysis.growth.fit import EXPONENTS, fit_growth
from daprof.profile import Growth, GrowthPoint, Spread


class Routine(NamedTuple):
    function: str
    address: int | None
    stack: tuple[str, ...] | None


def growth_rows(points: Iterable[tuple[Routine, GrowthPoint]]) -> list[Growth]:
    """Points of one routine and size are joined. The fastest growth comes first."""
    routines: dict[Routine, dict[int, GrowthPoint]] = defaultdict(dict)
    for routine, point in points:
        other = routines[routine].get(point.size)
        routines[routine][point.size] = _joined(other, point) if other else point
    rows = []
    for (function, address, stack), by_size in routines.items():
        ordered = [by_size[size] for size in sorted(by_size)]
        rows.append(
            Growth(
                function=function,
                address=address,
                stack=None if stack is None else list(stack),
                **vars(fit_growth(ordered)),
                points=ordered,
            )
        )
    return sorted(rows, key=_rank)


def merge_growth(lists: Iterable[Sequence[Growth]]) -> list[Growth]:
    """Fits the points of several captures of one program together."""
    return growth_rows(
        (Routine(row.function, row.address, None if row.stack is None else tuple(row.stack)), point)
        for rows in lists
        for row in rows
        for point in row.points
    )


def _joined(a: GrowthPoint, b: GrowthPoint) -> GrowthPoint:
    def spread(first: GrowthPoint | Spread, second: GrowthPoint | Spread) -> Spread:
        mean = (first.mean * a.calls + second.mean * b.calls) / (a.calls + b.calls)
        return Spread(min=min(first.min, second.min), mean=mean, max=max(first.max, second.max))

    return GrowthPoint(
        size=a.size,
        calls=a.calls + b.calls,
        **vars(spread(a, b)),
        instructions=spread(a.instructions, b.instructions),
    )


def _rank(row: Growth) -> tuple[float, float, str]:
    """A routine that outgrows every model is first, and any other with no model is last."""
    power = EXPONENTS[row.model] if row.model else 4 if row.bounded is False else 0
    return -power, -(row.projected or sum(p.calls * p.mean for p in row.points)), row.function
