"""Profiles a program on a board."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from daprof.board.connection import Connection, board_system
from daprof.board.live import Recent, Top
from daprof.board.port import LinkError, Port
from daprof.capture.contents import Description, Outcome
from daprof.capture.keeping import check_outputs, keep_capture
from daprof.capture.packets import read_packets
from daprof.capture.reader import Capture
from daprof.capture.writer import CaptureWriter
from daprof.decode.fields import field_reader
from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof.settings import BOARD_COLLECT, DEFAULT_BAUD, Settings, Window, parse_collect
from daprof.target.execution import Execution
from daprof.target.programs import find_program
from daprof.target.setup import address_in, prepare
from daprof_hdl.board.config import BoardConfig
from daprof_hdl.packets import PacketKind, summary_layout

VIRTUAL = "virtual"
_RUNS_ON = ("interrupted", "max_cycles", "until")


def record(
    program: str | Path | Program,
    arguments: Sequence[object] = (),
    *,
    port: str,
    baud: int = DEFAULT_BAUD,
    timeout: float = 5,
    attach: bool = False,
    output: str | Path | None = None,
    sources: bool = True,
    collect: str | Iterable[str] = BOARD_COLLECT,
    loop_map: bool = True,
    event: str = "cycles",
    period: int | None = None,
    task_symbol: str | int | None = None,
    window: Window | None = None,
    files: str | Path | None = None,
    until: str | int | None = None,
    max_cycles: int | None = None,
    stdin: BinaryIO | None = None,
    stdout: BinaryIO | None = None,
    stderr: BinaryIO | None = None,
    keep_going: Callable[[int], bool] = lambda cycles: True,
    watch: Callable[[Top], None] | None = None,
) -> Capture:
    """Does what `daprof record` does with options of these names; see also `daprof.run`.

    `watch` gets the hottest loops and functions twice a second. If the link fails in mid-run, the
    `DaprofError` has what arrived as its `capture`.
    """
    check_outputs([output], [program])
    collected = parse_collect(collect)
    if "data" in collected:
        raise DaprofError("A board cannot collect data. Simulate with `daprof run` for that.")
    program, words = find_program(program), [str(argument) for argument in arguments]
    if attach and words:
        raise DaprofError("A running program has its arguments. Leave out these, or --attach.")

    with _connect(port, baud, timeout) as board:
        if attach:
            board.attach_to(program)
        config = board.config
        settings = Settings(
            collect=collected,
            config=config.profiler,
            baud=config.baud,
            clock_hz=config.clock_hz,
            loop_map=loop_map,
            window=window,
            task_symbol=task_symbol,
            event=event,
            period=period,
        )
        setup = prepare(program, settings)
        description = Description(
            program=program.name, arguments=words, settings=settings, loops=setup.loops
        )
        execution = Execution(
            program,
            board_system(config),
            target=board.target,
            loaded=True,
            arguments=words,
            files=Path(files) if files else None,
            until=None if until is None else address_in(program, until),
            max_cycles=max_cycles,
            clock_hz=config.clock_hz,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
        )

        def fill(file: BinaryIO) -> tuple[Outcome, bool]:
            writer, recent = (
                CaptureWriter(file, description, program.data),
                Recent(program, settings),
            )
            latest = b""

            def take(packets: bytes) -> None:
                nonlocal latest
                writer.write(latest := packets)
                if watch:
                    recent.add(packets)

            if attach:
                board.take_over()
            else:
                board.load(program)
            board.arm(setup.writes, take)
            try:
                for _ in execution:
                    if watch and (top := recent.top(execution.cycles)):
                        watch(top)
                    if not keep_going(execution.cycles):
                        execution.stop()
                board.finish()
                board.leave(running=execution.ending.reason in _RUNS_ON)
                outcome = Outcome(**vars(execution.ending))
            except LinkError as error:
                outcome = Outcome(reason="link", exit_status=None, message=str(error))
            writer.end(outcome)
            return outcome, _holds_anything(latest, settings)

        return keep_capture(fill, program.name, output, sources=sources, windowed=bool(window))


@contextmanager
def _connect(port: str, baud: int, timeout: float) -> Iterator[Connection]:
    with ExitStack() as stack:
        if port == VIRTUAL:
            from daprof_sim.virtual_board import VirtualBoard

            port, timeout = stack.enter_context(VirtualBoard(BoardConfig())).port, 10 * timeout
        yield Connection(stack.enter_context(closing(Port(port, baud, timeout))), timeout)


def _holds_anything(latest: bytes, settings: Settings) -> bool:
    """Going by the last bytes that came. Without their summary, any may hold something."""
    read = field_reader(summary_layout(settings.config))
    summaries = (p for p in read_packets([latest]) if p.kind is PacketKind.SUMMARY)
    return bool(latest) and all(read(summary.payload)["instructions"] for summary in summaries)
