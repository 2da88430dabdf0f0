"""The hottest loops and functions among the latest samples, while a board runs."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from daprof.analysis.sampled.analysis import SampledAnalysis
from daprof.capture.packets import Packet, read_packets
from daprof.decode.samples import NAMES, read_samples
from daprof.profile import Function, Loop, Profile, Summary
from daprof.program.elf import Program
from daprof.settings import Settings
from daprof_hdl.packets import PacketKind

SAMPLES = 1000
INTERVAL = 0.5  # seconds


@dataclass(frozen=True)
class Top:
    """Each row comes with its share of the sampled event. A loop's includes what it calls."""

    program: str
    cycles: int  # since the recording began
    samples: int
    event: str
    loops: list[tuple[float, Loop]]
    functions: list[tuple[float, Function]]


class Recent:
    def __init__(self, program: Program, settings: Settings) -> None:
        self._program, self._config = program, settings.config
        self._samples: deque[Packet] = deque(maxlen=SAMPLES)
        self._due = 0.0

    def add(self, link_bytes: bytes) -> None:
        """Whole packets."""
        self._samples.extend(p for p in read_packets([link_bytes]) if p.kind is PacketKind.SAMPLE)

    def top(self, cycles: int) -> Top | None:
        """None if it is too soon after the last."""
        if time.monotonic() < self._due:
            return None
        name, samples = self._program.name, read_samples(self._samples, self._config)
        unknown: Any = dict.fromkeys(("instructions", "cycles", "exit_status", "ending"))
        profile = Profile(
            summary=Summary(program=name, complete=False, lost=0, bytes={}, **unknown)
        )
        SampledAnalysis(self._program, self._config, samples).fill(profile)
        event, total = NAMES[samples.event], int(samples.weight.sum())

        def share(cycles: int | None, row: Loop | Function) -> float:
            return ((row.events or {}).get(event, 0) if cycles is None else cycles) / total

        loops = [(share(loop.cycles, loop), loop) for loop in profile.loops or []]
        functions = [(share(row.self_cycles, row), row) for row in profile.functions or []]
        self._due = time.monotonic() + INTERVAL
        return Top(name, cycles, len(samples), event, loops, functions)
