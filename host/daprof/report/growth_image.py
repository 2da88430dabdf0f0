"""Cost against size, as an image."""

from collections.abc import Sequence
from typing import BinaryIO

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from daprof.profile import Growth
from daprof.report.growth import label, verdict
from daprof.report.text import printable

_COLUMNS = 3
_LONGEST_TITLE = 44


def plot_growth(rows: Sequence[Growth], cell_bytes: int, file: BinaryIO, kind: str) -> None:
    """A panel for each row."""
    columns, lines = min(len(rows), _COLUMNS), -(-len(rows) // _COLUMNS)
    figure = Figure(figsize=(4.2 * columns, 3.2 * lines), layout="constrained")
    for number, row in enumerate(rows, 1):
        panel = figure.add_subplot(lines, columns, number)
        sizes, least, means, most = zip(
            *((p.size, p.min, p.mean, p.max) for p in row.points), strict=True
        )
        panel.vlines(sizes, least, most, alpha=0.3, label="least to most")
        panel.plot(sizes, means, "o", markersize=3, label="mean")
        if row.fit:
            panel.plot(*zip(*row.fit, strict=True), label="fit")
        name = printable(label(row))
        name = name if len(name) <= _LONGEST_TITLE else ".." + name[2 - _LONGEST_TITLE :]
        panel.set_title(f"{name}\n{verdict(row)}", fontsize=10, parse_math=False)
        panel.set(xlabel=f"{cell_bytes}-byte cells read", ylabel="Cycles of a call")
        panel.set(xlim=(0, None), ylim=(0, None))
        panel.yaxis.set_major_formatter(EngFormatter())
        panel.grid(alpha=0.3)
    figure.axes[0].legend(loc="upper left", fontsize=8)
    figure.savefig(file, format=kind, dpi=100)
