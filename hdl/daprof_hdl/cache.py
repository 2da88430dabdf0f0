"""Folders in the user's cache that are built once, however many processes ask at a time."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_root() -> Path:
    return Path(os.environ.get("DAPROF_CACHE") or user_cache_path("daprof")).absolute()


def is_built(folder: Path) -> bool:
    return (folder / ".built").exists()


def build_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """Return `folder`, having `build` fill it unless an earlier call ran to its end."""
    if not is_built(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not is_built(folder):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                (folder / ".built").touch()
    return folder
