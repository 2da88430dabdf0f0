"""What `import daprof` offers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from daprof.capture.contents import Outcome
from daprof.capture.keeping import check_outputs, keep_capture
from daprof.capture.reader import Capture
from daprof.program.elf import Program
from daprof.settings import (
    DEFAULT_CLOCK_HZ,
    DEFAULT_COLLECT,
    Settings,
    Window,
    hardware_for,
    parse_collect,
)
from daprof.target.execution import Execution
from daprof.target.programs import find_program
from daprof.target.recording import Recording, listen
from daprof.target.setup import address_in
from daprof.target.system import System
from daprof.target.waveform import Waveform
from daprof_hdl.config import Config
from daprof_sim.records import Cycles

PathLike = str | Path


def open_capture(path: PathLike) -> Capture:
    return Capture.open(path)


def run(
    program: PathLike | Program,
    arguments: Sequence[object] = (),
    *,
    output: PathLike | None = None,
    sources: bool = True,
    collect: str | Iterable[str] = DEFAULT_COLLECT,
    preset: str | Config = "default",
    loop_map: bool = True,
    baud: int | None = None,
    clock_hz: int = DEFAULT_CLOCK_HZ,
    event: str = "cycles",
    period: int | None = None,
    task_symbol: str | int | None = None,
    window: Window | None = None,
    soc: PathLike | None = None,
    files: PathLike | None = None,
    until: str | int | None = None,
    max_cycles: int | None = None,
    vcd: PathLike | None = None,
    vcd_cycles: range = range(100_000),
    stdin: BinaryIO | None = None,
    stdout: BinaryIO | None = None,
    stderr: BinaryIO | None = None,
    keep_going: Callable[[int], bool] = lambda cycles: True,
) -> Capture:
    """Simulates a program beside the profiler, as `daprof run` does with options of these names.

    The program's streams default to Python's own. `keep_going` hears now and then how many cycles
    have run, and can end the run. A fault raises `DaprofError`, and replaces no file.
    """
    check_outputs([output, vcd], [program, soc])
    collect = parse_collect(collect)
    settings = Settings(
        collect=collect,
        config=hardware_for(preset, collect, windowed=window is not None),
        baud=baud,
        clock_hz=clock_hz,
        loop_map=loop_map,
        window=window,
        task_symbol=task_symbol,
        event=event,
        period=period,
    )
    program, words = find_program(program), [str(argument) for argument in arguments]
    writes: deque[tuple[int, int, int]] = deque()
    execution = Execution(
        program,
        System.load(soc, program) if soc else System.default(program),
        arguments=words,
        files=Path(files) if files else None,
        until=None if until is None else address_in(program, until),
        max_cycles=max_cycles,
        clock_hz=clock_hz,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        on_host_write=(lambda *write: writes.append(write)) if "data" in collect else None,
    )

    def fill(file: BinaryIO) -> tuple[Outcome, bool]:
        with Waveform(Path(vcd), vcd_cycles, clock_hz) if vcd else nullcontext() as waveform:
            recording = Recording(program, words, settings, file, writes)
            listen(_watched(execution, waveform, keep_going), [recording])
        outcome = Outcome(**vars(execution.ending))
        return outcome, bool(recording.finish(outcome))

    return keep_capture(fill, program.name, output, sources=sources, windowed=bool(window))


def _watched(
    execution: Execution, waveform: Waveform | None, keep_going: Callable[[int], bool]
) -> Iterator[Cycles]:
    cycles = 0
    for chunk in execution:
        yield chunk
        if waveform:
            waveform.feed(chunk)
        cycles += len(chunk)
        if not keep_going(cycles):
            execution.stop()
