"""The rows for loops, functions, lines, instructions, calls, blocks and edges."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.code_rows import CodeRows
from daprof.analysis.exact.state import CALLS, EDGES, TAIL, UNKNOWN_OWNER, State
from daprof.analysis.frames import UNKNOWN_NAME, function_names
from daprof.analysis.loop_rows import loop_row
from daprof.analysis.topdown import topdown
from daprof.decode.path import InstructionCosts
from daprof.profile import Block, CallSite, Edge, Function, Instruction, Line, Loop, TopDown, Trips
from daprof.program.elf import Program
from daprof.program.tables import NONE

RAN_UNKNOWN = "it ran code that is not the ELF's, and may have ended there: cycles can be too high"

Integers = NDArray[np.int64]


class Totals:
    """Reads a finished state. Without timing the state's cycles are instructions: they rank the
    rows, and are never reported."""

    def __init__(
        self, program: Program, state: State, timing: bool, costs: InstructionCosts | None
    ) -> None:
        self._program, self._flow, self._state = program, program.flow, state
        self._timing = timing
        self._stalls = costs.stalls if costs and timing else None
        self._counts = np.cumsum(state.sites["rise"])
        self._counts[-1] = state.owners["instructions"][UNKNOWN_OWNER]

    def topdown(self) -> TopDown | None:
        if self._stalls is None:
            return None
        return topdown(self._counts.sum(), self._stalls.sum(axis=0))

    def loops(self) -> list[Loop]:
        totals, sites = self._state.loops, self._state.sites
        shares = self._topdowns(sites["loop"], len(totals))
        rows = []
        for index in _ranked(totals["cycles"][:-1]):
            total, bins = totals[index], self._state.trips[index]
            trips = [
                Trips(least=least, most=most, executions=executions)
                for executions, least, most in bins[bins["executions"] > 0].tolist()
            ]
            row = replace(
                loop_row(self._program, index, "trace"),
                executions=sum(counts.executions for counts in trips),
                iterations=int(total["iterations"]),
                cycles=self._cycles(total["cycles"]),
                self_cycles=self._cycles(total["self_cycles"]),
                instructions=int(total["instructions"]),
                inexact=RAN_UNKNOWN if total["unknown"] else None,
                topdown=shares.get(index),
                trips=trips,
            )
            rows.append(row)
        return rows

    def functions(self) -> list[Function]:
        totals, sites = self._state.functions, self._state.sites
        names = function_names(self._flow)
        addresses = [function.start for function in self._flow.symbols.functions] + [None]
        own = _sums(sites["function"], sites["cycles"], len(totals))
        instructions = _sums(sites["function"], self._counts, len(totals))
        shares = self._topdowns(sites["function"], len(totals))
        return [
            Function(
                name=names[index],
                address=addresses[index],
                calls=int(totals["calls"][index]),
                instructions=int(instructions[index]),
                cycles=self._cycles(totals["cycles"][index]),
                self_cycles=self._cycles(own[index]),
                basis="trace",
                topdown=shares.get(index),
            )
            for index in sorted(_ranked(totals["cycles"]), key=lambda index: -own[index])
        ]

    def lines(self) -> list[Line]:
        code, names = self._flow.instructions, function_names(self._flow)
        time = self._counts if self._stalls is None else self._counts + self._stalls.sum(axis=1)
        cycles: Counter[tuple[str, int, int, tuple[str, ...]]] = Counter()
        instructions = cycles.copy()
        for index in np.flatnonzero(time[:-1]):
            frames = self._program.lines.frames(int(code["pc"][index]))
            file, line = frames[0].file, frames[0].line
            if file and line:
                inlined = tuple(frame.function or UNKNOWN_NAME for frame in reversed(frames[:-1]))
                key = file, line, int(code["function"][index]), inlined
                cycles[key] += int(time[index])
                instructions[key] += int(self._counts[index])
        return [
            Line(
                file=file,
                line=line,
                function=None if function == NONE else names[function],
                inlined=list(inlined),
                instructions=instructions[file, line, function, inlined],
                cycles=None if self._stalls is None else total,
            )
            for (file, line, function, inlined), total in cycles.most_common()
        ]

    def instructions(self) -> list[Instruction]:
        return CodeRows(self._flow, "trace").instructions(self._counts, self._stalls)

    def calls(self) -> list[CallSite]:
        rows, ways = CodeRows(self._flow, "trace"), self._flow.calls
        jumps = set(ways["site"][ways["tail"]].tolist())
        calls = self._state.calls[1 : self._state.tables["used"][CALLS]]
        calls = calls[np.argsort(-calls["cycles"], kind="stable")]
        return [
            rows.call(
                site if site > TAIL else TAIL - site,
                callee,
                calls=count,
                instructions=instructions,
                cycles=self._cycles(cycles),
                tail=site <= TAIL,
            )
            for site, callee, _, count, cycles, instructions in calls.tolist()
            if (count or cycles) and (site > TAIL or TAIL - site in jumps)
        ]

    def blocks(self) -> list[Block]:
        code, blocks = self._flow.instructions, self._flow.blocks
        cycles = _sums(code["block"], self._state.sites["cycles"][:-1], len(blocks))
        executions = np.zeros(len(blocks), np.int64)
        np.maximum.at(executions, code["block"], self._counts[:-1])  # a trace can start within one
        return [
            Block(
                address=int(code["pc"][blocks["first"][index]]) & ~1,
                instructions=int(blocks["count"][index]),
                executions=int(executions[index]),
                cycles=self._cycles(cycles[index]),
            )
            for index in _ranked(cycles)
        ]

    def edges(self) -> list[Edge]:
        code, blocks = self._flow.instructions, self._flow.blocks
        edges = self._state.edges[1 : self._state.tables["used"][EDGES]]
        edges = edges[np.isin(edges["left"], blocks["first"] + blocks["count"] - 1)]
        addresses = code["pc"] & ~np.uint32(1)
        return [
            Edge(
                source=int(addresses[edge["left"]]),
                target=int(addresses[edge["right"]]),
                count=int(edge["count"]),
            )
            for edge in edges[_ranked(edges["count"])]
        ]

    def _cycles(self, cycles: np.int64) -> int | None:
        return int(cycles) if self._timing else None

    def _topdowns(self, groups: NDArray[np.int32], size: int) -> dict[int, TopDown | None]:
        if self._stalls is None:
            return {}
        sums = _sums(groups, np.column_stack([self._counts, self._stalls]), size)
        return {i: topdown(sums[i, 0], sums[i, 1:]) for i in _ranked(sums.sum(axis=1))}


def _sums(groups: NDArray[np.int32], values: Integers, size: int) -> Integers:
    """Adds each row of `values` to its group's; group -1 is the last."""
    sums = np.zeros((size, *values.shape[1:]), np.int64)
    np.add.at(sums, groups, values)
    return sums


def _ranked(values: Integers) -> list[int]:
    """The indices of the values above 0, the greatest first."""
    return np.argsort(-values, kind="stable")[: np.count_nonzero(values)].tolist()
