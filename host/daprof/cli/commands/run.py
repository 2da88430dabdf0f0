"""Simulate a program beside the profiler."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from daprof.cli.options import PROGRAM, add_preset, add_top, number, positive
from daprof.cli.progress import Progress
from daprof.cli.status import RUN_FAILED, say
from daprof.settings import DEFAULT_CLOCK_HZ, DEFAULT_COLLECT, Window


def configure(parser: ArgumentParser) -> None:
    parser.usage = "daprof run PROGRAM [options] [-- ARGS...]"
    parser.set_defaults(arguments=[])
    parser.add_argument("program", metavar="PROGRAM", help=PROGRAM)
    parser.add_argument("-o", "--output", type=Path, metavar="CAPTURE", help="keep the capture")
    parser.add_argument("--no-source", action="store_true", help="leave source files out of it")
    add_top(parser)

    group = parser.add_argument_group("the profiler")
    add = group.add_argument
    add(
        "--collect",
        default=DEFAULT_COLLECT,
        metavar="LIST",
        help="of loops, samples, flow, timing and data (default: %(default)s)",
    )
    add_preset(group)
    add("--baud", type=number, metavar="N", help="as slow a link as a UART; 0 sends at the end")
    add("--clock", type=positive, default=DEFAULT_CLOCK_HZ, metavar="HZ", help="default: 50M")
    add("--event", default="cycles", help="what the sampler counts (default: cycles)")
    add("--period", type=positive, metavar="N", help="events for each sample (default: adapts)")
    add("--task-symbol", metavar="SYMBOL", help="the variable that names the running task")

    add = parser.add_argument_group("the window; a PLACE is a symbol or an address").add_argument
    add("--from", dest="start", metavar="PLACE", help="record from here until it returns")
    add("--to", dest="stop", metavar="PLACE", help="or until here")
    add("--skip", type=number, default=0, metavar="N", help="leave out the first N openings")
    add("--count", type=positive, metavar="N", help="then record N openings")

    add = parser.add_argument_group("the simulation").add_argument
    add("--core", choices=["arm9"], default="arm9", help="the simulated core")
    add("--soc", type=Path, metavar="FILE.toml", help="memory, caches and stub peripherals")
    add("--files", type=Path, metavar="DIR", help="the only folder that the program can open")
    add("--until", metavar="PLACE", help="end the run on reaching this")
    add("--max-cycles", type=positive, metavar="N", help="stop the run after N cycles")
    add("--vcd", type=Path, metavar="FILE", help="dump the retire bus as waveforms")
    add("--vcd-start", type=number, default=0, metavar="CYCLE", help="default: 0")
    add("--vcd-cycles", type=positive, default=100_000, metavar="N", help="default: 100k")


def main(arguments: Namespace) -> int:
    from daprof.api import run
    from daprof.report.terminal import render_text

    bounds = {name: getattr(arguments, name) for name in ("start", "stop", "skip", "count")}
    passed_on = "output collect preset baud event period task_symbol soc files until max_cycles"
    with Progress() as progress:
        capture = run(
            arguments.program,
            arguments.arguments,
            **{name: getattr(arguments, name) for name in passed_on.split()},
            sources=not arguments.no_source,
            loop_map=not arguments.no_map,
            clock_hz=arguments.clock,
            window=Window(**bounds) if any(bounds.values()) else None,
            vcd=arguments.vcd,
            vcd_cycles=range(arguments.vcd_start, arguments.vcd_start + arguments.vcd_cycles),
            keep_going=progress.advance,
        )
    print("\n" + render_text(capture.profile(), arguments.top), file=sys.stderr)
    if arguments.output:
        files = len(capture.sources)
        sources = f"{files} source file{'s' * (files > 1)} (--no-source leaves them out)"
        say(
            f"wrote {arguments.output}, which holds the ELF and {sources if files else 'no source'}"
        )
    outcome = capture.outcome
    assert outcome
    if outcome.message:
        say(outcome.message)
    return (
        RUN_FAILED if outcome.reason in ("max_cycles", "interrupted") else outcome.exit_status or 0
    )
