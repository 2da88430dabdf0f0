"""The running stack of functions and loops over time, from the moves of the exact analysis."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from daprof.analysis.exact import kernel
from daprof.analysis.exact.analysis import ExactAnalysis
from daprof.analysis.exact.state import Records
from daprof.analysis.frames import function_names
from daprof.analysis.loop_rows import loop_row
from daprof.decode.path import Gap
from daprof.decode.trace.decoder import TraceDecoder
from daprof.export.source import Source
from daprof.program.elf import Program
from daprof.report.terminal import place
from daprof_hdl.config import Config

GAP = "[gap]"


class Span(NamedTuple):
    name: str
    is_loop: bool


class Change(NamedTuple):
    """At `cycle`, the innermost `ended` spans end. Then `begun` begin in `track`, outermost first.

    The track changes only when no span is left, and the last change ends them all.
    """

    cycle: int
    ended: int
    track: str | None  # a task, a handler or GAP; None at the end
    begun: list[Span]


def timeline(source: Source) -> Iterator[Change]:
    """Reads the trace twice: a task's name depends on all that it did."""
    source.traced("timing")
    capture = source.capture

    def decoder() -> TraceDecoder:
        return TraceDecoder(capture.program, capture.config, True)

    first, analysis = decoder(), ExactAnalysis(capture.program, capture.config, True)
    for runs in first.runs(capture.packets()):
        analysis.feed(runs)
    analysis.finish()
    return changes(
        capture.program,
        capture.config,
        decoder().runs(capture.packets()),
        first.gaps,
        analysis.tree().owners,
    )


def changes(
    program: Program,
    config: Config,
    chunks: Iterable[Records],
    gaps: list[Gap],
    tracks: dict[int, str],
) -> Iterator[Change]:
    """Only the running context shows, so spans add up to the profile's cycles."""
    functions = [Span(name, False) for name in function_names(program.flow)]
    loop = cache(lambda index: Span(f"loop {place(loop_row(program, index, 'trace'))}", True))
    stacks: dict[int, list[Span | None]] = defaultdict(list)  # None for a frame that is not shown
    frames: dict[int, list[int]] = defaultdict(list)  # their places in the stack
    view, breaks = _View(), deque[tuple[int, int]]()
    now, running, track = 0, 0, ""

    for moves in _moves(program, config, _placing(chunks, gaps, breaks)):
        for cycle, context, kind, index in moves.tolist():
            if cycle > now:
                while breaks and breaks[0][0] <= now:
                    yield from view.gap(now, breaks.popleft()[1])
                yield from view.show(now, track, stacks[running])
                now = cycle
            stack = stacks[context]
            at = len(stack)
            if kind == kernel.RUN:
                running, track, at = context, tracks[index], 0
            elif kind == kernel.LOOP:
                stack.append(loop(index))
            elif kind == kernel.FRAME:
                frames[context].append(at)
                stack.append(None)
            elif kind == kernel.POP:
                at -= 1
                stack.pop()
                if frames[context][-1] == at:
                    frames[context].pop()
            else:
                at = frames[context][-1]
                stack[at] = functions[index] if kind == kernel.FUNCTION else None
            if context == running and at < view.same:
                view.same = at
    for _, length in breaks:
        yield from view.gap(now, length)
    view.same = 0
    yield from view.show(now, None, [])


class _View:
    """What has been shown of the running stack. Its first `same` places have not changed since."""

    def __init__(self) -> None:
        self.same = 0
        self._shown: list[Span | None] = []
        self._skipped = 0  # cycles in gaps

    def show(self, cycle: int, track: str | None, stack: list[Span | None]) -> Iterator[Change]:
        old, new = self._shown[self.same :], stack[self.same :]
        self._shown[self.same :] = new
        self.same = len(stack)
        ended, begun = len(old) - old.count(None), [span for span in new if span]
        if ended or begun:
            yield Change(cycle + self._skipped, ended, track, begun)

    def gap(self, cycle: int, length: int) -> Iterator[Change]:
        self.same = 0
        yield from self.show(cycle, GAP, [Span(GAP, False)])
        self.same = 0
        self._skipped += length


def _placing(
    chunks: Iterable[Records], gaps: list[Gap], breaks: deque[tuple[int, int]]
) -> Iterator[Records]:
    """Passes the chunks on, and adds to `breaks` the cycle and the length of each gap in them."""
    pending, instructions, cycles = deque(gaps), 0, 0
    for runs in chunks:
        counts = instructions + np.cumsum(np.append(0, runs["count"]), dtype=np.int64)
        clock = cycles + np.cumsum(np.append(0, runs["cycles"]), dtype=np.int64)
        instructions, cycles = counts[-1], clock[-1]
        while pending and pending[0].after_instructions <= instructions:
            gap = pending.popleft()
            cycle = clock[np.searchsorted(counts, gap.after_instructions)]
            breaks.append((int(cycle), max(1, gap.cycles or gap.instructions or 1)))
        yield runs


def _moves(program: Program, config: Config, chunks: Iterable[Records]) -> Iterator[Records]:
    """The moves that change a stack, with the fields that `changes` reads."""
    heard: deque[Records] = deque()

    def listen(moves: Records) -> None:
        heard.append(moves[moves["kind"] <= kernel.POP][["cycle", "context", "kind", "index"]])

    analysis = ExactAnalysis(program, config, True, listen)
    for runs in chunks:
        analysis.feed(runs)
        while heard:
            yield heard.popleft()
    analysis.finish()
    yield from heard
