"""Finds the program that a user names: an ELF, a source file or a bundled workload."""

from pathlib import Path

from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof_firmware.build import BUNDLED, BuildError, build_sources, build_workload

_SOURCE_SUFFIXES = (".c", ".s")


def find_program(program: str | Path | Program) -> Program:
    """A file comes before a workload of the same name."""
    if isinstance(program, Program):
        return program
    path = Path(program)
    try:
        if str(program) in BUNDLED and not path.is_file():
            return Program(build_workload(str(program)).read_bytes(), str(program))
        if path.suffix.lower() in _SOURCE_SUFFIXES:
            return Program(build_sources([path]).read_bytes(), path.name)
    except BuildError as error:
        raise DaprofError(str(error)) from None
    if path.name == path.stem == str(program) and not path.exists():
        raise DaprofError(
            f"{program} is no file and no workload.\nWorkloads: {', '.join(BUNDLED)}."
        )
    return Program.load(path)
