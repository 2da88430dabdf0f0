"""Builds a capture's profile from the best that each instrument gives."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from daprof.analysis.survey import Survey
from daprof.analysis.table_loops import table_loops
from daprof.decode.path import Gap
from daprof.errors import DaprofError
from daprof.profile import Basis, Profile, Summary

if TYPE_CHECKING:
    from daprof.capture.reader import Capture

COLLECTED_BY: dict[Basis, str] = {"trace": "flow", "table": "loops", "samples": "samples"}
_LISTS = ("loops", "functions", "paths", "contexts", "traces", "lines", "blocks", "edges")


def build_profile(capture: "Capture", basis: Basis | None, *, detail: bool) -> Profile:
    collect = capture.description.settings.collect
    held = [name for name, collected in COLLECTED_BY.items() if collected in collect]
    if basis and basis not in held:
        raise DaprofError(
            f"{capture.name} has no basis {basis!r}, only {' and '.join(held)}. "
            "Run the program again with another --collect."
        )
    held = [basis] if basis else held
    survey = Survey(capture)
    summary = survey.summary()
    parts: dict[Basis, Profile] = {}
    if "table" in held:
        loops = table_loops(capture.program, capture.config, survey.mapped, survey.tallies, survey.table_losses())
        parts["table"] = Profile(summary=summary, loops=loops)
    whole_trace = False
    if "trace" in held:
        parts["trace"], whole_trace = _from_trace(capture, summary, detail)

    order: list[Basis] = ["table", "samples", "trace"]
    if whole_trace:
        order.insert(0 if "timing" in collect else 1, "trace")
    profile = Profile(summary=summary)
    for name in _LISTS:
        offers = (getattr(parts[source], name) for source in order if source in parts)
        setattr(profile, name, next((rows for rows in offers if rows is not None), None))
    summary.complete = not summary.gaps
    if not (summary.instructions or any(getattr(profile, name) for name in _LISTS)):
        raise DaprofError(f"{capture.name} holds no intact profile data. Make a new capture.")
    return profile


def _from_trace(capture: "Capture", summary: Summary, detail: bool) -> tuple[Profile, bool]:
    from daprof.analysis.exact.analysis import ExactAnalysis
    from daprof.decode.trace.decoder import TraceDecoder

    timing = "timing" in capture.description.settings.collect
    decoder = TraceDecoder(capture.program, capture.config, timing)
    analysis = ExactAnalysis(capture.program, capture.config, timing)
    for runs in decoder.runs(capture.packets()):
        analysis.feed(runs)
    profile = Profile(summary=summary)
    if decoder.instructions:
        analysis.fill(profile, decoder.costs if timing else None, detail)
    summary.gaps += _in_words(decoder.gaps)
    summary.lost += len(decoder.gaps)
    if summary.instructions is None:
        summary.instructions = decoder.instructions
        summary.cycles = decoder.cycles if timing else None
    return profile, not decoder.gaps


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
