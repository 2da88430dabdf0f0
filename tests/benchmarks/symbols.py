"""How long it takes to read a program: its control flow, its loop marks and its source lines."""

import resource
import subprocess
import time

from daprof.program.elf import Program
from tests.host.program.corpus import rewritten
from tests.support.programs import build_outside, build_text

REPEATS = 3
WHOLE_LIBRARIES = ["-Wl,--whole-archive,-lstdc++,-lc,-lm,--no-whole-archive"]
WHOLE_LIBRARIES += [
    "-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition,--no-gc-sections"
]


def best(data, work, prepare=lambda program: None):
    """The least CPU time in seconds, each time on a program that is loaded anew."""
    times = []
    for _ in range(REPEATS):
        program = Program(data, "program")
        prepare(program)
        start = time.process_time()
        work(program)
        times.append(time.process_time() - start)
    return min(times)


def addr2line_time(path, addresses):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, text = spent(), "\n".join(hex(address & ~1) for address in addresses)
    command = ["arm-none-eabi-addr2line", "-fiCe", path]
    subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    return spent() - start


def measure(path):
    program = Program.load(path)
    data, flow = program.data, program.flow
    pcs = flow.instructions["pc"]
    headers = pcs[flow.loops["header"]].tolist()
    few = headers[:: len(headers) // 20][:20]
    debug = sum(s["sh_size"] for s in program.elf.iter_sections() if s.name.startswith(".debug_"))

    def analyse(program):
        return program.flow.marks()

    def frames(addresses):
        return best(data, lambda p: [p.lines.frames(a) for a in addresses], lambda p: p.symbols)

    return {
        "Code, KB": f"{sum(high - low for low, high in program.code_ranges) / 1e3:,.0f}",
        "DWARF, MB": f"{debug / 1e6:.1f}",
        "Loops": f"{len(headers):,}",
        "Marks": f"{len(flow.marks()):,}",
        "Symbols, flow and marks, s": f"{best(data, analyse):.2f}",
        "The same when stripped, s": f"{best(rewritten(path, '--strip-all').data, analyse):.2f}",
        "Frames of 20 loops, s": f"{frames(few):.2f}",
        "Frames of all loops, s": f"{frames(headers):.2f}",
        "The same by addr2line, s": f"{addr2line_time(path, headers):.2f}",
        "Line of every instruction, s": f"{best(data, lambda p: p.lines.locate(pcs)):.2f}",
    }


def main():
    programs = {
        "stb_jpeg": build_outside("stb_jpeg"),
        "libstdc++": build_text("int main() {}", "cpp", flags=WHOLE_LIBRARIES),
    }
    results = [measure(path) for path in programs.values()]
    print(f"{'CPU time, best of ' + str(REPEATS):30}", *(f"{name:>10}" for name in programs))
    for label in results[0]:
        print(f"{label:30}", *(f"{result[label]:>10}" for result in results))


if __name__ == "__main__":
    main()
