"""Ranks a capture's loops as candidates for hardware."""

from collections.abc import Sequence
from dataclasses import dataclass

from daprof.capture.reader import Capture
from daprof.errors import DaprofError
from daprof.estimate.extent import Extent, Extents
from daprof.estimate.model import Hardware, Price, break_even, price, speedup
from daprof.estimate.selection import best_set
from daprof.profile import Loop, Summary
from daprof.report.terminal import place

MOST_ACCELERATORS = 16
LEAST_GAIN = 0.001  # of the run, for a loop to be worth a place in the best set
STATUS_BYTES, REREADS = 32, 4


@dataclass(kw_only=True)
class Candidate:
    """With no traffic known, the figures that depend on it are None."""

    loop: Loop
    size: int  # instructions of code, callees included
    ceiling: float | None  # the program's speed-up if the loop took no time
    bytes_moved: float | None = None
    price: Price | None = None
    saved: float | None = None  # cycles; negative for a loss
    speedup: float | None = None
    break_even: int | None = None


@dataclass(kw_only=True)
class Rejection:
    loop: Loop
    reason: str


@dataclass(kw_only=True)
class Selection:
    headers: list[int]
    speedup: float | None
    ceiling: float | None


@dataclass(kw_only=True)
class Estimate:
    summary: Summary
    hardware: Hardware
    candidates: list[Candidate]  # the greatest gain first
    rejected: list[Rejection]
    best: Selection | None  # None if the traffic of no candidate is known


def estimate(
    capture: Capture,
    hardware: Hardware,
    *,
    loops: Sequence[str] = (),
    max_size: int = 256,
    accelerators: int = 3,
) -> Estimate:
    """`loops` names the only ones to consider, of any size, by function, file:line or address."""
    if not 1 <= accelerators <= MOST_ACCELERATORS:
        raise DaprofError(f"--accelerators must be from 1 to {MOST_ACCELERATORS}.")
    profile, core_hz = capture.profile(detail=True), capture.description.settings.clock_hz
    rows, whole = profile.loops, profile.summary.cycles
    if rows is None or not whole or any(None in (row.iterations, row.cycles) for row in rows):
        raise DaprofError(
            f"An estimate needs each loop's iterations and cycles, which {capture.name} lacks.\n"
            "Run the program again with --collect data."
        )
    extents, by_header = Extents(capture.program.flow, profile), {row.header: row for row in rows}
    candidates, rejected, held = [], [], {}
    for loop in _named(rows, loops, capture.name):
        extent = extents.of(extents.index[loop.header]) if loop.header in extents.index else None
        if reason := _obstacle(loop, extent, None if loops else max_size):
            rejected.append(Rejection(loop=loop, reason=reason))
        elif extent:
            held[loop.header] = extent.inner | extent.called
            ceiling = speedup(whole, loop.cycles or 0)
            candidates.append(Candidate(loop=loop, size=extent.instructions, ceiling=ceiling))
            _price(candidates[-1], _steps(loop, extent, by_header), hardware, core_hz, whole)
    candidates.sort(key=lambda row: (row.saved is None, -(row.saved or 0)))
    priced = [candidate for candidate in candidates if candidate.price]
    return Estimate(
        summary=profile.summary,
        hardware=hardware.beside(core_hz),
        candidates=candidates,
        rejected=rejected,
        best=_best(priced, held, accelerators, whole) if priced or not candidates else None,
    )


def _named(rows: list[Loop], names: Sequence[str], capture: str) -> list[Loop]:
    def spellings(loop: Loop) -> set[str | None]:
        return {loop.function, place(loop), f"{loop.file}:{loop.line}", f"{loop.header:#x}"}

    for name in names:
        if not any(name in spellings(row) for row in rows):
            raise DaprofError(
                f"No loop ran at {name!r} in {capture}.\n"
                "Give a function, or a place such as crc.c:41, as daprof report shows it."
            )
    return [row for row in rows if not names or spellings(row) & set(names)]


def _obstacle(loop: Loop, extent: Extent | None, max_size: int | None) -> str | None:
    if extent is None:
        return "is not in the ELF"
    if extent.obstacle:
        return extent.obstacle
    if not (loop.executions and loop.iterations):
        return "began before the recording"
    if _rereads_a_device(loop, extent):
        return "polls a device"
    if max_size is not None and extent.instructions > max_size:
        return f"has {extent.instructions:,} instructions"
    return None


def _rereads_a_device(loop: Loop, extent: Extent) -> bool:
    """A wait with a time-out, or through a call, does not look like one in the code. It stores
    nothing, and stalls in every pass on a few bytes that a cache would long have held."""
    traffic = loop.traffic
    return (
        traffic is not None
        and not traffic.bytes_written
        and traffic.working_set <= STATUS_BYTES
        and traffic.bytes_read > REREADS * traffic.bytes_in
        and extent.data_stalls >= (loop.iterations or 0)
    )


def _steps(loop: Loop, extent: Extent, rows: dict[int, Loop]) -> float:
    """A callee's loop may also run for other callers. It is charged in full, as far as its cycles
    fit into this loop's, which errs on the slow side."""
    inner = (rows[header] for header in extent.inner & rows.keys())
    called = (rows[header] for header in extent.called & rows.keys())
    return sum(row.iterations or 0 for row in inner) + sum(
        (row.iterations or 0) * min(1, (loop.cycles or 0) / (row.cycles or 1)) for row in called
    )


def _price(row: Candidate, steps: float, hardware: Hardware, core_hz: int, whole: int) -> None:
    loop = row.loop
    cycles, executions, iterations = loop.cycles or 0, loop.executions or 0, loop.iterations or 0
    if hardware.bytes_per_iteration is not None:
        row.bytes_moved = hardware.bytes_per_iteration * steps
    elif loop.traffic:
        row.bytes_moved = loop.traffic.bytes_in + loop.traffic.bytes_out
    else:
        return
    row.price = price(hardware, core_hz, executions, steps, row.bytes_moved)
    row.saved = cycles - row.price.total
    row.speedup = speedup(whole, row.saved)
    row.break_even = break_even(row.price, cycles, executions, iterations)


def _best(
    rows: list[Candidate], held: dict[int, frozenset[int]], most: int, whole: int
) -> Selection:
    rows = [row for row in rows if (row.saved or 0) >= LEAST_GAIN * whole]
    headers = [row.loop.header for row in rows]

    def overlap(a: int, b: int) -> bool:
        return headers[a] in held[headers[b]] or headers[b] in held[headers[a]]

    chosen = [rows[index] for index in best_set([row.saved or 0 for row in rows], overlap, most)]
    return Selection(
        headers=[row.loop.header for row in chosen],
        speedup=speedup(whole, sum(row.saved or 0 for row in chosen)),
        ceiling=speedup(whole, sum(row.loop.cycles or 0 for row in chosen)),
    )
