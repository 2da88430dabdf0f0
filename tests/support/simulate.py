"""Runs a program on the simulated core, with no profiler."""

import io
from dataclasses import dataclass

import numpy as np

from daprof.program.elf import Program
from daprof.target.execution import Ending, Execution
from daprof.target.system import System
from daprof_sim.records import WORDS, column


@dataclass
class Simulated:
    program: Program
    cycles: np.ndarray
    ending: Ending
    stdout: bytes
    stderr: bytes

    @property
    def pcs(self):
        return column(self.cycles, "pc")[column(self.cycles, "valid") == 1]


def simulate(path, arguments=(), *, soc=None, stdin=b"", max_cycles=20_000_000, **options):
    """`soc` is the path of a TOML file, and `until` may be a symbol."""
    program = Program.load(path)
    if isinstance(options.get("until"), str):
        options["until"] = program.symbols.address_of(options["until"])
    stdout, stderr = io.BytesIO(), io.BytesIO()
    execution = Execution(
        program,
        System.load(soc, program) if soc else System.default(program),
        arguments=[str(argument) for argument in arguments],
        max_cycles=max_cycles,
        stdin=io.BytesIO(stdin),
        stdout=stdout,
        stderr=stderr,
        **options,
    )
    cycles = np.concatenate([np.empty((0, WORDS), np.uint32), *execution])
    return Simulated(program, cycles, execution.ending, stdout.getvalue(), stderr.getvalue())
