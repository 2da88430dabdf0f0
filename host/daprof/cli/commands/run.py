"""Simulate a program beside the profiler."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from daprof.cli.options import add_preset, number, positive
from daprof.cli.progress import Progress
from daprof.cli.recordings import add_recording, recording_options, report_recording
from daprof.cli.status import RUN_FAILED
from daprof.settings import DEFAULT_CLOCK_HZ, DEFAULT_COLLECT


def configure(parser: ArgumentParser) -> None:
    parser.usage = "daprof run PROGRAM [options] [-- ARGS...]"
    profiler, simulation = add_recording(parser, DEFAULT_COLLECT, "the simulation")
    add_preset(profiler)
    add = profiler.add_argument
    add("--baud", type=number, metavar="N", help="as slow a link as a UART; 0 sends at the end")
    add("--clock", type=positive, default=DEFAULT_CLOCK_HZ, metavar="HZ", help="default: 50M")

    add = simulation.add_argument
    add("--core", choices=["arm9"], default="arm9", help="the simulated core")
    add("--soc", type=Path, metavar="FILE.toml", help="memory, caches and stub peripherals")
    add("--vcd", type=Path, metavar="FILE", help="dump the retire bus as waveforms")
    add("--vcd-start", type=number, default=0, metavar="CYCLE", help="default: 0")
    add("--vcd-cycles", type=positive, default=100_000, metavar="N", help="default: 100k")


def main(arguments: Namespace) -> int:
    from daprof.api import run

    with Progress() as progress:
        capture = run(
            **recording_options(arguments, "preset", "baud", "soc", "vcd"),
            clock_hz=arguments.clock,
            vcd_cycles=range(arguments.vcd_start, arguments.vcd_start + arguments.vcd_cycles),
            keep_going=progress.advance,
        )
    report_recording(capture, arguments)
    outcome = capture.outcome
    assert outcome
    return (
        RUN_FAILED if outcome.reason in ("max_cycles", "interrupted") else outcome.exit_status or 0
    )
