"""How long the HTML report of a 100 M-instruction run takes to write and to open.

Give the path of a capture to use that one. Without it, the simulation takes some minutes.
"""

import io
import statistics
import sys
import tempfile
import time
from pathlib import Path

import daprof
from daprof.cli.main import main as command
from tests.support.browser import FIRST_PLOTS, chromium, visit
from tests.support.programs import build_outside

INSTRUCTIONS = 100_000_000


def record(path):
    program = build_outside("stb_jpeg")
    one, two = (
        daprof.run(program, [size], collect="loops", stdout=io.BytesIO()).profile().summary
        for size in (1, 2)
    )
    size = INSTRUCTIONS // (two.instructions - one.instructions) + 1
    daprof.run(program, [size], output=path, stdout=io.BytesIO())
    return path


def seconds_to_open(browser, path):
    """From the start of navigation until the first plots are on the screen: by the clock, and as
    CPU time of the page's process, which other work on the machine changes less."""
    with visit(browser, path) as page:
        page.wait_for_function(FIRST_PLOTS)
        elapsed = page.evaluate(
            "new Promise(done => requestAnimationFrame(() => done(performance.now() / 1000)))"
        )
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
        return elapsed, metrics["ProcessTime"]


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        capture = Path(sys.argv[1]) if sys.argv[1:] else record(Path(folder, "run.daprof"))
        report, start = Path(folder, "report.html"), time.process_time()
        assert command(["report", str(capture), "--html", str(report)]) == 0
        written = time.process_time() - start
        times = [seconds_to_open(browser, report) for _ in range(5)]
        summary = daprof.open_capture(capture).profile("table").summary
        print(f"{summary.program}: {summary.instructions:,} instructions")
        print(f"written in {written:.1f} s of CPU, {report.stat().st_size / 1e6:.1f} MB")
        elapsed, cpu = map(statistics.median, zip(*times, strict=True))
        print(f"opens in {elapsed:.2f} s, or {cpu:.2f} s of CPU: medians of 5")


if __name__ == "__main__":
    main()
