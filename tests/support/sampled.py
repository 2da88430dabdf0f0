"""Recordings with samples: of made-up retire streams, and of real programs."""

from functools import cache

import daprof
from daprof.capture.packets import read_packets
from daprof.decode.samples import read_samples, sampler_settings
from daprof.decode.trace.decoder import TraceDecoder
from daprof_hdl.config import PRESETS
from daprof_hdl.registers import NUMBERS, Control
from daprof_sim.profiler import SimulatedProfiler
from tests.support.streams import pack

CONFIG = PRESETS["default"]


def record_stream(cycles, event="cycles", period=None, *, baud=None, repeats=1):
    """The link's bytes for `repeats` times these cycles of the retire bus."""
    profiler = SimulatedProfiler(CONFIG, baud=baud)
    control = {"samples": 1, "mapped": 1, "jumps_marked": 1, "lossless": baud is None}
    values = {"control": pack(Control, control), "code_end_0": 0xFFFF_FFFC}
    for name, value in (values | sampler_settings(event, period)).items():
        profiler.write(NUMBERS[name], value)
    profiler.arm()
    return b"".join(profiler.feed(cycles) for _ in range(repeats)) + profiler.finish()


def samples_in(received):
    return read_samples(read_packets([received]), CONFIG)


@cache
def record_program(program, *arguments, collect="samples,timing", **settings):
    return daprof.run(program, arguments, collect=collect, **settings)


def samples_of(capture):
    return read_samples(capture.packets(), capture.config)


def runs_of(capture):
    return TraceDecoder(capture.program, capture.config, timing=True).runs(capture.packets())
