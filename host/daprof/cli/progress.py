"""Shows how far a long run is, and lets Ctrl-C end it well."""

import os
import signal
import sys
import time
from pathlib import Path
from typing import Self

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Progress:
    """Takes the first signal after the run has begun; a second one acts as usual."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet = quiet
        self._terminal = sys.stderr.isatty()
        self._interval = 2 if self._terminal else 30  # seconds; a log keeps every line
        self._start: float | None = None
        self._shown = 0.0
        self._stopped = False
        self._handlers = [signal.getsignal(number) for number in _SIGNALS]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._restore()
        if self._shown and self._terminal:
            print("\x1b[K", end="", file=sys.stderr, flush=True)

    def advance(self, cycles: int) -> bool:
        """Returns whether to go on."""
        if self._start is None:
            self._start = time.monotonic()
            for number in _SIGNALS:
                signal.signal(number, self._stop)
        elapsed = time.monotonic() - self._start
        if elapsed > self._shown + self._interval and not self._quiet:
            self._shown = elapsed
            line = f"daprof: {cycles / 1e6:,.0f} M cycles in {elapsed:.0f} s; Ctrl-C ends the run"
            print(line, end="\r" if self._terminal else "\n", file=sys.stderr, flush=True)
        return not self._stopped

    def _stop(self, *_: object) -> None:
        self._stopped = True
        self._restore()
        # Python resumes a read that the signal broke into, so let that find the input's end.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)

    def _restore(self) -> None:
        for number, handler in zip(_SIGNALS, self._handlers, strict=True):
            signal.signal(number, handler)
