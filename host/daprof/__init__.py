"""A hardware profiler that costs the program no cycle and no change.

>>> capture = daprof.run("firmware.elf", output="firmware.daprof")
>>> daprof.open_capture("firmware.daprof").profile().loops[0].function
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from daprof.api import open_capture, run
    from daprof.board.recording import record
    from daprof.errors import DaprofError
    from daprof.settings import Window

__all__ = ["DaprofError", "Window", "open_capture", "record", "run"]
_HOMES = {
    "DaprofError": "errors",
    "Window": "settings",
    "open_capture": "api",
    "record": "board.recording",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'daprof' has no attribute {name!r}")
    return getattr(import_module(f"daprof.{_HOMES[name]}"), name)
