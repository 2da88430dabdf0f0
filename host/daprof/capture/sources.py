"""The source files that go into a capture."""

from pathlib import Path

import numpy as np

from daprof.profile import Profile
from daprof.program.elf import Program

# Debug information can name any file, and captures get passed around.
_SUFFIXES = {".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".tcc", ".inc", ".inl"}
_SUFFIXES |= {".s", ".asm", ".rs", ".zig"}
_LARGEST = 32 << 20


def gather_sources(program: Program, profile: Profile) -> dict[str, str]:
    """The text of the files, where they exist here, of each function that the profile saw run."""
    seen = [
        function.address for function in profile.functions or () if function.address is not None
    ]
    seen += [loop.header for loop in profile.loops or ()]
    rows = program.flow.instructions
    pcs = rows["pc"][np.isin(rows["function"], program.symbols.indices(seen))]
    texts = {name: read_source(Path(name)) for name in program.lines.source_files(pcs)}
    return {name: text for name, text in texts.items() if text is not None}


def read_source(path: Path, within: Path | None = None) -> str | None:
    """None unless the path, with its links followed, is a source file `within` that folder."""
    try:
        path = path.resolve()
        if (
            (within is None or path.is_relative_to(within.resolve()))
            and path.suffix.lower() in _SUFFIXES
            and path.is_file()
            and path.stat().st_size < _LARGEST
        ):
            return path.read_text("utf-8-sig", errors="replace")
    except (OSError, RuntimeError):  # the latter for a loop of links
        pass
    return None
