"""Prepare a profiler in your own SoC for a program, and make captures of what it sends."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from daprof.cli.options import PROGRAM, add_no_map, positive
from daprof.cli.recordings import add_events, add_window, window_of
from daprof.cli.status import say
from daprof.errors import DaprofError
from daprof.output_file import replacing
from daprof.settings import DEFAULT_CLOCK_HZ, Settings, parse_collect
from daprof_hdl.config import PRESETS, Config

if TYPE_CHECKING:
    from daprof.program.elf import Program


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    parsers = []
    for action in (_writes, _fill, _capture):
        summary = action.__doc__
        parsers.append(actions.add_parser(action.__name__[1:], help=summary, description=summary))
        parsers[-1].set_defaults(action=action)
    writes, fill, capture = parsers

    writes.add_argument("program", metavar="PROGRAM", help=PROGRAM)
    writes.add_argument("--preset", choices=PRESETS, default="default", help="as it was generated")
    fill.add_argument("program", type=Path, metavar="ELF")
    for each in (writes, fill):
        each.add_argument("--collect", metavar="LIST", help="default: loops,samples; small: loops")
        add_no_map(each)
        add_events(each)
    for each in parsers:
        add_window(each)

    add = capture.add_argument
    add("bytes", type=Path, metavar="BYTES", help="a binary file of what the block sent")
    add("--elf", dest="program", required=True, metavar="ELF", help="the program that ran")
    add("-o", "--output", type=Path, required=True, metavar="CAPTURE")
    add("--recording", type=positive, metavar="N", help="which one, from 1 (default: the last)")
    add("--clock", type=positive, default=DEFAULT_CLOCK_HZ, metavar="HZ", help="default: 50M")
    add("--no-source", action="store_true", help="leave source files out of the capture")


def main(arguments: Namespace) -> int:
    from daprof.target.programs import find_program

    arguments.action(arguments, find_program(arguments.program))
    return 0


def _settings(arguments: Namespace, config: Config) -> Settings:
    usual = "loops,samples" if config.sampler else "loops"
    return Settings(
        collect=parse_collect(usual if arguments.collect is None else arguments.collect),
        config=config,
        loop_map=not arguments.no_map,
        window=window_of(arguments),
        **{name: getattr(arguments, name) for name in ("event", "period", "task_symbol")},
    )


def _writes(arguments: Namespace, program: "Program") -> None:
    """Print the register writes for a program: on each line, an offset and a value."""
    from daprof.generate.presets import block_config
    from daprof.generate.setup_table import as_linked
    from daprof.generate.writes import prepare_block

    setup = prepare_block(as_linked(program), _settings(arguments, block_config(arguments.preset)))
    for write in setup.writes:
        print(f"{write.offset:#06x} {write.value:#010x}")


def _fill(arguments: Namespace, program: "Program") -> None:
    """Put those writes into the table that a linked program keeps for them."""
    from daprof.generate.presets import config_with_id
    from daprof.generate.setup_table import as_linked, built_for, filled
    from daprof.generate.writes import prepare_block

    path = arguments.program
    if not path.is_file() or path.read_bytes() != program.data:
        raise DaprofError(f"{path} is not an ELF file. Link the program first.")
    settings = _settings(arguments, config_with_id(built_for(program), program.name))
    writes = prepare_block(as_linked(program), settings).writes
    with replacing(path) as file:
        file.write(filled(program, writes))
        Path(file.name).chmod(path.stat().st_mode)
    say(f"put {len(writes)} writes into {path}")


def _capture(arguments: Namespace, program: "Program") -> None:
    """Make a capture from the block's bytes and the ELF."""
    from daprof.capture.sources import gather_sources
    from daprof.capture.writer import append_sources
    from daprof.generate.link_bytes import make_capture

    output = arguments.output
    if output.resolve() in (arguments.bytes.resolve(), Path(arguments.program).resolve()):
        raise DaprofError(f"{output} is an input. Name another file to write.")
    capture, count = make_capture(
        arguments.bytes,
        program,
        output,
        number=arguments.recording,
        window=window_of(arguments),
        clock_hz=arguments.clock,
    )
    sources = {} if arguments.no_source else gather_sources(capture.program, capture.profile())
    append_sources(output, sources)
    held = "the ELF" + " and its source (--no-source leaves that out)" * bool(sources)
    say(
        f"wrote recording {arguments.recording or count} of {count} to {output}, which holds {held}"
    )
