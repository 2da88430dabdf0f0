"""A Value Change Dump of the running task, function and loop, to view beside other waveforms."""

import io
from functools import cache
from typing import BinaryIO

from vcd.writer import VCDWriter

from daprof.export.source import Source
from daprof.export.timeline import timeline
from daprof.report.text import printable

NOTHING = "-"


def write(source: Source, file: BinaryIO) -> None:
    changes = timeline(source)
    # As `daprof run --vcd` rounds it, so that the two dumps line up.
    period = 2 * max(round(1e12 / source.capture.description.settings.clock_hz / 2), 1)
    shown = cache(lambda name: printable(name).encode("ascii", "backslashreplace").decode())
    with (
        io.TextIOWrapper(file, "ascii", newline="\n") as text,
        VCDWriter(text, timescale="1 ps", date="") as writer,
    ):
        task, function, loop = (
            writer.register_var("profile", name, "string", init=NOTHING)
            for name in ("task", "function", "loop")
        )
        depth = writer.register_var("profile", "depth", "integer", size=32, init=0)
        stack = [(NOTHING, NOTHING, 0)]  # the innermost function and loop, and the call depth
        for change in changes:
            del stack[len(stack) - change.ended :]
            for name, is_loop in change.begun:
                within, around, calls = stack[-1]
                name = shown(name)
                stack.append((within, name, calls) if is_loop else (name, around, calls + 1))
            time = change.cycle * period
            writer.change(task, time, shown(change.track or NOTHING))
            within, around, calls = stack[-1]
            writer.change(function, time, within)
            writer.change(loop, time, around)
            writer.change(depth, time, calls)
