"""An offload estimate as text."""

from daprof.estimate.offload import LEAST_GAIN, Candidate, Estimate
from daprof.report.terminal import per_execution, place
from daprof.report.text import UNAVAILABLE, count, paragraph, percent, table

NO_TRAFFIC = (
    "The cost of moving data is not known, so there are only ceilings. Run the program again with "
    "--collect data, or state --bytes-per-iteration."
)


def render_estimate(estimate: Estimate, top: int = 10) -> str:
    summary = estimate.summary
    heading = paragraph(f"{summary.program}: {summary.cycles:,} cycles")
    heading += [line for gap in summary.gaps for line in paragraph(gap, "INCOMPLETE: ")]
    sections = [
        heading + paragraph(_assumptions(estimate), "Accelerator: "),
        _candidates(estimate, top),
        _best(estimate),
        _rejected(estimate, top // 2 or 1),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _times(factor: float | None) -> str:
    return "no limit" if factor is None else f"{factor:,.2f}x"


def _assumptions(estimate: Estimate) -> str:
    hardware, stated = estimate.hardware, estimate.hardware.bytes_per_iteration
    facts = [
        f"{(hardware.clock_hz or 0) / 1e6:g} MHz",
        f"{hardware.cycles_per_iteration:g} cycles/iteration",
        f"start-up {hardware.startup:g} core cycles",
        f"{(hardware.bandwidth or 0) / 1e6:g} MB/s" + " while it computes" * hardware.overlap,
    ]
    return ", ".join(facts + ([] if stated is None else [f"{stated:g} bytes/iteration"]))


def _candidates(estimate: Estimate, top: int) -> list[str]:
    rows, chosen = estimate.candidates, estimate.best.headers if estimate.best else []
    if not rows:
        return ["No loop is a candidate."]

    def cells(row: Candidate) -> tuple[str, ...]:
        loop, moved = row.loop, row.bytes_moved
        return (
            _times(row.speedup) if row.price else UNAVAILABLE,
            _times(row.ceiling),
            per_execution(loop),
            "never" if row.price and not row.break_even else count(row.break_even),
            count(moved and moved / (loop.executions or 1)),
            "*" * (loop.header in chosen)
            + (loop.function or "[unknown]")
            + " [inexact]" * bool(loop.inexact),
            place(loop),
        )

    shown = [row for n, row in enumerate(rows) if n < top or row.loop.header in chosen]
    header = ("speed-up", "ceiling", "trips", "break-even", "bytes", "loop in", "at")
    return [
        f"Candidates ({len(shown)} of {len(rows):,}); trips and bytes are for a mean execution",
        *table(header, [cells(row) for row in shown], figures=5),
    ]


def _best(estimate: Estimate) -> list[str]:
    best = estimate.best
    if best is None:
        return paragraph(NO_TRAFFIC)
    if not best.headers:
        return [f"No loop saves {LEAST_GAIN:.1%} of the run."] if estimate.candidates else []
    speedup, ceiling = _times(best.speedup), _times(best.ceiling)
    return [f"Best set that does not overlap (*): speed-up {speedup}, ceiling {ceiling}"]


def _rejected(estimate: Estimate, top: int) -> list[str]:
    rows = [
        (
            percent(r.loop.cycles, estimate.summary.cycles),
            r.loop.function or "",
            place(r.loop),
            r.reason,
        )
        for r in estimate.rejected[:top]
    ]
    title = f"Not offered ({len(rows)} of {len(estimate.rejected):,})"
    return (
        [title, *table(("cycles", "loop in", "at", "because it"), rows, figures=1)] if rows else []
    )
