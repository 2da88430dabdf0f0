"""Profile a bundled workload."""

from argparse import ArgumentParser, Namespace

WORKLOAD = "jpeg"


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def main(arguments: Namespace) -> int:
    from daprof.api import run
    from daprof.report.comparison import render_comparison
    from daprof.report.terminal import render_text

    print(f"Simulating {WORKLOAD} on the ARM9-like core, beside the profiler.\n", flush=True)
    capture = run(WORKLOAD)
    exact = capture.profile()
    print(f"\n{render_text(exact, top=8)}\n\n{render_comparison(capture.profile('table'), exact)}")
    print("\nNow try your own program: daprof run firmware.elf")
    return exact.summary.exit_status or 0
