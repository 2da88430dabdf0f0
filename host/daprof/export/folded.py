"""Folded stacks, as flamegraph.pl, inferno and speedscope read them."""

import re
from collections import Counter
from typing import BinaryIO

from daprof.export.source import Source, write_lines
from daprof.report.text import printable

_LAST_NUMBER = re.compile(r" (?=[\d.]+ *$)")  # readers would take it for a second count


def write(source: Source, file: BinaryIO) -> None:
    _, paths = source.weighted_paths()
    several = len({path.context for path, _ in paths}) > 1
    stacks: Counter[str] = Counter()
    for path, weight in paths:
        names = [f"[{path.context}]"] * several + path.stack
        stacks[";".join(map(_frame, names))] += weight
    write_lines(file, (f"{stack} {weight}" for stack, weight in sorted(stacks.items()) if weight))


def _frame(name: str) -> str:
    """The format has no escapes."""
    return _LAST_NUMBER.sub("_", printable(name).replace(";", ":"))
