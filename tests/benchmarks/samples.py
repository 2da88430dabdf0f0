"""The figures of docs/sampling.md.

Usage: python -m tests.benchmarks.samples [WORD...], where words choose among the programs.
"""

import io
import sys
import time
from functools import partial
from statistics import mean

import numpy as np

import daprof
from daprof.accuracy.samples import TRACE_COUNTS, score
from daprof.analysis.sampled.analysis import SampledAnalysis
from daprof.analysis.sampled.hot_traces import HotTraces
from daprof.profile import Profile
from daprof.sizing.area import ecp5_use
from daprof_firmware.build import WORKLOADS, build_workload
from daprof_hdl.config import PRESETS
from daprof_hdl.profiler.sampler.sampler import Sampler
from tests.support.programs import OUTSIDE, build_file, build_outside
from tests.support.sampled import runs_of, samples_of

SAMPLES = 10_000
# A workload, its size and the clock. At the slow clock, the link has as long as the report advises.
SLOW_LINK = ("interpreter", 40, 50_000_000), ("jpeg", 40, 50_000_000), ("jpeg", 40, 300_000)

# Each program's ELF, and its arguments for another input.
BUNDLED = {name: (partial(build_workload, name), ["-", "2"]) for name in WORKLOADS}
GCC = {
    **{name: (partial(build_outside, name), ["-", "2"]) for name in OUTSIDE},
    **{
        f"{name} (Thumb, -Os)": (partial(build_outside, name, thumb=True, optimize="s"), ["-", "2"])
        for name in ("stb_png", "newlib_printf", "newlib_qsort", "newlib_libm")
    },
    "shapes.cpp": (partial(build_file, "shapes.cpp"), ["-", "2"]),
}
COLUMNS = {
    "Samples": lambda s: s.samples,
    "Share error": lambda s: 100 * s.share_error,
    "In bars": lambda s: 100 * s.within_bars,
    **{f"{n} traces": lambda s, n=n: 100 * s.coverage[n] for n in TRACE_COUNTS},
    "Size": lambda s: s.trace_instructions[max(TRACE_COUNTS)],
    "Other input": lambda s: 100 * s.other_coverage,
    "Stack right": lambda s: 100 * s.stack_paths.right,
    "Height right": lambda s: 100 * s.height_paths.right,
    "Height wrong": lambda s: 100 * s.height_paths.wrong,
}


def record(program, arguments=(), **settings):
    return daprof.run(program, arguments, stdout=io.BytesIO(), **settings)


def measure(path, other_arguments):
    """The other input's run, which is about as long, sets the period."""
    other = record(path, other_arguments, collect="timing")
    cycles = sum(int(runs["cycles"].sum()) for runs in runs_of(other))
    capture = record(path, collect="samples,timing", period=max(1, cycles // SAMPLES))
    result = score(capture.program, samples_of(capture), runs_of(capture), runs_of(other))

    profile, start = Profile(summary=capture.profile().summary), time.process_time()
    samples = samples_of(capture)
    SampledAnalysis(capture.program, capture.config, samples).fill(profile)
    HotTraces(capture.program, samples).rows()
    return result, time.process_time() - start, samples.link_bytes / len(samples)


def print_table(title, programs):
    print(f"\n| {title} | {' | '.join(COLUMNS)} | Seconds | Bytes |")
    rows = []
    for name, (build, other_arguments) in programs.items():
        result, *costs = measure(build(), other_arguments)
        rows.append([column(result) for column in COLUMNS.values()] + costs)
        print_row(name, rows[-1])
    print_row("mean", [mean(column) for column in zip(*rows, strict=True)])


def print_row(name, values):
    cells = [f"{value:,.0f}" if value > 100 else f"{value:.2f}" for value in values]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_slow_link(name, size, clock_hz):
    true = {row.name: row.self_cycles for row in record(name, [size]).profile().functions}
    profile = record(name, [size], collect="samples", baud=115_200, clock_hz=clock_hz).profile()
    held = [abs(f.self_cycles - true[f.name]) <= f.error.self_cycles for f in profile.functions]
    print(f"\n{name} {size}, {profile.summary.cycles:,} cycles at {clock_hz:,} Hz and 115200 baud:")
    print(f"{np.sum(held)} of {len(held)} functions within their bars.", *profile.summary.notes)


def main(words):
    for title, programs in (("Bundled", BUNDLED), ("GCC", GCC)):
        if chosen := {n: p for n, p in programs.items() if not words or any(w in n for w in words)}:
            print_table(title, chosen)
    if not words:
        for case in SLOW_LINK:
            print_slow_link(*case)
        print(f"\n{ecp5_use(Sampler(PRESETS['default']))}")


if __name__ == "__main__":
    main(sys.argv[1:])
