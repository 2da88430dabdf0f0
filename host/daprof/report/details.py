"""What `report --detail` adds in the terminal."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import PureWindowsPath

from daprof.profile import HotTrace, Profile
from daprof.program.elf import Program
from daprof.report.terminal import place, share_of_run
from daprof.report.text import count, paragraph, percent, table

_MOST_EXITS = 4


def render_details(profile: Profile, program: Program, top: int) -> str:
    sections = [_counters(profile), _loop_topdown(profile, top), _lines(profile, top)]
    sections += [
        list(_trace(number, trace, program))
        for number, trace in enumerate((profile.traces or [])[:top], 1)
    ]
    return "".join("\n\n" + "\n".join(lines) for lines in sections if lines)


def _counters(profile: Profile) -> list[str]:
    rows = [(f"{total:,}", name) for name, total in (profile.summary.counters or {}).items()]
    return ["The PMU's counters", *table(("count", "event"), rows, figures=1)] if rows else []


def _loop_topdown(profile: Profile, top: int) -> list[str]:
    loops = sorted(profile.loops or [], key=lambda loop: -(loop.self_cycles or 0))
    rows = []
    for loop in loops[:top]:
        if loop.topdown:
            bars = vars(loop.error.topdown) if loop.error and loop.error.topdown else {}
            shares = [
                f"{share:.0%}" + (f" ±{100 * bars[name]:.0f}" if bars else "")
                for name, share in vars(loop.topdown).items()
            ]
            own = share_of_run(loop, "self_cycles", profile.summary)
            rows.append((own, *shares, loop.function or "[unknown]", place(loop)))
    header = ("self", "retire", "spec.", "front", "back", "loop in", "at")
    return ["Top-down of each loop's own cycles", *table(header, rows, figures=5)] if rows else []


def _lines(profile: Profile, top: int) -> list[str]:
    rows = [
        (
            percent(line.cycles, profile.summary.cycles),
            count(line.instructions),
            f"{PureWindowsPath(line.file).name}:{line.line}",
            " > ".join([line.function or "[unknown]", *line.inlined]),
        )
        for line in (profile.lines or [])[:top]
    ]
    header = ("cycles", "instructions", "line", "in")
    return ["Source lines", *table(header, rows, figures=2)] if rows else []


def _trace(number: int, trace: HotTrace, program: Program) -> Iterator[str]:
    describe = program.symbols.describe
    size = f"{trace.instructions} instructions, {percent(trace.share)} of cycles"
    yield from paragraph(f"Hot trace {number}: {describe(trace.head)}, {size}")
    places = [PureWindowsPath(line).name.rpartition(":") for line in trace.source]
    stretches = [
        f"{file}:" + " ".join(line for *_, line in group)
        for file, group in groupby(places, key=lambda parts: parts[0])
    ]
    yield from paragraph(", ".join(stretches), "  source  ")
    events = [f"{name} {share:.0%}" for name, share in trace.events.items() if share >= 0.005]
    yield from paragraph(", ".join(events), "  events  ")
    for way in sorted(trace.exits, key=lambda way: -way.share)[:_MOST_EXITS]:
        target = "" if way.target is None else f" to {describe(way.target)}"
        yield from paragraph(f"{percent(way.share)} at {way.source:#x}{target}", "  exit    ")
    if len(trace.exits) > _MOST_EXITS:
        yield f"          and {len(trace.exits) - _MOST_EXITS} rarer exits"
