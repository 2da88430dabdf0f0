"""Routines classified right, the size of the data level, and the speed and memory of its analysis.

An argument, `classes` or `speed`, chooses one part.
"""

import io
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import daprof
from daprof.analysis.growth.sizes import Sizes
from daprof_firmware.build import build_workload
from daprof_sim.records import column
from tests.support.growth_classes import BUILDS, KNOWN, classes, known
from tests.support.programs import SOURCES, build_file
from tests.support.simulate import simulate

UNSEEN = "growth_unseen.c"
PROGRAMS = ("growth", "sort", "interpreter", "jpeg")
ROUNDS = (12, 72)

# Peak memory as the kernel has it: getrusage would count the parent's, from before the exec.
PEAK = """
import re, sys, daprof
daprof.open_capture(sys.argv[1]).profile()
print(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
"""


def record(elf, arguments=(), **options):
    return daprof.run(elf, arguments, collect="data", stdout=io.BytesIO(), sources=False, **options)


def score_classes():
    for name, truth, build in (
        ("growth", KNOWN, build_workload),
        (UNSEEN, known(SOURCES / UNSEEN), build_file),
    ):
        tally = Counter()
        for thumb, optimize in BUILDS:
            found = classes(record(build(name, thumb=thumb, optimize=optimize)))
            for routine, model in truth.items():
                given = found[routine]
                tally["right" if given == model else "wrong" if given else "no verdict"] += 1
                if given != model:
                    print(f"  {routine}, thumb={thumb}, -O{optimize}: {given}, not {model}")
        print(f"{name}, {len(truth)} routines in {len(BUILDS)} builds: {dict(tally)}")


def seconds_to_profile(path):
    """For decoding the accesses and counting cells, and for the whole profile. Each is the least of
    three, with the ELF already analysed and the kernels loaded."""
    program, feed, times = daprof.open_capture(path).program, Sizes.feed, []

    def timed(sizes, moves):
        start = time.process_time()
        feed(sizes, moves)
        times[-1][0] += time.process_time() - start

    for _ in range(4):
        capture = daprof.open_capture(path)
        capture.program = program
        times.append([0, -time.process_time()])
        with mock.patch.object(Sizes, "feed", timed):
            capture.profile()
        times[-1][1] += time.process_time()
    return [min(part) for part in zip(*times[1:], strict=True)]


def measure_speed(folder):
    print("program      accesses  bits/access  bits/instruction  M accesses/s: sizes, all")
    for name in PROGRAMS:
        elf, path = build_workload(name), folder / name
        cycles = simulate(elf).cycles
        accesses = int(((column(cycles, "access") != 0) & (column(cycles, "active") == 1)).sum())
        summary = record(elf, output=path).profile().summary
        bits = 8 * summary.bytes["data"]
        print(
            f"{name:11} {accesses:9,} {bits / accesses:12.1f} {bits / summary.instructions:17.2f} "
            + "".join(f"{accesses / seconds / 1e6:9.1f}" for seconds in seconds_to_profile(path))
        )
    for rounds in ROUNDS:
        path = folder / "long"
        summary = record(build_workload("growth"), [rounds], output=path).profile().summary
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, path])) / 1024
        print(f"growth, {summary.instructions:,} instructions: {peak:.0f} MiB at the peak")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["classes", "speed"]
    if "classes" in parts:
        score_classes()
    if "speed" in parts:
        with tempfile.TemporaryDirectory() as folder:
            measure_speed(Path(folder))
