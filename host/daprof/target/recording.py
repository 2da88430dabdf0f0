"""Runs the profiler beside a simulated program, and writes what it sends."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

import numpy as np

from daprof.capture.contents import Description, HostWrite, Outcome
from daprof.capture.packets import read_packets
from daprof.capture.writer import CaptureWriter
from daprof.decode.fields import field_reader
from daprof.program.elf import Program
from daprof.settings import Settings
from daprof.target.setup import prepare
from daprof_hdl.packets import summary_layout
from daprof_hdl.retire import Cause
from daprof_sim.profiler import SimulatedProfiler
from daprof_sim.records import Cycles, column

_CHUNKS_AHEAD = 4


class Recording:
    """One profiler, and the capture that it fills.

    Another thread may add the host's `writes`, as cycle, address and size, ahead of their cycles.
    """

    def __init__(
        self,
        program: Program,
        arguments: Sequence[str],
        settings: Settings,
        file: BinaryIO,
        writes: deque[tuple[int, int, int]] | None = None,
    ) -> None:
        self._writes = deque() if writes is None else writes
        self._host_writes: list[HostWrite] | None = [] if "data" in settings.collect else None
        self._cycles = self._instructions = 0
        self._settings = settings
        self._setup = prepare(program, settings)
        description = Description(
            program=program.name,
            arguments=list(arguments),
            settings=settings,
            loops=self._setup.loops,
        )
        self._writer = CaptureWriter(file, description, program.data)

    def start(self) -> None:
        settings = self._settings
        self._profiler = SimulatedProfiler(
            settings.config, baud=settings.baud, clock_hz=settings.clock_hz
        )
        for number, value in self._setup.writes:
            self._profiler.write(number, value)
        self._profiler.arm()

    def feed(self, cycles: Cycles) -> None:
        self._writer.write(self._profiler.feed(cycles))
        if self._host_writes is not None:
            self._host_writes += self._place_writes(cycles)

    def _place_writes(self, cycles: Cycles) -> Iterator[HostWrite]:
        retires = (column(cycles, "cause") == Cause.RETIRE.value) & (column(cycles, "valid") == 1)
        times = self._cycles + np.flatnonzero(retires)
        self._cycles += len(cycles)
        while self._writes and self._writes[0][0] <= self._cycles:
            cycle, address, size = self._writes.popleft()
            yield HostWrite(self._instructions + int(times.searchsorted(cycle)), address, size)
        self._instructions += len(times)

    def finish(self, outcome: Outcome) -> int:
        """Returns how many instructions were recorded."""
        rest = self._profiler.finish()
        self._writer.write(rest)
        self._writer.end(outcome, self._host_writes)
        *_, summary = read_packets([rest])
        return field_reader(summary_layout(self._settings.config))(summary.payload)["instructions"]


def listen(chunks: Iterable[Cycles], recordings: Sequence[Recording]) -> None:
    """The profilers only listen, so they run on a second thread, a few chunks behind the core."""
    with ThreadPoolExecutor(1) as thread:
        work: deque[Future[None]] = deque(thread.submit(each.start) for each in recordings)
        for chunk in chunks:
            work.extend(thread.submit(each.feed, chunk) for each in recordings)
            while len(work) > _CHUNKS_AHEAD * len(recordings):
                work.popleft().result()
        for job in work:
            job.result()
