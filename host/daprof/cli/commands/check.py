"""Exit with status 1 if a capture is slower than its baseline."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

REGRESSION = 1


def percentage(text: str) -> float:
    value = float(text.strip().removesuffix("%"))
    if not 0 <= value < 1e9:
        raise ArgumentTypeError(f"{text!r} is not a percentage from 0, such as 2.5")
    return value


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("capture", type=Path, metavar="CAPTURE")
    add("--baseline", type=Path, metavar="OLD", required=True)
    add("--max-regression", type=percentage, default=1.0, metavar="PERCENT", help="default: 1")
    add(
        "--function",
        action="append",
        default=[],
        metavar="NAME",
        help="also check this function, with its callees; can be repeated",
    )
    add("--exit-status", type=int, default=0, metavar="N", help="the program's, on success")
    add("--any-workload", action="store_true", help="accept runs that seem to do different work")


def main(arguments: Namespace) -> int:
    from daprof.capture.reader import Capture
    from daprof.compare.gate import check
    from daprof.report.difference import render_verdict

    verdict = check(
        Capture.open(arguments.capture),
        Capture.open(arguments.baseline),
        arguments.max_regression,
        functions=arguments.function,
        exit_status=arguments.exit_status,
        any_workload=arguments.any_workload,
    )
    print(render_verdict(verdict))
    return 0 if verdict.passed else REGRESSION
