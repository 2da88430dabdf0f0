"""Draws the live view on a terminal, below what the program prints."""

import shutil
import sys
from typing import Any, BinaryIO

from daprof.board.live import Top
from daprof.report.terminal import place
from daprof.report.text import count, percent, printable, table

_OTHER_LINES = 8  # titles, blank lines and the cursor's


class LiveView:
    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._drawn = 0  # lines
        self.in_mid_line = False  # the program has printed a prompt, which a view would erase

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self.erase()

    def draw(self, top: Top) -> None:
        if self.in_mid_line:
            return
        rows = max(1, min(self._rows, (shutil.get_terminal_size().lines - _OTHER_LINES) // 2))
        lines = [
            printable(f"{top.program}: {count(top.cycles)} cycles. Ctrl-C ends the recording.")
        ]
        if top.samples:
            loops = [(percent(s), row.function or "", place(row)) for s, row in top.loops[:rows]]
            functions = [(percent(s), row.name) for s, row in top.functions[:rows]]
            lines += [f"Shares of {top.event}, from the last {top.samples:,} samples:", ""]
            lines += [*table(("share", "loop in", "at"), loops, figures=1), ""]
            lines += table(("self", "function"), functions, figures=1)
        # With wrapping off, a narrow terminal still takes one row for each line.
        self._put("\x1b[?7l" + "".join(f"{line}\n" for line in lines) + "\x1b[?7h", len(lines))

    def erase(self) -> None:
        if self._drawn:
            self._put("", 0)

    def beside(self, stream: BinaryIO) -> Any:
        """The program's stream, which must not write into the view."""
        return _Shared(self, stream) if stream.isatty() else stream

    def _put(self, text: str, lines: int) -> None:
        print(f"\x1b[{self._drawn}F\x1b[J" * bool(self._drawn) + text, end="", file=sys.stderr)
        sys.stderr.flush()
        self._drawn = lines


class _Shared:
    def __init__(self, view: LiveView, stream: BinaryIO) -> None:
        self._view, self._stream = view, stream

    def write(self, data: bytes) -> int:
        self._view.erase()
        self._view.in_mid_line = not data.endswith(b"\n") if data else self._view.in_mid_line
        return self._stream.write(data)

    def readline(self, size: int) -> bytes:
        self._view.erase()
        self._view.in_mid_line = False  # the user ends the line
        return self._stream.readline(size)

    def __getattr__(self, name: str) -> Any:
        self._view.erase()
        return getattr(self._stream, name)
