"""The size of traces, and the speed and memory of decoding them into a profile.

Arguments choose programs by name. Long captures repeat the packets of one run, to save simulating.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from daprof.capture.contents import Description, Outcome
from daprof.capture.packets import read_packets
from daprof.capture.reader import Capture
from daprof.capture.writer import CaptureWriter
from daprof.target.setup import prepare
from daprof_firmware.build import WORKLOADS, build_workload
from daprof_hdl.packets import PacketKind
from tests.models.tracer import counts
from tests.support.programs import OUTSIDE, build_outside
from tests.support.qemu import run_qemu
from tests.support.traced import Retired, on_the_link, settings_for
from tests.support.unicorn_run import run_unicorn

LEVELS = ("flow", "timing")
INSTRUCTIONS = 100_000_000
QEMU_INSTRUCTIONS = 40_000_000
SCALED = "interpreter"

# Peak memory as the kernel has it: getrusage would count the parent's, from before the exec.
PROFILE = """
import re, sys, time
from daprof.capture.reader import Capture
Capture.open(sys.argv[1]).profile()
start = time.process_time()
Capture.open(sys.argv[2]).profile()
seconds = time.process_time() - start
print(seconds, re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
"""


def repeated(payloads, times):
    """The payloads of a recording in which the program runs `times` times over."""
    *body, end = payloads
    for number, (lap, payload) in enumerate(
        [*((lap, payload) for lap in range(times) for payload in body), (times - 1, end)]
    ):
        start, rest = int.from_bytes(payload[:2], "little"), payload[2:]
        if start & 0x1000:  # a sync
            totals = zip(counts(payload), counts(end), strict=True)
            rest = b"".join((n + lap * all).to_bytes(6, "little") for n, all in totals) + rest[12:]
        yield (start & 0xF000 | number % 4096).to_bytes(2, "little") + rest


def write_capture(path, program, level, payloads):
    settings = settings_for(level)
    loops = prepare(program, settings).loops
    description = Description(program=program.name, arguments=[], settings=settings, loops=loops)
    with path.open("wb") as file:
        writer = CaptureWriter(file, description, program.data)
        writer.write(on_the_link(payloads))
        writer.end(Outcome(reason="exit", exit_status=0, message=""))
    return path


def decoding_rate(path, instructions):
    """From the file to the finished profile, the ELF's analysis included."""
    start = time.process_time()
    profile = Capture.open(path).profile()
    seconds = time.process_time() - start
    assert sum(function.instructions for function in profile.functions) == instructions
    return instructions / seconds


def qemu_rate(path):
    once = len(run_unicorn(path, [1]).pcs)
    size = QEMU_INSTRUCTIONS // once
    instructions = len(run_unicorn(path, [size]).pcs)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert run_qemu(path, [size])[0] == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return instructions / (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def scaling(folder, program, level, payloads, times):
    results = []
    for factor in (1, 10):
        paths = [
            write_capture(folder / f"{n}.cap", program, level, repeated(payloads, n))
            for n in (1, times * factor)
        ]
        command = [sys.executable, "-c", PROFILE, *paths]
        seconds, kilobytes = subprocess.check_output(command, text=True).split()
        results.append(f"{float(seconds):.2f} s and {int(kilobytes) / 1024:.0f} MiB")
    return f"{SCALED}, {level}: {results[0]}; ten times as long: {results[1]}"


def measure(name, folder, notes):
    path = build_workload(name) if name in WORKLOADS else build_outside(name)
    execution = Retired(path)
    program, instructions = execution.program, len(execution.pcs)
    times, sizes, rates = INSTRUCTIONS // instructions, [], []
    for level in LEVELS:
        packets = [p for p in read_packets([execution.trace(level)]) if p.kind is PacketKind.TRACE]
        payloads = [packet.payload for packet in packets]
        sizes.append(8 * sum(packet.link_bytes for packet in packets) / instructions)
        write_capture(folder / "run.cap", program, level, payloads)
        decoding_rate(folder / "run.cap", instructions)  # loads the kernels
        write_capture(folder / "run.cap", program, level, repeated(payloads, times))
        rates.append(decoding_rate(folder / "run.cap", times * instructions))
        if name == SCALED:
            notes.append(scaling(folder, program, level, payloads, times))
    qemu = qemu_rate(path) if name in OUTSIDE else None
    return [*sizes, *(rate / 1e6 for rate in rates), *(rate / qemu for rate in rates if qemu)]


def show(name, row):
    cells = (f"{value:8.{digits}f}" for value, digits in zip(row, (3, 3, 0, 0, 2, 2), strict=False))
    print(f"{name:14}", *cells, flush=True)


def main():
    print(f"{'':14} {'bits/instruction':>17} {'M instructions/s':>17} {'ratio to qemu-arm':>17}")
    print(f"{'':14}", *(f"{level:>8}" for level in LEVELS * 3))
    notes = []
    with tempfile.TemporaryDirectory() as folder:
        for group in (WORKLOADS, OUTSIDE):
            rows = []
            for name in group:
                if name in (sys.argv[1:] or group):
                    rows.append(measure(name, Path(folder), notes))
                    show(name, rows[-1])
            if rows:
                show("mean", map(statistics.mean, zip(*rows, strict=True)))
    print(*notes, sep="\n")


if __name__ == "__main__":
    main()
