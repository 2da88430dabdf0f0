"""A capture's functions and loops as the source has them, with no trace of where they were put."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PureWindowsPath

from daprof.analysis.frames import UNKNOWN_NAME
from daprof.capture.reader import Capture
from daprof.profile import Function, Loop
from daprof.program.symbols import CLONE
from daprof.report.terminal import place


@dataclass(frozen=True, kw_only=True)
class Cost:
    value: int
    error: float = 0  # half the width of the 95% interval, if sampled


@dataclass(frozen=True, kw_only=True)
class Item:
    """A function with its clones, or a loop with its inlined copies."""

    name: str  # of a loop: the function that it is written in
    file: str | None  # without its folder, which differs between checkouts
    line: int | None
    place: str
    own: Cost | None
    inclusive: Cost | None
    count: int | None  # calls, or iterations
    instructions: int | None
    inexact: bool = False
    text: str | None = None  # a loop's line of source, without white space


def original(name: str) -> str:
    return CLONE.sub("", name)


def function_items(capture: Capture, timed: bool) -> list[Item]:
    groups: dict[tuple[str, str | None], list[Function]] = defaultdict(list)
    for row in capture.profile().functions or []:
        path = None if row.address is None else capture.program.lines.frames(row.address)[-1].file
        groups[original(row.name), _base(path)].append(row)
    return [
        Item(
            name=name,
            file=file,
            line=None,
            place=file or "",
            own=_cost(rows, "self_cycles" if timed else "instructions"),
            inclusive=_cost(rows, "cycles") if len(rows) == 1 else _on_stack(capture, name),
            count=_sum(row.calls for row in rows),
            instructions=_sum(row.instructions for row in rows),
        )
        for (name, file), rows in groups.items()
    ]


def loop_items(capture: Capture, timed: bool) -> list[Item]:
    """In the order of the source, or else of the code."""
    loops = capture.profile().loops or []
    by_header = {loop.header: loop for loop in loops}
    lines = cache(lambda path: capture.sources.get(path, "").split("\n"))

    def nesting(loop: Loop) -> int:
        """Tells apart nested loops on one line, as a macro's are."""
        outer = by_header.get(loop.parent or -1)
        return 1 + nesting(outer) if outer and place(outer) == place(loop) else 0

    groups: dict[tuple[str, Hashable], list[Loop]] = defaultdict(list)
    for loop in sorted(loops, key=lambda row: (row.line or 0, nesting(row), row.header)):
        where = (loop.file, loop.line, nesting(loop)) if loop.line else loop.header
        groups[_written_in(capture, loop), where].append(loop)
    items = []
    for (name, _), rows in groups.items():
        first, line = rows[0], rows[0].line or 0
        item = Item(
            name=name,
            file=_base(first.file),
            line=first.line,
            place=place(first),
            own=_cost(rows, "self_cycles") if timed else None,
            inclusive=_cost(rows, "cycles" if timed else "instructions"),
            count=_sum(row.iterations for row in rows),
            instructions=_sum(row.instructions for row in rows),
            inexact=any(row.inexact for row in rows),
            text="".join("".join(lines(first.file)[line - 1 : line]).split()) or None,
        )
        items.append(item)
    return items


def _written_in(capture: Capture, loop: Loop) -> str:
    """Of the functions inlined at the header, the one whose line is nearest the loop's."""
    frames = [f for f in capture.program.lines.frames(loop.header) if f.file == loop.file]
    frame = min(frames, key=lambda f: abs((f.line or 0) - (loop.line or 0)), default=None)
    return original((frame and frame.function) or loop.function or UNKNOWN_NAME)


def _on_stack(capture: Capture, name: str) -> Cost | None:
    """Clones call each other, so their inclusive cycles cannot be added."""
    profile = capture.profile()
    clones = [row for row in profile.functions or [] if original(row.name) == name]
    names, added = {row.name for row in clones}, _cost(clones, "cycles")
    paths = (path for path in profile.paths or [] if not names.isdisjoint(path.stack))
    return added and Cost(value=sum(path.self_cycles or 0 for path in paths), error=added.error)


def _cost(rows: Sequence[Function | Loop], figure: str) -> Cost | None:
    value = _sum(getattr(row, figure) for row in rows)
    errors = (getattr(row.error, figure, None) or 0 for row in rows)
    return None if value is None else Cost(value=value, error=math.hypot(*errors))


def _sum(values: Iterable[int | None]) -> int | None:
    figures = list(values)
    return None if None in figures else sum(filter(None, figures))


def _base(path: str | None) -> str | None:
    return path and PureWindowsPath(path).name
