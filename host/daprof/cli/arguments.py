"""The command line's grammar. It imports nothing heavy, so that `--help` is quick."""

import argparse
import re
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn

from daprof.cli.status import failure_status, say
from daprof.settings import DEFAULT_CLOCK_HZ, DEFAULT_COLLECT
from daprof_hdl.config import PRESETS

_PROGRAM = "an ELF, a C file or the name of a bundled workload"
_NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e\d\d?)?) ?([kmg]?)(?:hz)?")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{message}\nSee: {self.prog} --help")
        self.exit(failure_status(self.prog.split()[-1]))


def number(text: str) -> int:
    """A whole number as people write it: 115200, 1_000_000, 50e6, 3M or 50MHz."""
    if found := _NUMBER.fullmatch(text.strip().lower().replace("_", "")):
        value = Decimal(found[1]) * 1000 ** " kmg".index(found[2] or " ")
        if value == int(value) < 1 << 63:
            return int(value)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number such as 1000, 5e6 or 3M")


def positive(text: str) -> int:
    if not (value := number(text)):
        raise argparse.ArgumentTypeError("must be at least 1")
    return value


def sizes(text: str) -> list[int]:
    values = sorted({number(part) for part in text.split(",")})
    if not all(16 <= value <= 8192 and value.bit_count() == 1 for value in values):
        raise argparse.ArgumentTypeError("each must be a power of two from 16 to 8192")
    return values


def parse(argv: list[str]) -> argparse.Namespace:
    """What follows `--` is the program's, as `arguments`."""
    parser = Parser(prog="daprof", description="Profile firmware at no cost in cycles.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> Any:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")

    command("demo", "profile a bundled workload")
    _run(command("run", "simulate a program beside the profiler"))
    _report(command("report", "print the profile in a capture"))
    _accuracy(command("accuracy", "score the loop table and the sampler against the exact trace"))
    _sweep(command("sweep", "plot the loop table's accuracy against its area"))
    command("doctor", "check what daprof needs on this machine")

    split = argv.index("--") if "--" in argv and argv[0] == "run" else len(argv)
    arguments, extra = parser.parse_known_args(argv[:split])
    if extra:
        hint = " (the program's own go after --)" if arguments.command == "run" else ""
        commands.choices[arguments.command].error(f"unknown arguments: {' '.join(extra)}{hint}")
    arguments.arguments = argv[split + 1 :]
    return arguments


def _top(parser: Parser) -> None:
    parser.add_argument("--top", type=positive, default=10, metavar="N", help="rows in each table")


def _preset(parser: Any) -> None:
    parser.add_argument("--preset", choices=PRESETS, default="default", help="the profiler's sizes")
    parser.add_argument(
        "--no-map", action="store_true", help="find loops by backward branches only"
    )


def _run(parser: Parser) -> None:
    parser.usage = "daprof run PROGRAM [options] [-- ARGS...]"
    parser.add_argument("program", metavar="PROGRAM", help=_PROGRAM)
    parser.add_argument("-o", "--output", type=Path, metavar="CAPTURE", help="keep the capture")
    parser.add_argument("--no-source", action="store_true", help="leave source files out of it")
    _top(parser)

    group = parser.add_argument_group("the profiler")
    add = group.add_argument
    add(
        "--collect",
        default=DEFAULT_COLLECT,
        metavar="LIST",
        help="of loops, samples, flow and timing (default: %(default)s)",
    )
    _preset(group)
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


def _report(parser: Parser) -> None:
    add = parser.add_argument
    add("capture", type=Path, metavar="CAPTURE")
    add("--basis", choices=["trace", "table", "samples"], help="use only this instrument")
    add("--json", action="store_true", help="print every row as JSON")
    add("--aim", metavar="EVENT", help="choose hot traces to cover this event")
    add("--by-height", action="store_true", help="infer sampled call paths from pc and sp alone")
    add("--detail", action="store_true", help="add lines, blocks and edges, and whole hot traces")
    _top(parser)


def _programs(parser: Parser) -> None:
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"{_PROGRAM}; default: all")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def _accuracy(parser: Parser) -> None:
    _programs(parser)
    _preset(parser)


def _sweep(parser: Parser) -> None:
    _programs(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="IMAGE", help="the plot: .svg or .png")
    for name, default, what in (("rows", "16,32,64", "table"), ("slots", "256,512,1024", "map")):
        explained = f"sizes of the {what} (default: {default})"
        parser.add_argument(
            f"--{name}", type=sizes, default=default, metavar="LIST", help=explained
        )
