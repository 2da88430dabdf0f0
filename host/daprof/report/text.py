"""Figures and users' text as a terminal shows them."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

WIDTH = 80
UNAVAILABLE = "n/a"


def printable(text: str) -> str:
    """With control characters spelled out, so that a symbol cannot command the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def count(value: float | None) -> str:
    """At most nine characters."""
    if value is None:
        return UNAVAILABLE
    for limit, unit, name in ((1e7, 1, ""), (1e10, 1e6, " M"), (1e13, 1e9, " G")):
        if value < limit:
            return f"{value / unit:,.{bool(name):d}f}{name}"
    return f"{value / 1e12:,.1f} T"


def percent(part: float | None, whole: float | None = 1) -> str:
    return UNAVAILABLE if part is None or not whole else f"{part / whole:.1%}"


def paragraph(text: str, label: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text), WIDTH, initial_indent=label, subsequent_indent=" " * len(label)
    )


def table(header: Sequence[str], rows: Sequence[Sequence[str]], *, figures: int) -> list[str]:
    """The first columns are `figures`, set right. The others are text, cut to fit the width."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > WIDTH and max(widths[figures:], default=0) > 8:
        widths[widths.index(max(widths[figures:]), figures)] -= 1

    def cell(column: int, text: str) -> str:
        width = widths[column]
        if column < figures:
            return text.rjust(width)
        if cell_len(text) <= width:
            return set_cell_size(text, width)
        # The end of a place holds its line, and that of a path its innermost function.
        return (
            set_cell_size(text, width // 2)
            + ".."
            + set_cell_size(text[width // 2 + 2 - width :], width - width // 2 - 2)
        )

    return ["  ".join(cell(*item) for item in enumerate(line)).rstrip() for line in lines]
