"""Estimate what moving loops into hardware would gain."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from daprof.cli.options import add_top, positive
from daprof.estimate.model import Hardware


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("capture", type=Path, metavar="CAPTURE", help="best made with --collect data")
    add("--json", action="store_true", help="print every row as JSON")
    add_top(parser)

    add = parser.add_argument_group("the accelerator").add_argument
    add("--clock", dest="clock_hz", type=positive, metavar="HZ", help="default: the core's")
    add("--cycles-per-iteration", type=float, metavar="N", help="of its own clock (default: 1)")
    add("--startup", type=float, metavar="N", help="core cycles for each execution (default: 50)")
    add(
        "--bandwidth",
        type=positive,
        metavar="BYTES_PER_S",
        help="such as 200M (default: a word in 5 core cycles)",
    )
    add("--overlap", action="store_true", help="it computes while data moves")
    add("--bytes-per-iteration", type=float, metavar="N", help="in place of the measured traffic")

    add = parser.add_argument_group("the candidates").add_argument
    add(
        "--loop",
        action="append",
        default=[],
        metavar="PLACE",
        help="only this function's loops, or that at FILE:LINE or an address; can be repeated",
    )
    add("--max-size", type=positive, default=256, metavar="N", help="instructions (default: 256)")
    add("--accelerators", type=positive, default=3, metavar="N", help="in the set (default: 3)")


def main(arguments: Namespace) -> int:
    from daprof.capture.reader import Capture
    from daprof.estimate.offload import estimate
    from daprof.report.estimate import render_estimate

    given = {field.name: getattr(arguments, field.name) for field in fields(Hardware)}
    found = estimate(
        Capture.open(arguments.capture),
        Hardware(**{name: value for name, value in given.items() if value is not None}),
        loops=arguments.loop,
        max_size=arguments.max_size,
        accelerators=arguments.accelerators,
    )
    print(
        json.dumps(found, default=vars) if arguments.json else render_estimate(found, arguments.top)
    )
    return 0
