"""The host's files that a program may use: those under one folder, and no others."""

import errno
import os
from pathlib import Path
from typing import BinaryIO

from daprof.errors import DaprofError


class Folder:
    """Names are the program's, relative to `root`. Each method raises OSError as the system call
    would; with no `root`, every name is refused. `refusal` explains the first one refused."""

    def __init__(self, root: Path | None) -> None:
        if root is not None and not root.is_dir():
            raise DaprofError(f"--files needs a folder, and {root} is not one.")
        self._root = root and root.resolve()
        self.refusal = ""

    def open(self, name: bytes, mode: str) -> BinaryIO:
        path = self._locate(name)
        if path.exists() and not path.is_file():  # a device or a pipe leads outside
            raise OSError(errno.EISDIR if path.is_dir() else errno.EACCES, "not a regular file")
        return path.open(f"{mode}b", buffering=0)  # type: ignore[return-value]

    def remove(self, name: bytes) -> None:
        self._locate(name).unlink()

    def rename(self, old: bytes, new: bytes) -> None:
        self._locate(old).replace(self._locate(new))

    def _locate(self, name: bytes) -> Path:
        text = os.fsdecode(name)
        if "\0" in text:
            raise OSError(errno.EINVAL, "not a file name")
        if self._root is None:
            raise self._refuse(text, "Give it a folder with --files DIR.")
        path = self._root / text
        # A link may be removed or renamed itself, so its own place counts, and where it leads.
        places = Path(os.path.realpath(path)), Path(os.path.realpath(path.parent))
        if not all(place.is_relative_to(self._root) for place in places):
            raise self._refuse(text, "It is not inside the folder given by --files.")
        return path

    def _refuse(self, name: str, why: str) -> OSError:
        self.refusal = self.refusal or f"The program was refused the file {name!r}. {why}"
        return OSError(errno.EACCES, why)
