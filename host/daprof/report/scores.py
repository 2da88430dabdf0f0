"""The instruments' accuracy as text."""

from collections.abc import Callable, Sequence
from statistics import fmean

from daprof.accuracy.loops import LoopScore, summarize, worst
from daprof.accuracy.samples import SampleScore
from daprof.report.text import UNAVAILABLE, table

LOOP_COLUMNS = ("executions", "iter./exec.", "cycles", "false loops")


def loop_cells(score: LoopScore) -> list[str]:
    shares = (score.executions, score.iterations, score.cycles)
    return [*(f"{share:.2%}" for share in shares), f"{score.false_loops:.2g}"]


def render_loop_scores(scores: Sequence[tuple[str, LoopScore]]) -> str:
    each = [score for _, score in scores]
    totals = [("mean", summarize(each)), ("worst", worst(each))] if len(each) > 1 else []
    rows = [(*loop_cells(score), name) for name, score in (*scores, *totals)]
    return "\n".join(table((*LOOP_COLUMNS, "program"), rows, figures=4))


_Columns = dict[str, tuple[Callable[[SampleScore], float | None], str]]
_SHARES: _Columns = {
    "samples": (lambda s: s.samples, ",.0f"),
    "share error": (lambda s: s.share_error, ".2%"),
    "within bars": (lambda s: s.within_bars, ".0%"),
    "path by stack": (lambda s: s.stack_paths.right, ".2%"),
    "by height": (lambda s: s.height_paths.right, ".2%"),
}
_TRACES: _Columns = {
    "10 traces": (lambda s: s.coverage[10], ".1%"),
    "20 traces": (lambda s: s.coverage[20], ".1%"),
    "50 traces": (lambda s: s.coverage[50], ".1%"),
    "their instr.": (lambda s: s.trace_instructions[50], ",.0f"),
    "other input": (lambda s: s.other_coverage, ".1%"),
}


def render_sample_scores(scores: Sequence[tuple[str, SampleScore]]) -> str:
    def section(title: str, columns: _Columns) -> str:
        def row(name: str, group: list[SampleScore]) -> list[str]:
            cells = []
            for figure, form in columns.values():
                known = [value for value in map(figure, group) if value is not None]
                cells.append(format(fmean(known), form) if known else UNAVAILABLE)
            return [*cells, name]

        rows = [row(name, [score]) for name, score in scores]
        rows += [row("mean", [score for _, score in scores])] * (len(scores) > 1)
        return "\n".join([title, *table((*columns, "program"), rows, figures=len(columns))])

    return "\n\n".join(
        [
            section("Samples: the worst function's error, and exactly right call paths", _SHARES),
            section("Hot traces: the cycles that they capture on replay", _TRACES),
        ]
    )
