"""Build times, the size of each workload, and the speed of a run with no profiler."""

import io
import os
import tempfile
import time
from unittest import mock

from daprof.program.elf import Program
from daprof.target.execution import Execution
from daprof.target.system import System
from daprof_firmware.build import WORKLOADS, build_sources, build_workload
from daprof_sim.records import column
from tests.support.programs import SOURCES


def cpu_seconds(job):
    """Of this process and its children."""
    before = time.process_time() + sum(os.times()[2:4])
    job()
    return time.process_time() + sum(os.times()[2:4]) - before


def builds():
    jobs = {
        "first build, empty cache (crc)": lambda: build_workload("crc"),
        "another workload (sort)": lambda: build_workload("sort"),
        "much more of the library (libc_tour.c)": lambda: build_sources([SOURCES / "libc_tour.c"]),
        "nothing changed (crc)": lambda: build_workload("crc"),
    }
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, DAPROF_CACHE=cache):
        for name, job in jobs.items():
            print(f"{name:40} {cpu_seconds(job):6.3f} CPU s")


def run(name, *arguments):
    """Instructions, cycles and CPU seconds."""
    program = Program.load(build_workload(name))
    execution = Execution(
        program, System.default(program), arguments=arguments, stdout=io.BytesIO()
    )
    start = time.process_time()
    instructions = sum(int(column(chunk, "valid").sum()) for chunk in execution)
    assert execution.ending.exit_status == 0
    return instructions, execution.cycles, time.process_time() - start


def runs():
    run("crc", "1")  # builds the model
    print(f"\n{'workload':12} {'M instr.':>9} {'M cycles':>9} {'k at size 1':>12}")
    total_cycles = total_seconds = 0
    for name in WORKLOADS:
        instructions, cycles, seconds = run(name)
        least = run(name, "1")[0]
        print(f"{name:12} {instructions / 1e6:9.1f} {cycles / 1e6:9.1f} {least / 1e3:12.0f}")
        total_cycles, total_seconds = total_cycles + cycles, total_seconds + seconds
    print(f"\n{total_cycles / total_seconds / 1e6:.1f} M cycles per CPU second, with no profiler")


if __name__ == "__main__":
    builds()
    runs()
