"""Loop rows from DAProf's table, each with what limits its exactness."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from daprof.analysis.loop_rows import loop_row
from daprof.capture.contents import MappedLoops
from daprof.decode.table import Key, Tally
from daprof.profile import Loop
from daprof.program.elf import Program
from daprof.program.tables import NONE
from daprof_hdl.config import Config


@dataclass(frozen=True, kw_only=True)
class TableLosses:
    """What else the capture says about the table."""

    cycles: int | None  # all that were recorded
    rows: bool  # some never reached the host
    steps: bool  # some never reached the table
    contexts: bool  # a task or handler was taken for a new one
    written: range  # the addresses of code that the program may have changed


def table_loops(
    program: Program,
    config: Config,
    mapped: MappedLoops,
    tallies: dict[Key, Tally],
    losses: TableLosses,
) -> list[Loop]:
    flow = program.flow
    headers = flow.instructions["pc"][flow.loops["header"]].tolist()
    loop_at = {pc: index for index, pc in enumerate(headers)}
    held, aliased = set(mapped.headers.values()), set(mapped.aliased)
    parents = {
        headers[p]
        for p, pc in zip(flow.loops["parent"], headers, strict=True)
        if p != NONE and pc not in held
    }
    lightest = _lightest_rows(config, tallies)
    finder = _HeaderFinder(program, config)

    rows: dict[int, Loop] = {}
    # Of the backward branches within one loop, the one that repeats most closes it.
    for key, tally in sorted(
        tallies.items(), key=lambda item: (item[0].discovered, -item[1].cycles)
    ):
        pc = finder.header(key.index_bits) if key.discovered else mapped.headers.get(key.index_bits)
        if pc is None or pc in rows or not (tally.cycles or tally.iterations):
            continue
        row = rows[pc] = loop_row(program, loop_at[pc], "table") if pc in loop_at else _unknown(pc)
        row.executions, row.iterations, row.cycles = (
            tally.executions,
            tally.iterations,
            tally.cycles,
        )
        row.self_cycles = tally.self_cycles if config.self_cycles else None

        bound = losses.cycles
        if losses.steps:
            row.inexact, bound = "steps were lost: any figure may be off", None
        elif key.discovered:
            _add_first_passes(row, losses.cycles)
            row.inexact = "not in the map: estimated from a backward branch"
        elif pc in aliased:
            row.inexact = "shares its marks with distant code: any figure may be off"
        elif pc in losses.written:
            row.inexact = "the program stored into this code: any figure may be off"
        elif loop_at.get(pc) in flow.outliving_longjmp:
            row.inexact = "a longjmp out of it may end it late: cycles and executions may be off"
        elif tally.clipped or losses.contexts:
            row.inexact = "nested too deep, or too many tasks: executions and cycles may be off"
        elif losses.rows and not tally.settled:
            row.inexact = "may have been evicted unseen: each figure is a least value"
            if tally.cut:
                row.inexact = "nested too deep, and may have been evicted: cycles are a least value"
            weight = tally.weight or lightest.get(key.index_bits % config.table_sets)
            bound = min(filter(None, (bound, weight and max(weight, tally.cycles))), default=None)
        elif tally.cut:
            row.inexact = "nested too deep: executions may be too many"
            bound = tally.cycles
        elif pc in parents and config.self_cycles:
            row.inexact = "holds loops nested too deep to map: self_cycles includes them"
            bound = tally.cycles
        row.cycles_bound = bound if row.inexact else None
    return sorted(rows.values(), key=lambda row: (-(row.cycles or 0), row.header))


def _lightest_rows(config: Config, tallies: dict[Key, Tally]) -> dict[int, int]:
    """For each set, the least weight at the end: no loop outside the table has more cycles."""
    lightest: dict[int, int] = {}
    for key, tally in tallies.items():
        if tally.weight is not None:
            number = key.index_bits % config.table_sets
            lightest[number] = min(tally.weight, lightest.get(number, tally.weight))
    return lightest


def _add_first_passes(row: Loop, total: int | None) -> None:
    """Discovery first sees a loop as it begins its second pass."""
    if row.iterations and row.executions and row.cycles:
        scale = (row.iterations + row.executions) / row.iterations
        row.iterations += row.executions
        row.cycles = min(round(row.cycles * scale), total or row.cycles)
        row.self_cycles = row.self_cycles and min(round(row.self_cycles * scale), row.cycles)


def _unknown(pc: int) -> Loop:
    place: dict[str, Any] = dict.fromkeys(("function", "file", "line", "parent"))
    figures: dict[str, Any] = dict.fromkeys(("executions", "iterations", "cycles", "self_cycles"))
    return Loop(header=pc & ~1, basis="table", **place, **figures)


class _HeaderFinder:
    def __init__(self, program: Program, config: Config) -> None:
        self._flow = program.flow
        low = self._flow.instructions["pc"].astype(np.int64) % (1 << config.code_bits) >> 1
        self._order = np.argsort(low, kind="stable")
        self._low = low[self._order]

    def header(self, index_bits: int) -> int | None:
        """The header of the loop that a backward branch went into, or None if that is no loop.

        In code that the ELF does not hold, it is the branch's target.
        """
        first, end = np.searchsorted(self._low, [index_bits, index_bits + 1])
        if first == end:
            return index_bits << 1
        rows = self._flow.instructions
        loops = [loop for loop in rows["loop"][self._order[first:end]] if loop != NONE]
        return int(rows["pc"][self._flow.loops["header"][loops[0]]]) if loops else None
