"""Accuracy against area, as an image."""

from collections.abc import Sequence
from typing import BinaryIO

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from daprof.sizing.sweep import Point

_FIGURES = {
    "executions": "Executions",
    "iterations": "Iterations per execution",
    "cycles": "Cycles",
}


def plot_sweep(points: Sequence[Point], file: BinaryIO, kind: str) -> None:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    panels = figure.subplots(1, len(_FIGURES), sharey=True)
    for panel, (name, title) in zip(panels, _FIGURES.items(), strict=True):
        for slots in sorted({point.slots for point in points}):
            line = [point for point in points if point.slots == slots]
            places = [(point.area, getattr(point.score, name)) for point in line]
            panel.plot(*zip(*places, strict=True), marker="o", label=f"{slots} map slots")
            for point, place in zip(line, places, strict=True):
                panel.annotate(point.rows, place, (3, -10), textcoords="offset points", fontsize=7)
        panel.set(title=title, xlabel="Area, as a share of the core")
        panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Mean accuracy")
    panels[-1].legend(title="Points show table rows", loc="lower right")
    figure.savefig(file, format=kind, dpi=100)
