"""Writes a window of the retire bus as a Value Change Dump."""

import io
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np
from vcd.writer import VCDWriter

from daprof.errors import DaprofError
from daprof.output_file import replacing
from daprof_sim.records import LAYOUT, Cycles, column

FIELDS = [str(name) for name, _ in LAYOUT]


class Waveform:
    """A context in which to `feed` a run's cycles. The file appears when it ends well.

    Times count from the start of the run. Signals change on the falling edge of `clk`, so each
    rising edge samples one cycle.
    """

    def __init__(self, path: Path, window: range, clock_hz: int) -> None:
        self._path = path
        self._window = window
        self._half_period = max(round(1e12 / clock_hz / 2), 1)  # in ps
        self._cycles = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            file = stack.enter_context(replacing(self._path))
            text = stack.enter_context(io.TextIOWrapper(file, "ascii"))
            start = 2 * self._window.start * self._half_period
            self._writer = VCDWriter(text, timescale="1 ps", date="", init_timestamp=start)
            stack.push(self._finish)
            self._clock = self._writer.register_var("retire", "clk", "wire", size=1)
            self._signals = [
                self._writer.register_var("retire", name, "wire", size=LAYOUT[name].width)
                for name in FIELDS
            ]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def feed(self, cycles: Cycles) -> None:
        first = max(self._window.start, self._cycles)
        shown = cycles[first - self._cycles : max(self._window.stop - self._cycles, 0)]
        self._cycles += len(cycles)
        if not len(shown):
            return
        values = np.stack([column(shown, name) for name in FIELDS], axis=1)
        change, half = self._writer.change, self._half_period
        before = [-1] * len(FIELDS)
        for cycle, row in enumerate(values.tolist(), first):
            time = 2 * cycle * half
            change(self._clock, time, 0)
            for signal, old, new in zip(self._signals, before, row, strict=True):
                if new != old:
                    change(signal, time, new)
            change(self._clock, time + half, 1)
            before = row

    def _finish(self, failure: object, *_: object) -> None:
        if failure:
            return
        if self._cycles <= self._window.start:
            raise DaprofError(
                f"The run took {self._cycles:,} cycles, so {self._path} would be empty. "
                "Give an earlier --vcd-start."
            )
        self._writer.close(2 * min(self._cycles, self._window.stop) * self._half_period)
