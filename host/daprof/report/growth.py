"""Growth and the loops' traffic as text."""

import math
from collections.abc import Sequence

from daprof.profile import Growth
from daprof.report.text import UNAVAILABLE, WIDTH, count, paragraph, percent, table

_PLOT_ROWS = 12
_MARGIN = 11


def label(row: Growth) -> str:
    return " > ".join(row.stack) if row.stack else row.function


def has_verdict(row: Growth) -> bool:
    """A model, or growth beyond them all."""
    return row.bounded is not None


def verdict(row: Growth) -> str:
    return row.model or f"no verdict: {row.no_verdict}"


def growth_table(rows: Sequence[Growth], cell_bytes: int | None, top: int) -> list[str]:
    judged = [row for row in rows if has_verdict(row)]
    rest = (
        f"{len(rows) - len(judged):,} of {len(rows):,} routines have no verdict. "
        "One needs calls of at least five sizes, over a range of three to one."
    )
    if not judged:
        return paragraph(rest, "Growth: ")
    shown = judged[:top]
    cells = [
        (
            (row.model or "> n^3") + "*" * (not row.bounded and row.model is not None),
            f"{row.exponent:.2f}",
            percent(row.confidence),
            count(row.points[-1].size),
            count(row.points[-1].mean),
            count(row.projected),
            label(row),
        )
        for row in shown
    ]
    header = ("growth", "exp.", "conf.", "most n", "cycles", "at 10 n", "routine")
    part = f"{len(shown)} of " * (len(shown) < len(judged))
    loose = any(row.model and not row.bounded for row in shown)
    return [
        f"Growth ({part}{len(judged):,}), where n is the {cell_bytes}-byte cells that a call reads",
        *table(header, cells, figures=6),
        *["* The worst calls grow faster than the mean."] * loose,
    ]


def growth_plot(row: Growth) -> list[str]:
    """Mean cycles of a call against its size, over the fitted curve."""
    widest, highest = row.points[-1].size or 1, max(point.mean for point in row.points) or 1
    columns = WIDTH - _MARGIN
    grid = [[" "] * columns for _ in range(_PLOT_ROWS)]
    for mark, places in ((".", row.fit), ("o", [(p.size, p.mean) for p in row.points])):
        for size, cycles in places:
            level = math.floor(cycles / highest * (_PLOT_ROWS - 1) + 0.5)
            if 0 <= level < _PLOT_ROWS:
                grid[-1 - level][round(size / widest * (columns - 1))] = mark
    ticks = [count(highest), "cycles", *[""] * (_PLOT_ROWS - 3), "0"]
    calls = sum(point.calls for point in row.points)
    exponent = UNAVAILABLE if row.exponent is None else f"{row.exponent:.2f}"
    return [
        *paragraph(f"{label(row)}: {verdict(row)}, exponent {exponent}, {calls:,} calls"),
        *(
            f"{tick:>{_MARGIN - 2}} |{''.join(line)}".rstrip()
            for tick, line in zip(ticks, grid, strict=True)
        ),
        " " * (_MARGIN - 1) + "+" + "-" * columns,
        " " * _MARGIN + "0" + "cells read".center(columns - 10) + count(widest).rjust(9),
    ]
