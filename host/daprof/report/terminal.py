"""The profile as 80 columns of text."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

from daprof.profile import Basis, Function, Loop, Profile, Summary, TopDown
from daprof.report.text import UNAVAILABLE, count, paragraph, percent, table

INSTRUMENTS: dict[Basis, str] = {
    "trace": "the trace",
    "table": "DAProf's table",
    "samples": "samples",
}
ENDINGS = {"until": "reached --until", "stuck": "ended in a branch to itself or an endless wait"}
_TOPDOWN = ("retiring", "bad speculation", "frontend", "backend")


def render_text(profile: Profile, top: int = 10) -> str:
    """The summary, and the `top` rows of each list."""
    sections = [
        _summary(profile.summary),
        _growth(profile, top),
        _loops(profile, top),
        _traffic(profile, top),
        _functions(profile, top),
        _paths(profile, top // 2 or 1),
        _contexts(profile),
        _traces(profile, top // 2 or 1),
        [line for note in profile.summary.notes for line in paragraph(note, "Note: ")],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def place(loop: Loop) -> str:
    """Splits a path at either kind of slash: the ELF may come from any host."""
    return f"{PureWindowsPath(loop.file).name}:{loop.line}" if loop.file else f"{loop.header:#x}"


def per_execution(loop: Loop) -> str:
    if not loop.executions or loop.iterations is None:
        return UNAVAILABLE
    mean = loop.iterations / loop.executions
    return f"{mean:.1f}" if mean < 1000 else count(mean)


def _summary(summary: Summary) -> list[str]:
    facts = [f"{summary.cycles:,} cycles"] if summary.cycles else []
    if summary.instructions:
        facts.append(f"{summary.instructions:,} instructions")
    if summary.exit_status is not None:
        facts.append(f"exit status {summary.exit_status}")
    elif summary.ending in ENDINGS:
        facts.append(ENDINGS[summary.ending])
    lines = paragraph(f"{summary.program}: {', '.join(facts) or 'totals unavailable'}")
    if summary.topdown:
        shares = zip(_shares(summary.topdown), _TOPDOWN, strict=True)
        lines.append("Cycles: " + ", ".join(f"{share:.1%} {name}" for share, name in shares))
    return lines + [line for gap in summary.gaps for line in paragraph(gap, "INCOMPLETE: ")]


def _shares(topdown: TopDown) -> list[float]:
    return list(vars(topdown).values())


def _title(name: str, shown: int, rows: int, basis: Basis) -> str:
    return f"{name} ({'' if shown >= rows else f'{shown} of '}{rows:,}), from {INSTRUMENTS[basis]}"


def share_of_run(row: Loop | Function, name: str, summary: Summary) -> str:
    error = getattr(row.error, name, None)
    bar = f" ±{100 * error / summary.cycles:.1f}" if error is not None and summary.cycles else ""
    return percent(getattr(row, name), summary.cycles) + bar


def nested(loops: list[Loop], top: int) -> Iterator[tuple[int, Loop]]:
    """The hottest loops and those around them, each after its parent, with its depth."""
    by_header = {loop.header: loop for loop in loops}
    shown = set()
    for loop in loops[:top]:
        header: int | None = loop.header
        while header in by_header and header not in shown:
            shown.add(header)
            header = by_header[header].parent
    inner: dict[int | None, list[Loop]] = {}
    for loop in loops:
        if loop.header in shown:
            inner.setdefault(loop.parent if loop.parent in shown else None, []).append(loop)
    pending = [(0, loop) for loop in reversed(inner.get(None, []))]
    while pending:
        depth, loop = pending.pop()
        yield depth, loop
        pending += [(depth + 1, child) for child in reversed(inner.get(loop.header, []))]


def _loops(profile: Profile, top: int) -> list[str]:
    summary, loops = profile.summary, profile.loops
    if not loops:
        return [] if loops is None else ["No loop was seen to run."]
    timed = any(loop.cycles is not None for loop in loops)
    rows, reasons = [], []
    for depth, loop in nested(loops, top):
        labels = ["polling"] * loop.polling + ["irred."] * loop.irreducible
        if loop.inexact:
            reasons += [loop.inexact] * (loop.inexact not in reasons)
            bound = loop.cycles_bound and f"<={percent(loop.cycles_bound, summary.cycles)}"
            tight = bound and loop.cycles_bound != summary.cycles
            labels.append(f"*{reasons.index(loop.inexact) + 1}{bound if tight else ''}")
        rows.append(
            (
                share_of_run(loop, "cycles", summary)
                if timed
                else percent(loop.instructions, summary.instructions),
                share_of_run(loop, "self_cycles", summary),
                count(loop.executions),
                per_execution(loop),
                " " * depth + (loop.function or "[unknown]"),
                place(loop),
                " ".join(labels),
            )
        )
    header = ("cycles" if timed else "instr.", "self", "executions", "iter./exec.", "loop in", "at")
    return [
        _title("Loops", len(rows), len(loops), loops[0].basis),
        *table((*header, ""), rows, figures=4),
        *(line for n, why in enumerate(reasons, 1) for line in paragraph(why, f"*{n} ")),
    ]


def _growth(profile: Profile, top: int) -> list[str]:
    if not profile.growth:
        return []
    from daprof.report.growth import growth_table

    return growth_table(profile.growth, profile.summary.cell_bytes, top)


def _traffic(profile: Profile, top: int) -> list[str]:
    rows = [
        (
            *map(count, (traffic.bytes_read, traffic.bytes_written, traffic.working_set)),
            " " * depth + (loop.function or "[unknown]"),
            place(loop),
        )
        for depth, loop in nested(profile.loops or [], top)
        if (traffic := loop.traffic)
    ]
    header = ("read", "written", "working set", "loop in", "at")
    return ["Data of those loops, in bytes", *table(header, rows, figures=3)] if rows else []


def _functions(profile: Profile, top: int) -> list[str]:
    summary, functions = profile.summary, profile.functions
    if not functions:
        return []
    if all(function.self_cycles is None for function in functions):
        header: tuple[str, ...] = ("own instr.", "calls", "function")
        rows: list[tuple[str, ...]] = [
            (percent(f.instructions, summary.instructions), count(f.calls), f.name)
            for f in functions[:top]
        ]
    else:
        header = ("self", "cycles", "calls", "retire", "spec.", "front", "back", "function")
        rows = [
            (
                *(share_of_run(f, name, summary) for name in ("self_cycles", "cycles")),
                count(f.calls),
                *([f"{s:.0%}" for s in _shares(f.topdown)] if f.topdown else [UNAVAILABLE] * 4),
                f.name,
            )
            for f in sorted(functions, key=lambda f: -(f.self_cycles or 0))[:top]
        ]
    title = _title("Functions", top, len(functions), functions[0].basis)
    return [title, *table(header, rows, figures=len(header) - 1)]


def _paths(profile: Profile, top: int) -> list[str]:
    if not profile.paths:
        return []
    rows = [
        (percent(path.share), " > ".join(path.stack) + " [ambiguous]" * path.ambiguous)
        for path in profile.paths[:top]
    ]
    title = _title("Call paths", top, len(profile.paths), profile.paths[0].basis)
    return [title, *table(("self", "path"), rows, figures=1)]


def _contexts(profile: Profile) -> list[str]:
    summary, contexts = profile.summary, profile.contexts or []
    rows = [
        (percent(c.cycles, summary.cycles), count(c.instructions), count(c.entries), c.kind, c.name)
        for c in contexts
        if c.cycles or c.instructions
    ]
    header = ("cycles", "instructions", "entries", "kind", "name")
    return ["Tasks and handlers", *table(header, rows, figures=3)] if len(rows) > 1 else []


def _traces(profile: Profile, top: int) -> list[str]:
    if not profile.traces:
        return []
    rows = [
        (
            percent(trace.share),
            str(trace.instructions),
            str(len(trace.exits)),
            trace.function or f"{trace.head:#x}",
            " ".join(PureWindowsPath(line).name for line in trace.source[:1]),
        )
        for trace in profile.traces[:top]
    ]
    title = _title("Hot traces", top, len(profile.traces), "samples")
    title += ", replayed on the trace" * profile.traces[0].replayed
    return [title, *table(("cycles", "instr.", "exits", "head in", "at"), rows, figures=3)]
