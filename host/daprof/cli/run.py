"""`daprof run`."""

import sys
from argparse import Namespace

from daprof.api import run
from daprof.cli.progress import Progress
from daprof.cli.status import RUN_FAILED, say
from daprof.report.terminal import render_text
from daprof.settings import Window


def main(arguments: Namespace) -> int:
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
