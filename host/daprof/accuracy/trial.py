"""Runs a program once under several profilers, and scores each against the exact trace."""

import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from daprof.accuracy.loops import LoopScore, score_loops
from daprof.accuracy.samples import SampleScore, score
from daprof.capture.contents import Outcome
from daprof.capture.reader import Capture
from daprof.decode.samples import read_samples
from daprof.decode.trace.decoder import TraceDecoder
from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof.settings import Settings, hardware_for, parse_collect
from daprof.target.execution import Execution
from daprof.target.programs import find_program
from daprof.target.recording import Recording, listen
from daprof.target.system import System
from daprof_firmware.build import WORKLOADS
from daprof_hdl.config import PRESETS, Config

MOST_CYCLES = 200_000_000  # firmware that never ends is scored on these
_TRUTH = Settings(collect=parse_collect("timing"), config=PRESETS["default"])
_SAMPLES = Settings(collect=parse_collect("samples"), config=PRESETS["default"])
_OTHER_INPUT = ("-", "2")  # a workload's default size, with another seed


@dataclass(frozen=True, kw_only=True)
class Trial:
    program: str
    instructions: int | None
    loops: list[LoopScore | None]  # for each table
    samples: SampleScore | None


def table_settings(preset: str | Config, *, loop_map: bool = True) -> Settings:
    """As `--collect loops --baud 0`."""
    collect = parse_collect("loops")
    config = hardware_for(preset, collect, windowed=False)
    return Settings(collect=collect, config=config, baud=0, loop_map=loop_map)


def run_trials(
    programs: Sequence[str], tables: Sequence[Settings], *, samples: bool
) -> Iterator[Trial]:
    """One for each program, in order; several run at a time."""
    for program in programs:
        find_program(program)  # bad input is refused before any long run
    with ProcessPoolExecutor(min(len(programs), os.cpu_count() or 1)) as pool:
        yield from pool.map(partial(run_trial, tables=tables, samples=samples), programs)


def run_trial(
    name: str, tables: Sequence[Settings], *, samples: bool, arguments: Sequence[str] = ()
) -> Trial:
    program = find_program(name)
    truth, *others = _record(program, arguments, [_TRUTH, *tables, *[_SAMPLES] * samples])
    exact, sample_score = truth.profile(), None
    if samples and len(taken := read_samples(others.pop().packets(), _SAMPLES.config)):
        other = _runs(*_record(program, _OTHER_INPUT, [_TRUTH])) if name in WORKLOADS else None
        sample_score = score(program, taken, _runs(truth), other)
    return Trial(
        program=program.name,
        instructions=exact.summary.instructions,
        loops=[score_loops(each.profile().loops or [], exact.loops or []) for each in others],
        samples=sample_score,
    )


def _runs(capture: Capture) -> Iterator[NDArray[np.void]]:
    return TraceDecoder(capture.program, capture.config, timing=True).runs(capture.packets())


def _record(
    program: Program, arguments: Sequence[str], all_settings: list[Settings]
) -> list[Capture]:
    with ExitStack() as stack:
        silence = stack.enter_context(Path(os.devnull).open("wb"))
        execution = Execution(
            program,
            System.default(program),
            arguments=arguments,
            max_cycles=MOST_CYCLES,
            stdin=io.BytesIO(),
            stdout=silence,
            stderr=silence,
        )
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in all_settings]
        recordings = list(map(partial(Recording, program, arguments), all_settings, files))
        listen(execution, recordings)
        outcome = Outcome(**vars(execution.ending))
        if outcome.reason == "fault":
            raise DaprofError(f"{program.name}: {outcome.message}")
        for recording in recordings:
            recording.finish(outcome)
        return [Capture(file, program.name) for file in files]
