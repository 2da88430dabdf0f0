"""Runs the profiler beside a simulated program, and writes what it sends."""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

from daprof.capture.contents import Description, Outcome
from daprof.capture.packets import read_packets
from daprof.capture.writer import CaptureWriter
from daprof.decode.fields import field_reader
from daprof.program.elf import Program
from daprof.settings import Settings
from daprof.target.setup import prepare
from daprof_hdl.packets import summary_layout
from daprof_sim.profiler import SimulatedProfiler
from daprof_sim.records import Cycles

_CHUNKS_AHEAD = 4


class Recording:
    """One profiler, and the capture that it fills."""

    def __init__(
        self, program: Program, arguments: Sequence[str], settings: Settings, file: BinaryIO
    ) -> None:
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

    def finish(self, outcome: Outcome) -> int:
        """Returns how many instructions were recorded."""
        rest = self._profiler.finish()
        self._writer.write(rest)
        self._writer.end(outcome)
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
