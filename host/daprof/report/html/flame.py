"""Call paths as a flame graph: bars whose callees hang below them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from daprof.profile import CallPath
from daprof.report.html.code import Code
from daprof.report.html.plots import Figure, label

LEAST_SHARE = 5e-4
MOST_BOXES = 2000
_ROW = 22  # pixels
_WARM = ["#f6b26b", "#f4a259", "#f8c77e", "#f29e7b", "#f7d070", "#f5b58f"]
_PLAIN = "#c5ccd6"  # for what is no function


@dataclass
class _Node:
    share: float = 0
    own: float = 0
    children: dict[str, "_Node"] = field(default_factory=dict)


def figure(paths: Sequence[CallPath], code: Code) -> Figure:
    """Where there are several tasks or handlers, each has a box above its functions."""
    root, apart = _Node(), len({path.context for path in paths}) > 1
    for path in paths:
        node = root
        node.share += path.share
        for name in [f"[{path.context}]"] * apart + path.stack:
            node = node.children.setdefault(name, _Node())
            node.share += path.share
        node.own += path.share

    boxes, pending = [], [("[all]", root, 0, 0.0)]
    while pending:
        boxes.append(pending.pop())
        _, node, depth, start = boxes[-1]
        for name, child in sorted(node.children.items(), key=lambda item: -item[1].share):
            if child.share >= LEAST_SHARE:
                pending.append((name, child, depth + 1, start))
            start += child.share
    boxes = sorted(boxes, key=lambda box: (-round(box[1].share, 9), box[2]))[:MOST_BOXES]

    names, nodes, depths, starts = zip(*boxes, strict=True)
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": starts,
        "x": [node.share for node in nodes],
        "y": depths,
        "width": 1,
        "customdata": [code.named(name) for name in names],
        "hoverinfo": "text",
        "hovertext": [
            f"{label(name, 100)}<br>{node.share:.2%} with callees, {node.own:.2%} its own"
            for name, node in zip(names, nodes, strict=True)
        ],
        "textposition": "inside",
        "insidetextanchor": "start",
        "constraintext": "none",
        "textangle": 0,
        "textfont": {"family": "monospace", "size": 12, "color": "#23201c"},
        "marker": {"color": [_colour(name) for name in names], "line": {"width": 1}},
    }
    rows = max(depths) + 1
    layout = {
        "barmode": "overlay",
        "height": rows * _ROW,
        "margin": dict.fromkeys("lrtb", 0),
        "xaxis": {"visible": False, "range": [0, 1]},
        "yaxis": {"visible": False, "range": [rows - 0.5, -0.5]},
    }
    return {"data": [bars], "layout": layout, "names": [label(name, 200) for name in names]}


def _colour(name: str) -> str:
    return _PLAIN if name.startswith("[") else _WARM[zlib.crc32(ascii(name).encode()) % len(_WARM)]
