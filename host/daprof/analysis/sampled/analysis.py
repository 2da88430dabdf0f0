"""Fills a profile from samples."""

import math
from collections import Counter
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.exact.call_tree import IDLE_NAME
from daprof.analysis.frames import UNKNOWN_NAME, function_names
from daprof.analysis.sampled.height_paths import height_paths
from daprof.analysis.sampled.intervals import Z
from daprof.analysis.sampled.owners import name_owners
from daprof.analysis.sampled.rows import function_rows, loop_rows
from daprof.analysis.sampled.stack_paths import (
    UNRESOLVED,
    Paths,
    call_sites,
    sampled_instructions,
    stack_paths,
)
from daprof.analysis.topdown import topdown
from daprof.decode.samples import CAUSE_EVENTS, EVENTS, NAMES, Samples
from daprof.profile import CallPath, Context, Profile, Summary
from daprof.program.elf import Program
from daprof.program.tables import NONE
from daprof.settings import DEFAULT_CLOCK_HZ
from daprof_hdl.config import Config
from daprof_hdl.samples import Event
from daprof_hdl.steps import STALLS

UNRESOLVED_NAME = "[unresolved]"
GOAL = 0.015  # the error bar on a share that the report tells how to reach
UART_BITS = 10
LINK_WASTE = 1.2  # samples on a slow link are worth about this much less than their number


class SampledAnalysis:
    """With `by_height`, call paths come from pc and sp alone, not from the hardware's stack."""

    def __init__(
        self, program: Program, config: Config, samples: Samples, *, by_height: bool = False
    ) -> None:
        self._program, self._config, self._samples = program, config, samples
        self._by_height = by_height

    def summarize(self, summary: Summary) -> None:
        """Set what the counters give, which needs no analysis of the code, and tell of losses."""
        samples, counters = self._samples, self._samples.counters
        summary.samples, summary.sample_event = len(samples), NAMES[samples.event]
        if counters is not None:
            summary.counters = {name: counters[event] for name, event in EVENTS.items()}
            stalls = [counters[CAUSE_EVENTS[cause]] for cause in STALLS]
            summary.topdown = summary.topdown or topdown(counters[Event.INSTRUCTIONS], stalls)
        if samples.lost:
            summary.gaps.append(
                f"{samples.lost:,} samples were lost on the link; sampled figures leave out the "
                "part of the run that they stood for"
            )
        if not samples.final:
            summary.gaps.append(
                "the PMU's last snapshot is missing; its counters cover only the start of the run"
            )
        summary.complete = summary.complete and samples.final and not samples.lost

    def fill(
        self, profile: Profile, *, baud: int | None = None, clock_hz: int = DEFAULT_CLOCK_HZ
    ) -> None:
        """Set the functions, loops, paths and contexts, and note how sure they are."""
        program, samples, notes = self._program, self._samples, profile.summary.notes
        name = NAMES[samples.event]
        if not len(samples):
            total = (samples.counters or {}).get(samples.event)
            if total is not None and samples.final and not samples.lost:
                remedy = "Give a shorter --period." if total else "Choose another --event."
                notes.append(f"No sample was taken: the run had {total:,} {name}. {remedy}")
            return
        profile.functions = function_rows(program, samples, self.paths.index, self.paths.distinct)
        sites = call_sites(program.flow, samples)
        if self._by_height:  # which gives callers, but not where they call from
            sites = [(UNRESOLVED,)] * len(sites)
        profile.loops = loop_rows(program, samples, sites)
        profile.paths = self._path_rows()
        if samples.event is Event.CYCLES:
            profile.contexts = self._context_rows()
        else:
            notes.append(f"The samples are of {name}: their counts and shares are not of time.")
        notes.append(self._precision(baud, clock_hz))
        if unresolved := sum(path.share for path in profile.paths if path.ambiguous):
            notes.append(
                f"{unresolved:.1%} of the samples have callers that cannot be told, shown as "
                f"{UNRESOLVED_NAME}. Inclusive figures leave those callers out."
            )

    @cached_property
    def paths(self) -> Paths:
        if self._by_height:
            return height_paths(self._program, self._samples)
        return stack_paths(self._program.flow, self._samples)

    @cached_property
    def _names(self) -> list[str]:
        *names, unknown = function_names(self._program.flow)
        return [*names, UNRESOLVED_NAME, unknown]

    @cached_property
    def _owners(self) -> tuple[NDArray[np.int64], list[tuple[str, bool]]]:
        return name_owners(self._samples, self.paths, self._names, self._config)

    def _path_rows(self) -> list[CallPath]:
        """Functions that share a name share their paths."""
        owner, owners = self._owners
        keys, which = np.unique(owner << 32 | self.paths.index, return_inverse=True)
        totals: Counter[tuple[int, tuple[str, ...]]] = Counter()
        for key, weight in zip(
            keys.tolist(), np.bincount(which, self._samples.weight), strict=True
        ):
            path = self.paths.distinct[key & 0xFFFF_FFFF]
            totals[key >> 32, tuple(self._names[function] for function in path)] += round(weight)
        whole = totals.total()
        return [
            CallPath(
                stack=list(stack),
                share=weight / whole,
                ambiguous=UNRESOLVED_NAME in stack,
                basis="samples",
                context=owners[context][0],
                self_cycles=weight if self._samples.event is Event.CYCLES else None,
            )
            for (context, stack), weight in totals.most_common()
        ]

    def _context_rows(self) -> list[Context]:
        estimates = self._samples.estimates
        owner, owners = self._owners
        idle, unknown = len(owners), len(owners) + 1
        owner = np.where(
            sampled_instructions(self._program.flow, self._samples) == NONE, unknown, owner
        )
        owner = np.where(estimates[Event.IDLE] > 0, idle, owner)
        cycles, instructions = (
            np.bincount(owner, estimates[event], unknown + 1)
            for event in (Event.CYCLES, Event.INSTRUCTIONS)
        )
        labels = [(name, "handler" if handler else "task") for name, handler in owners]
        labels += [(IDLE_NAME, "idle"), (UNKNOWN_NAME, "unknown")]
        return [
            Context(
                name=labels[n][0],
                kind=labels[n][1],
                entries=None,
                instructions=round(instructions[n]),
                cycles=round(cycles[n]),
            )
            for n in np.argsort(-cycles, kind="stable")
            if cycles[n]
        ]

    def _precision(self, baud: int | None, clock_hz: int) -> str:
        samples = self._samples
        weights = samples.estimates[samples.event]
        worth = weights.sum() ** 2 / (weights**2).sum()
        text = f"{len(samples):,} samples"
        if worth < 0.9 * len(samples):
            text += f", worth {worth:,.0f} of equal weight,"
        text += f" give each share to ±{50 * Z / math.sqrt(worth + Z**2):.1f} points at worst."
        needed = (Z / 2 / GOAL) ** 2
        if worth >= needed:
            return text
        goal = f"For ±{100 * GOAL:g}"
        if baud == 0:
            return f"{text} {goal}, let samples out during the run: give --baud a rate."
        cycles = (samples.counters or {}).get(Event.CYCLES, 0)
        seconds = needed / worth * cycles / clock_hz
        sending = (
            LINK_WASTE * needed * samples.link_bytes / len(samples) * UART_BITS / (baud or math.inf)
        )
        if sending > seconds / 2:
            seconds = max(seconds, sending)
            return (
                f"{text} {goal} at {baud:,} baud, run for about {_rough(seconds)} s "
                f"({_rough(seconds * clock_hz / 1e6)} M cycles), or use a faster link."
            )
        times = _rough(needed / worth)
        return f"{text} {goal}, run {times} times as long, or give a shorter --period."


def _rough(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
