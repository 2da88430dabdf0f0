"""The Verilator model of the profiler, fed with cycles of the retire bus."""

import ctypes
import weakref
from ctypes import c_bool, c_size_t, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from daprof_hdl.config import Config
from daprof_hdl.registers import NUMBERS, Command, Write

from .model import gateware_sources, load_model
from .records import Cycles

UART_BITS = 10  # for each byte
_NUMBER = Write.as_shape()["number"].offset


@cache
def profiler_library(config: Config) -> ctypes.CDLL:
    def design() -> Any:
        from daprof_hdl.profiler.profiler import Profiler
        from daprof_hdl.top_level import TopLevel

        return TopLevel(Profiler(config))

    absent = {"loops": not config.table, "tracer": not config.tracer, "sampler": not config.sampler}
    absent["accesses"] = not config.data
    library = load_model(
        "profiler",
        design=design,
        parameters=config,
        sources=[s for s in gateware_sources("profiler") if not absent.get(s.parent.name)],
        harness=Path(__file__).with_suffix(".cpp"),
        flags=("--expand-limit", "1024", "--inline-mult", "0", "--output-split", "0", "-fno-table"),
        both_edges=True,
    )
    for name, result, arguments in (
        ("create", c_void_p, [c_bool, c_uint64, c_uint64]),
        ("destroy", None, [c_void_p]),
        ("write_register", None, [c_void_p, c_uint64]),
        ("feed", None, [c_void_p, c_void_p, c_size_t]),
        ("pending", c_size_t, [c_void_p]),
        ("take", None, [c_void_p, c_void_p]),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class SimulatedProfiler:
    """The link is a UART at `baud` that earns time only from the cycles fed.

    With no `baud` it takes a byte a cycle, and the feed waits whenever the profiler is crowded.
    """

    def __init__(
        self, config: Config, *, baud: int | None = None, clock_hz: int = 50_000_000
    ) -> None:
        self._library = library = profiler_library(config)
        rate = (1, 1) if baud is None else (baud, clock_hz * UART_BITS)
        self._model = library.create(baud is None, *rate)
        weakref.finalize(self, library.destroy, self._model)

    def write(self, number: int, value: int) -> None:
        self._library.write_register(self._model, number << _NUMBER | value)

    def arm(self) -> None:
        self.write(NUMBERS["command"], Command.ARM.value)

    def feed(self, cycles: Cycles) -> bytes:
        """Returns the bytes that left on the link meanwhile. Releases the GIL."""
        cycles = np.ascontiguousarray(cycles, np.uint32)
        self._library.feed(self._model, cycles.ctypes.data, len(cycles))
        return self._take()

    def finish(self) -> bytes:
        """Ends the recording, and returns the rest of its bytes."""
        self.write(NUMBERS["command"], Command.FINISH.value)
        return self._take()

    def _take(self) -> bytes:
        buffer = ctypes.create_string_buffer(self._library.pending(self._model))
        self._library.take(self._model, buffer)
        return buffer.raw
