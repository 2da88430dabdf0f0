"""Finds the board that a user names."""

import pkgutil
import runpy
from typing import Any

from amaranth.build import ResourceError

from daprof.errors import DaprofError
from daprof_constraints.boards import BOARDS, Constraints


def find_board(name: str) -> tuple[Any, Constraints]:
    """A new Amaranth platform and its constraints, for a name, MODULE:CLASS or FILE.py:CLASS."""
    if known := BOARDS.get(name.strip().lower()):
        return _platform(known.platform), known
    if ":" not in name:
        raise DaprofError(
            f"There is no board {name!r}. Choose from {', '.join(BOARDS)}, or name an Amaranth "
            "platform as MODULE:CLASS or FILE.py:CLASS."
        )
    platform = _platform(name)
    if getattr(platform, "family", None) != "ecp5" or platform.toolchain != "Trellis":
        raise DaprofError(
            f"{name} is not a platform for an ECP5 with Project Trellis.\n"
            "For another FPGA, put the Verilog of `daprof generate` into a design of your own."
        )
    reset = (platform.default_rst, 0) if platform.default_rst else None
    constraints = Constraints(platform=name, clock=(platform.default_clk, 0), reset=reset)
    try:
        platform.lookup(*constraints.uart)
        clocked = platform.lookup(*constraints.clock).clock
    except ResourceError:
        clocked = None
    if not clocked:
        raise DaprofError(f"{name} needs a UARTResource 0, and a default_clk pin with a Clock.")
    return platform, constraints


def _platform(name: str) -> Any:
    source, _, member = name.rpartition(":")
    try:
        if source.endswith(".py"):
            return runpy.run_path(source)[member]()
        return pkgutil.resolve_name(name)()
    except Exception as error:  # the user's own code may raise anything
        raise DaprofError(
            f"Cannot load the platform {name}: {type(error).__name__}: {error}"
        ) from None
