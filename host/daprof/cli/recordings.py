"""The options and the closing report that `run` and `record` share."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daprof.cli.options import PROGRAM, add_top, number, positive
from daprof.cli.status import say
from daprof.settings import COLLECTIONS, Window

if TYPE_CHECKING:
    from daprof.capture.reader import Capture


def add_recording(parser: ArgumentParser, collect: str, place: str) -> tuple[Any, Any]:
    """Returns the groups of options for the profiler and for the `place` of the run."""
    parser.set_defaults(arguments=[])
    parser.add_argument("program", metavar="PROGRAM", help=PROGRAM)
    parser.add_argument("-o", "--output", type=Path, metavar="CAPTURE", help="keep the capture")
    parser.add_argument("--no-source", action="store_true", help="leave source files out of it")
    add_top(parser)

    profiler = parser.add_argument_group("the profiler")
    add = profiler.add_argument
    choices = f"of {', '.join(COLLECTIONS)} (default: %(default)s)"
    add("--collect", default=collect, metavar="LIST", help=choices)
    add_events(profiler)
    add_window(parser)

    run = parser.add_argument_group(place)
    add = run.add_argument
    add("--files", type=Path, metavar="DIR", help="the only folder that the program can open")
    add("--until", metavar="PLACE", help="end the run on reaching this")
    add("--max-cycles", type=positive, metavar="N", help="stop the run after N cycles")
    return profiler, run


def add_events(parser: Any) -> None:
    add = parser.add_argument
    add("--event", default="cycles", help="what the sampler counts (default: cycles)")
    add("--period", type=positive, metavar="N", help="events for each sample (default: adapts)")
    add("--task-symbol", metavar="SYMBOL", help="the variable that names the running task")


def add_window(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the window; a PLACE is a symbol or an address").add_argument
    add("--from", dest="start", metavar="PLACE", help="record from here until it returns")
    add("--to", dest="stop", metavar="PLACE", help="or until here")
    add("--skip", type=number, default=0, metavar="N", help="leave out the first N openings")
    add("--count", type=positive, metavar="N", help="then record N openings")


def window_of(arguments: Namespace) -> Window | None:
    bounds = {name: getattr(arguments, name) for name in ("start", "stop", "skip", "count")}
    return Window(**bounds) if any(bounds.values()) else None


def recording_options(arguments: Namespace, *others: str) -> dict[str, Any]:
    """As keywords of `daprof.run` and `daprof.record`, with `others` that keep their names."""
    names = "program arguments output collect event period task_symbol files until max_cycles"
    return {name: getattr(arguments, name) for name in (*names.split(), *others)} | {
        "sources": not arguments.no_source,
        "loop_map": not arguments.no_map,
        "window": window_of(arguments),
    }


def report_recording(capture: "Capture", arguments: Namespace) -> None:
    from daprof.report.terminal import render_text

    print("\n" + render_text(capture.profile(), arguments.top), file=sys.stderr)
    if arguments.output:
        files = len(capture.sources)
        sources = f"{files} source file{'s' * (files > 1)} (--no-source leaves them out)"
        say(
            f"wrote {arguments.output}, which holds the ELF and {sources if files else 'no source'}"
        )
    if capture.outcome and capture.outcome.message:
        say(capture.outcome.message)
