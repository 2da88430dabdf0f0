"""Writes a capture in the format that a user names."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from daprof.errors import DaprofError
from daprof.output_file import replacing
from daprof.profile import Basis, Summary

if TYPE_CHECKING:
    from daprof.capture.reader import Capture

FORMATS = ("callgrind", "pprof", "folded", "perfetto", "lcov", "vcd")


def export(
    capture: "Capture", format: str, path: str | Path, basis: Basis | None = None
) -> Summary:
    """Returns the summary of what was written. An earlier file at `path` is replaced only once the
    new one is whole; "-" is standard output."""
    from daprof.export.source import Source

    if format not in FORMATS:
        raise DaprofError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    piped = str(path) == "-"
    if not piped:
        _check_replaceable(Path(path))
    source = Source(capture, format, basis)
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") if piped else replacing(Path(path)) as file:
        import_module(f"daprof.export.{format}").write(source, file)
    return source.summary


def _check_replaceable(path: Path) -> None:
    from daprof.capture.format import MAGIC

    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(MAGIC)).startswith((MAGIC, b"\x7fELF")):
                raise DaprofError(f"{path} is a capture or a program. Name another file to write.")
