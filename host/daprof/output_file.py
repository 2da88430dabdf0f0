"""Writes a file without harming the one that it replaces."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from daprof.errors import DaprofError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its name if the block ends well.

    If the process is killed, it stays under a name that ends in `.partial`.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise DaprofError(f"Cannot write {path}: it is not a regular file. Name another.")
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        file = partial.open("x+b")
    except OSError as error:
        raise DaprofError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with file:
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
