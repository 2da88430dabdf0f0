"""The time that an accelerator takes for a loop's work."""

import math
from dataclasses import dataclass, replace
from typing import Self

from daprof.errors import DaprofError

WORD_BYTES, WORD_CYCLES = 4, 5  # a single access to the default system's memory


@dataclass(frozen=True, kw_only=True)
class Hardware:
    """The core waits while the accelerator works."""

    clock_hz: int | None = None  # the core's by default
    cycles_per_iteration: float = 1  # of its own clock
    startup: float = 50  # the core's cycles for each execution
    bandwidth: float | None = None  # bytes a second; by default a word in WORD_CYCLES
    overlap: bool = False  # it computes while data moves
    bytes_per_iteration: float | None = None  # in place of the measured traffic

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            divides = name in ("clock_hz", "bandwidth")
            if value is not None and not divides <= value < 1e18:
                name = name.replace("_", " ")
                raise DaprofError(f"The {name} must be from {divides:d} to 1e18, not {value}.")

    def beside(self, core_hz: int) -> Self:
        return replace(
            self,
            clock_hz=self.clock_hz or core_hz,
            bandwidth=self.bandwidth or max(1, core_hz * WORD_BYTES / WORD_CYCLES),
        )


@dataclass(frozen=True, kw_only=True)
class Price:
    """In the core's cycles, over all executions."""

    startup: float
    compute: float
    transfer: float
    total: float


def price(hardware: Hardware, core_hz: int, executions: int, steps: float, moved: float) -> Price:
    """`steps` are iterations, those of inner loops included, and `moved` is in bytes."""
    hardware = hardware.beside(core_hz)
    assert hardware.clock_hz and hardware.bandwidth
    startup = executions * hardware.startup
    compute = steps * hardware.cycles_per_iteration * core_hz / hardware.clock_hz
    transfer = moved * core_hz / hardware.bandwidth
    busy = max(compute, transfer) if hardware.overlap else compute + transfer
    return Price(startup=startup, compute=compute, transfer=transfer, total=startup + busy)


def break_even(cost: Price, cycles: int, executions: int, iterations: int) -> int | None:
    """The fewest iterations for which an execution is faster in hardware, if there are any."""
    gain = cycles - (cost.total - cost.startup)
    return math.floor(cost.startup * iterations / (executions * gain)) + 1 if gain > 0 else None


def speedup(whole: int, saved: float) -> float | None:
    """None if no time would be left."""
    return whole / (whole - saved) if saved < whole else None
