"""Profile a program on a board, over its serial port."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

from daprof.cli.options import add_no_map, positive
from daprof.cli.progress import Progress
from daprof.cli.recordings import add_recording, recording_options, report_recording
from daprof.errors import DaprofError
from daprof.settings import BOARD_COLLECT, DEFAULT_BAUD


def configure(parser: ArgumentParser) -> None:
    parser.usage = "daprof record PROGRAM --port PORT [options] [-- ARGS...]"
    profiler, board = add_recording(parser, BOARD_COLLECT, "the board")
    add_no_map(profiler)
    add = board.add_argument
    add("--port", required=True, help="such as /dev/ttyUSB0, or `virtual` for a simulated board")
    add("--baud", type=positive, default=DEFAULT_BAUD, metavar="N", help="as built (default: 3M)")
    add("--attach", action="store_true", help="profile PROGRAM where it already runs")
    add("--timeout", type=positive, default=5, metavar="SECONDS", help="for an answer (default: 5)")
    add("--no-live", action="store_true", help="draw no live view on the terminal")


def main(arguments: Namespace) -> int:
    from daprof.board.recording import record
    from daprof.capture.keeping import CutShort
    from daprof.cli.live_view import LiveView
    from daprof.report.terminal import render_text

    options = recording_options(arguments, "port", "baud", "attach", "timeout")
    view, live = LiveView(arguments.top), sys.stderr.isatty() and not arguments.no_live
    if live:
        streams: dict[str, Any] = {
            name: getattr(sys, name) for name in ("stdin", "stdout", "stderr")
        }
        options |= {name: view.beside(stream.buffer) for name, stream in streams.items() if stream}
    try:
        with Progress(quiet=live) as progress, view:
            capture = record(
                **options, keep_going=progress.advance, watch=view.draw if live else None
            )
    except CutShort as cut:
        with suppress(DaprofError):  # too little has come for a profile
            print("\n" + render_text(cut.capture.profile(), arguments.top), file=sys.stderr)
        raise
    report_recording(capture, arguments)
    return 0
