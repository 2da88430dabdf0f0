"""Decides what becomes of a recording: which file it goes to, and which it never replaces."""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from daprof.capture.contents import Outcome
from daprof.capture.reader import Capture
from daprof.capture.sources import gather_sources
from daprof.capture.writer import append_sources
from daprof.errors import DaprofError
from daprof.output_file import replacing


class CutShort(DaprofError):
    """The link failed during a recording. `capture` holds what had arrived."""

    def __init__(self, message: str, capture: Capture) -> None:
        super().__init__(message)
        self.capture = capture


def check_outputs(outputs: Sequence[str | Path | None], inputs: Sequence[object]) -> None:
    named = [Path(path) for path in inputs if isinstance(path, str | Path)]
    taken = {path.resolve() for path in named if path.exists()}
    for path in map(Path, filter(None, outputs)):
        if path.resolve() in taken:
            raise DaprofError(f"This run would use {path} twice. Name another file to write.")
        taken.add(path.resolve())


def keep_capture(
    record: Callable[[BinaryIO], tuple[Outcome, bool]],
    name: str,
    output: str | Path | None,
    *,
    sources: bool,
    windowed: bool,
) -> Capture:
    """`record` writes a capture, and tells whether anything is in it."""
    path = Path(output) if output else None
    with replacing(path) if path else tempfile.TemporaryFile() as file:
        outcome, recorded = record(file)
        failed = outcome.reason in ("fault", "link")
        if failed and (not recorded or (path and path.exists())):
            if outcome.reason == "link" and recorded and path:
                spare = _copy_beside(file, path)
                raise _failure(outcome, Capture.open(spare), spare)
            raise DaprofError(outcome.message)
        if not recorded:
            cause = "the window never opened" if windowed else "the run ended at once"
            raise DaprofError(
                f"Nothing was recorded: {cause}. Check --from, --skip, --until and --max-cycles."
            )
        capture = Capture(file, str(output or name))

    if path and sources:
        with suppress(*[DaprofError] * (outcome.reason == "link")):  # too little may have come
            capture.sources = gather_sources(capture.program, capture.profile())
            append_sources(path, capture.sources)
    if failed:
        raise _failure(outcome, capture, path)
    return capture


def _failure(outcome: Outcome, capture: Capture, path: Path | None) -> DaprofError:
    if outcome.reason != "link":
        return DaprofError(outcome.message)
    return CutShort(
        f"{outcome.message}" + f"\nWhat had arrived is in {path}." * bool(path), capture
    )


def _copy_beside(file: BinaryIO, path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-cut{n}") for n in itertools.count(1))
    spare = next(name for name in names if not name.exists())
    file.seek(0)
    with spare.open("xb") as copy:
        shutil.copyfileobj(file, copy)
    return spare
