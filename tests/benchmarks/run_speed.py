"""Wall-clock speed of `daprof run`, and of core and profiler under cocotb on Icarus."""

import io
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import daprof
from daprof_hdl.config import PRESETS
from daprof_hdl.registers import Control
from tests.hdl.profiler.test_only_listens import PROGRAM
from tests.support.bare_metal import assemble
from tests.support.programs import build_text
from tests.support.streams import pack
from tests.support.watched_system import WatchedSystem, watch

WORKLOADS = ("jpeg", "interpreter", "sort", "sha", "matrix")
ICARUS_CYCLES = 5000


def seconds(*words):
    """The median of five runs of the command, after one that fills the caches."""
    command, times = [Path(sys.executable).with_name("daprof"), *words], []
    for _ in range(6):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def rate(name, **options):
    """Cycles a second to the finished capture, and to the finished profile."""
    daprof.run(name, [1], stdout=io.BytesIO(), **options).profile()
    start = time.perf_counter()
    capture = daprof.run(name, stdout=io.BytesIO(), **options)
    simulated = time.perf_counter() - start
    cycles = capture.profile().summary.cycles
    return cycles / simulated, cycles / (time.perf_counter() - start)


def show_rates(title, **options):
    rates = zip(*(rate(name, **options) for name in WORKLOADS), strict=True)
    simulated, profiled = map(statistics.median, rates)
    print(f"{title}: {simulated / 1e6:.2f} M cycles/s; {profiled / 1e6:.2f} with the profile")
    return simulated


def main():
    tiny = build_text("int main() { return 0; }")
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "tiny.daprof")
        print(f"daprof --help: {seconds('--help'):.2f} s")
        print(f"run of a tiny program: {seconds('run', tiny):.2f} s")
        print(f"the same with -o: {seconds('run', tiny, '-o', capture):.2f} s")
        print(f"report on it: {seconds('report', capture):.2f} s")

        default = show_rates("default instruments")
        show_rates("--collect loops", collect="loops")
        show_rates("--preset small --collect loops", preset="small", collect="loops")

        control = pack(Control, dict.fromkeys(("loops", "samples", "flow", "timing"), 1))
        design = WatchedSystem(assemble(PROGRAM), PRESETS["default"])
        *_, spent = watch(design, "icarus", Path(folder), control=control, cycles=ICARUS_CYCLES)
    slow = ICARUS_CYCLES / spent
    print(f"cocotb on Icarus: {slow:,.0f} cycles/s, {default / slow:,.0f} times slower")


if __name__ == "__main__":
    main()
