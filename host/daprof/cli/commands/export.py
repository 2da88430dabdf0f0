"""Write a capture in another tool's format."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from daprof.cli.status import say
from daprof.export.formats import FORMATS, export


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("capture", type=Path, metavar="CAPTURE")
    add("--format", choices=FORMATS, required=True)
    add("-o", "--output", type=Path, metavar="FILE", required=True, help="- for standard output")
    add("--basis", choices=["trace", "samples"], help="use only this instrument")


def main(arguments: Namespace) -> int:
    from daprof.capture.reader import Capture

    capture = Capture.open(arguments.capture)
    for gap in export(capture, arguments.format, arguments.output, arguments.basis).gaps:
        say(f"the export is incomplete: {gap}")
    return 0
