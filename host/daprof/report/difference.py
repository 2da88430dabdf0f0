"""The difference between two captures, and the verdict on it, as text."""

from collections.abc import Iterable

from daprof.compare.difference import Change, Difference, Row
from daprof.compare.gate import Verdict
from daprof.report.text import count, paragraph, table

_FIGURES = ("old", "new", "change", "")


def render_difference(found: Difference, doubts: Iterable[str], top: int = 10) -> str:
    totals = [(*_figures(change), change.name) for change in found.totals]
    sections = [
        [line for doubt in doubts for line in paragraph(f"{doubt}.", "WARNING: ")],
        table((*_FIGURES, "total"), totals, figures=4),
        *_lists(found, found.functions, found.loops, top),
    ]
    return _joined(sections)


def render_verdict(verdict: Verdict, top: int = 5) -> str:
    found, limit = verdict.difference, f"{verdict.limit:g}%"
    rows = [
        (*_figures(change), _outcome(verdict, change), change.name) for change in verdict.checked
    ]
    checked = table((*_FIGURES, "", "checked"), rows, figures=4)
    if verdict.passed:
        return _joined([[f"PASS: no regression of more than {limit}"], checked])
    grown = ([r for r in rows if r.change.growth > 0] for rows in (found.functions, found.loops))
    functions, loops = grown
    title = f"FAIL: a regression of more than {limit}"
    return _joined([[title], checked, *_lists(found, functions, loops, top)])


def _outcome(verdict: Verdict, change: Change) -> str:
    noise = f" (noise ±{change.noise / change.old:.1%})" if change.noise and change.old else ""
    return ("FAIL" if verdict.exceeds(change) else "ok") + noise


def _joined(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _figures(change: Change) -> tuple[str, ...]:
    sign = "-" if change.growth < 0 else "+"
    ratio = f"{change.growth / change.old:+.1%}" if change.old else ""
    return count(change.old), count(change.new), sign + count(abs(change.growth)), ratio


def _lists(found: Difference, functions: list[Row], loops: list[Row], top: int) -> list[list[str]]:
    return [
        _list(f"Functions, by their own {found.function_unit}", "function", functions, top),
        _list(f"Loops, by {found.loop_unit} with all that they hold", "loop in", loops, top),
    ]


def _list(title: str, kind: str, rows: list[Row], top: int) -> list[str]:
    if not rows:
        return []
    changed = [row for row in rows if row.change.certain]
    noisy = sum(row.change.growth != 0 for row in rows) - len(changed)
    title += f": {len(changed):,} changed" + f", {noisy:,} within sampling noise" * bool(noisy)
    cells = [(*_figures(row.change), _name(row), _place(row)) for row in changed[:top]]
    return [title, *(table((*_FIGURES, kind, "at"), cells, figures=4) if cells else [])]


def _name(row: Row) -> str:
    if not (row.old and row.new):
        return f"{row.change.name} [{'gone' if row.old else 'new'}]"
    was = f" [was {row.old.name}]" * (row.old.name != row.new.name)
    return row.new.name + was + " [inexact]" * (row.old.inexact or row.new.inexact)


def _place(row: Row) -> str:
    return next(item.place for item in (row.new, row.old) if item)
