"""Builds a capture's profile from the best that each instrument gives."""

from dataclasses import fields
from typing import TYPE_CHECKING, NamedTuple

from daprof.analysis.sampled.analysis import SampledAnalysis
from daprof.analysis.sampled.code import fill_code
from daprof.analysis.sampled.hot_traces import HotTraces
from daprof.analysis.survey import Survey
from daprof.analysis.table_loops import table_loops
from daprof.analysis.task_switches import unseen_switch_notes
from daprof.decode.path import Gap
from daprof.decode.samples import read_samples
from daprof.errors import DaprofError
from daprof.profile import Basis, Profile
from daprof.settings import CELL_SIZES

if TYPE_CHECKING:
    from daprof.analysis.sampled.replay import Replay
    from daprof.capture.reader import Capture

_COLLECTED_BY: dict[Basis, str] = {"trace": "flow", "table": "loops", "samples": "samples"}
_LISTS = [field.name for field in fields(Profile) if field.name != "summary"]


class Request(NamedTuple):
    basis: Basis | None
    detail: bool
    aim: str | None
    by_height: bool
    cell_bytes: int
    by_context: bool


def build_profile(capture: "Capture", request: Request) -> Profile:
    program, config, settings = capture.program, capture.config, capture.description.settings
    wanted, timing = _bases(capture, request.basis), "timing" in settings.collect
    if request.cell_bytes not in CELL_SIZES:
        raise DaprofError(
            f"A cell cannot have {request.cell_bytes} bytes. "
            f"Give a power of two up to {CELL_SIZES[-1]}."
        )
    survey = Survey(capture)
    summary = survey.summary()
    sized = "data" in settings.collect and "trace" in wanted
    if sized and (survey.table_losses().steps or capture.host_writes is None):
        sized = False
        summary.notes.append(
            "Growth and the loops' traffic cannot be computed: the capture has lost what the host "
            "wrote to memory, or where in the run it did."
        )
    if settings.window:
        summary.notes.append(settings.window.in_words())
    parts = {basis: Profile(summary=summary) for basis in wanted}
    if "table" in wanted:
        losses = survey.table_losses()
        parts["table"].loops = table_loops(program, config, survey.mapped, survey.tallies, losses)

    sampled = hot = replay = None
    if "samples" in settings.collect:
        samples = read_samples(survey.sample_packets, config)
        sampled = SampledAnalysis(program, config, samples, by_height=request.by_height)
        sampled.summarize(summary)
        if "samples" in wanted and len(samples):
            hot = HotTraces(program, samples, request.aim)
            replay = hot.replay() if timing and "trace" in wanted else None
    whole = "trace" in wanted and _follow_trace(capture, parts["trace"], request, replay, sized)
    if sampled and "samples" in wanted and not whole:
        sampled.fill(parts["samples"], baud=settings.baud, clock_hz=settings.clock_hz)
        if request.detail and len(samples):
            fill_code(parts["samples"], program.flow, samples)
    if hot:
        parts["samples"].traces = hot.rows(replay if whole else None)
    if settings.task_symbol is None:
        summary.notes += unseen_switch_notes(program.flow, parts["trace"] if whole else None)

    # A trace with gaps is the last resort, and one with no cycles yields to the table.
    order: list[Basis] = ["table", "samples", "trace"]
    if whole:
        order.insert(0 if timing else 1, "trace")
    profile = Profile(summary=summary)
    for name in _LISTS:
        offers = [getattr(parts[basis], name) for basis in order if basis in parts]
        setattr(profile, name, next(filter(None, offers), [] if [] in offers else None))
    summary.complete = not summary.gaps
    if not (summary.instructions or any(getattr(profile, name) for name in _LISTS)):
        raise DaprofError(f"{capture.name} holds no intact profile data. Make a new capture.")
    return profile


def _bases(capture: "Capture", basis: Basis | None) -> list[Basis]:
    collect = capture.description.settings.collect
    held = [name for name, collected in _COLLECTED_BY.items() if collected in collect]
    if basis and basis not in held:
        raise DaprofError(
            f"{capture.name} has no basis {basis!r}, only {' and '.join(held)}. "
            "Run the program again with another --collect."
        )
    return [basis] if basis else held


def _follow_trace(
    capture: "Capture", profile: Profile, request: Request, replay: "Replay | None", sized: bool
) -> bool:
    """Fills the profile, and returns whether the trace had no gap."""
    from daprof.analysis.exact.analysis import ExactAnalysis  # needs numba
    from daprof.decode.trace.decoder import TraceDecoder

    summary, timing = profile.summary, "timing" in capture.description.settings.collect
    decoder = TraceDecoder(capture.program, capture.config, timing)
    growth = None
    if sized:
        from daprof.analysis.growth.analysis import GrowthAnalysis

        growth = GrowthAnalysis(capture, decoder.gaps, request.cell_bytes, request.by_context)
    listener = growth.feed if growth else None
    analysis = ExactAnalysis(capture.program, capture.config, timing, listener)
    for runs in decoder.runs(capture.packets()):
        analysis.feed(runs)
        if replay:
            replay.feed(runs)
    counted = summary.topdown
    if decoder.instructions:
        analysis.fill(profile, decoder.costs if timing else None, request.detail)
        if growth:
            growth.fill(profile, analysis)
    summary.topdown = counted or summary.topdown  # the PMU's counters have no gaps
    summary.gaps += _in_words(decoder.gaps)
    summary.lost += len(decoder.gaps)
    if summary.instructions is None:
        summary.instructions = decoder.instructions
        summary.cycles = decoder.cycles if timing else None
    return not decoder.gaps


def _in_words(gaps: list[Gap]) -> list[str]:
    """One line for each reason."""
    lines = []
    for reason in dict.fromkeys(gap.reason for gap in gaps):
        first, *others = same = [gap for gap in gaps if gap.reason == reason]
        where = f"after {first.after_instructions:,} traced instructions"
        where = f"{len(same):,} gaps, the first {where}" if others else f"a gap {where}"
        missed = sum(gap.instructions or 0 for gap in same)
        lines.append(f"{reason}: {where}" + (f"; {missed:,} are missing" if missed else ""))
    return lines
