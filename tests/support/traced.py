"""Runs a program on the simulated core and profiler, and keeps the retire bus beside the trace."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daprof.capture.packets import read_packets
from daprof.decode.path import RUN
from daprof.decode.trace.decoder import TraceDecoder
from daprof.settings import Settings, parse_collect
from daprof.target.setup import prepare
from daprof_hdl.config import Config
from daprof_hdl.packets import ESCAPE, FLAG, TOGGLE, PacketKind
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.steps import STALLS
from daprof_sim.profiler import SimulatedProfiler
from daprof_sim.records import column
from tests.support.simulate import simulate

CONFIG = Config()


def on_the_link(payloads):
    """The bytes that the packer makes of TRACE payloads."""
    frames = []
    for number, payload in enumerate(payloads):
        body = (number % 4096 << 4 | PacketKind.TRACE.value).to_bytes(2, "little") + payload
        body += zlib.crc32(body).to_bytes(4, "little")
        for byte in (ESCAPE, FLAG):
            body = body.replace(bytes([byte]), bytes([ESCAPE, byte ^ TOGGLE]))
        frames.append(body + bytes([FLAG]))
    return b"".join(frames)


def settings_for(collect, **settings):
    return Settings(collect=parse_collect(collect), config=CONFIG, **settings)


class Retired:
    """What the retire bus says of a run."""

    def __init__(self, path, *arguments):
        simulated = simulate(path, arguments)
        assert simulated.ending.exit_status == 0, simulated.ending
        self.program, self.cycles = simulated.program, simulated.cycles

    def trace(self, collect="timing", **settings):
        """The bytes on the link."""
        settings = settings_for(collect, **settings)
        profiler = SimulatedProfiler(CONFIG, baud=settings.baud)
        for write in prepare(self.program, settings).writes:
            profiler.write(*write)
        profiler.arm()
        return profiler.feed(self.cycles) + profiler.finish()

    def decode(self, collect="timing", **settings):
        return decode(self.program, self.trace(collect, **settings), timing=collect == "timing")

    @cached_property
    def pcs(self):
        return column(self.cycles, "pc")[column(self.cycles, "cause") == Cause.RETIRE.value]

    @cached_property
    def indices(self):
        return self.program.flow.indices(self.pcs)

    def stalls(self):
        """As `InstructionCosts.stalls`, for a run with no foreign code."""
        valid, causes = column(self.cycles, "valid") == 1, column(self.cycles, "cause")
        steps = self.cycles[valid]
        enters = column(steps, "kind") == Kind.INTERRUPT.value
        charged = self.program.flow.indices(
            np.where(enters, column(steps, "target"), column(steps, "pc"))
        )
        owners = np.cumsum(valid) - (valid | (causes == Cause.FLUSH.value))
        table = np.zeros((len(self.program.flow.instructions) + 1, len(Cause)), np.int64)
        np.add.at(table, (charged[owners.clip(0)], causes), 1)
        return table[:, [cause.value for cause in STALLS]]


@dataclass
class Decoded:
    decoder: TraceDecoder
    runs: np.ndarray

    @cached_property
    def indices(self):
        """Of each instruction that retired."""
        counts = self.runs["count"].astype(np.int64)
        firsts = np.repeat(self.runs["first"], counts)
        offsets = np.arange(len(firsts)) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.where(firsts < 0, firsts, firsts + offsets)

    def stretches(self):
        """For each stretch between gaps, how many instructions ran before it, and its `indices`."""
        given = skipped = 0
        for gap in self.decoder.gaps:
            yield given + skipped, self.indices[given : gap.after_instructions]
            given, skipped = gap.after_instructions, skipped + (gap.instructions or 0)
        yield given + skipped, self.indices[given:]


def decode(program, link, *, timing=True):
    """`link` is bytes, or a list of packets."""
    decoder = TraceDecoder(program, CONFIG, timing)
    chunks = decoder.runs(read_packets([link]) if isinstance(link, bytes) else link)
    return Decoded(decoder, np.concatenate([np.zeros(0, RUN), *chunks]))
