"""Show what changed between two captures."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from daprof.cli.options import add_top


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD")
    parser.add_argument("new", type=Path, metavar="NEW")
    parser.add_argument("--json", action="store_true", help="print every row as JSON")
    add_top(parser)


def main(arguments: Namespace) -> int:
    from daprof.capture.reader import Capture
    from daprof.compare.difference import difference
    from daprof.compare.gate import mismatches, run_faults
    from daprof.report.difference import render_difference

    old, new = Capture.open(arguments.old), Capture.open(arguments.new)
    found = difference(old, new)
    doubts = [fault for capture in (old, new) for fault, _ in run_faults(capture)]
    doubts += mismatches(old, new, found)
    if arguments.json:
        print(json.dumps({"warnings": doubts, **vars(found)}, default=vars))
    else:
        print(render_difference(found, doubts, arguments.top))
    return 0
