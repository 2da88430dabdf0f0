"""Write the profiler as Verilog for your own SoC, with a C header and timing constraints."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from daprof.cli.options import positive
from daprof.cli.status import say
from daprof.settings import DEFAULT_CLOCK_HZ
from daprof_hdl.config import PRESETS


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE.v", help="also FILE.h, FILE.sdc")
    add("--preset", choices=PRESETS, default="default", help="small is the loop table alone")
    add("--tap", default="plain", metavar="NAME", help="the port to the core (default: plain)")
    add("--baud", type=positive, metavar="N", help="send through a UART, not a byte stream")
    add("--clock", type=positive, default=DEFAULT_CLOCK_HZ, metavar="HZ", help="default: 50M")


def main(arguments: Namespace) -> int:
    from daprof.generate.files import generate

    paths = generate(
        arguments.output,
        preset=arguments.preset,
        tap=arguments.tap,
        baud=arguments.baud,
        clock_hz=arguments.clock,
    )
    say(f"wrote {', '.join(map(str, paths))}")
    return 0
