"""Plotly figures. A trace's `customdata` holds the link that a click on each point follows."""

import html
from collections.abc import Sequence
from typing import Any

from daprof.profile import Growth, Profile, TopDown, Trips
from daprof.report.html.code import Code
from daprof.report.text import percent, printable

Figure = dict[str, Any]

ACCENT, FIT = "#3d7dd8", "#e0762f"
CATEGORIES = {
    "retiring": ("Retiring", "#3fa27a"),
    "bad_speculation": ("Bad speculation", "#d9634f"),
    "frontend_bound": ("Frontend bound", "#8a72c9"),
    "backend_bound": ("Backend bound", "#e5ad3c"),
}
_TOPDOWN_FUNCTIONS = 7
_MOST_POINTS = 400


def label(name: str, longest: int) -> str:
    """Plotly reads tags in its labels, and entities too."""
    name = printable(name)
    return html.escape(name if len(name) <= longest else name[: longest - 1] + "…", quote=False)


def topdown(profile: Profile, code: Code) -> Figure:
    """The whole run, and the functions with most cycles of their own."""
    whole = profile.summary.topdown
    bars: list[tuple[str, TopDown, str | None]] = (
        [("<b>Whole run</b>", whole, None)] if whole else []
    )
    for row in (profile.functions or [])[:_TOPDOWN_FUNCTIONS]:
        if row.topdown:
            name = f"{label(row.name, 28)}, {percent(row.self_cycles, profile.summary.cycles)}"
            bars.append((name, row.topdown, code.function(row.address)))
    rows = list(range(len(bars)))
    data = []
    for field, (name, colour) in CATEGORIES.items():
        shares = [getattr(shares, field) for _, shares, _ in bars]
        data.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": name,
                "x": shares,
                "y": rows,
                "text": [f"{share:.0%}" if share >= 0.06 else "" for share in shares],
                "textposition": "inside",
                "insidetextanchor": "middle",
                "customdata": [link for _, _, link in bars],
                "hovertemplate": f"{name}: %{{x:.1%}} of its own cycles<extra></extra>",
                "marker": {"color": colour},
            }
        )
    layout = {
        "barmode": "stack",
        "bargap": 0.25,
        "height": 36 + 24 * len(bars),
        "xaxis": {"range": [0, 1], "tickformat": ".0%"},
        "yaxis": {"autorange": "reversed", "tickvals": rows, "ticktext": [bar[0] for bar in bars]},
    }
    return {"data": data, "layout": layout}


def trips(bins: Sequence[Trips]) -> Figure:
    bars = {
        "type": "bar",
        "x": [f"{b.least:,}" + f"\N{EN DASH}{b.most:,}" * (b.most > b.least) for b in bins],
        "y": [b.executions for b in bins],
        "hovertemplate": "%{y:,} executions of %{x} iterations<extra></extra>",
        "marker": {"color": ACCENT},
    }
    spare = max(0, 6 - len(bins)) / 2 + 0.5
    few = {"dtick": 1} if max(b.executions for b in bins) < 5 else {}
    layout = {
        "height": 220,
        "xaxis": {
            "type": "category",
            "nticks": 7,
            "range": [-spare, len(bins) - 1 + spare],
            "title": {"text": "iterations per execution"},
        },
        "yaxis": {"title": {"text": "executions"}, "nticks": 5, **few},
    }
    return {"data": [bars], "layout": layout}


def growth(row: Growth) -> Figure:
    """On logarithmic axes, where a power law is a straight line."""
    points = [point for point in row.points if point.size and point.min]
    points = points[:: -(len(points) // _MOST_POINTS + 1)][::-1]
    calls = {
        "mode": "markers",
        "x": [point.size for point in points],
        "y": [point.mean for point in points],
        "error_y": {
            "array": [point.max - point.mean for point in points],
            "arrayminus": [point.mean - point.min for point in points],
            "thickness": 1,
            "width": 0,
        },
        "text": [f"{p.calls:,} calls, {p.min:,} to {p.max:,} cycles" for p in points],
        "hovertemplate": "%{x:,} cells: %{text}<extra></extra>",
        "marker": {"color": ACCENT, "size": 5},
    }
    fit = {
        "mode": "lines",
        "x": [size for size, _ in row.fit],
        "y": [cycles for _, cycles in row.fit],
        "hoverinfo": "skip",
        "line": {"color": FIT, "width": 2},
    }
    axis = {"type": "log", "dtick": "D2", "minorloglabels": "complete", "tickformat": "~s"}
    layout = {
        "height": 240,
        "xaxis": axis | {"title": {"text": "n, cells read"}},
        "yaxis": axis | {"title": {"text": "cycles per call"}},
    }
    return {"data": [fit, calls], "layout": layout}
