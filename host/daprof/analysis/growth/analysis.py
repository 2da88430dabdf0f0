"""Adds growth and the loops' traffic to a profile, or says why it cannot."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from daprof.analysis.exact.analysis import ExactAnalysis
from daprof.analysis.frames import function_names
from daprof.analysis.growth.rows import Routine, growth_rows
from daprof.analysis.growth.sizes import Sizes
from daprof.decode.accesses import AccessDecoder
from daprof.decode.path import Gap
from daprof.profile import GrowthPoint, Profile, Spread

if TYPE_CHECKING:
    from daprof.capture.reader import Capture


class GrowthAnalysis:
    """Give `feed` to an exact analysis as its listener, and call `fill` after that one's."""

    def __init__(
        self, capture: "Capture", trace_gaps: Sequence[Gap], cell_bytes: int, by_context: bool
    ) -> None:
        self._flow, self._trace_gaps = capture.program.flow, trace_gaps
        self._cell_bytes, self._by_context = cell_bytes, by_context
        self._decoder = AccessDecoder(capture.host_writes or ())
        self._accesses = self._decoder.accesses(capture.packets())
        self._sizes = Sizes(
            self._accesses,
            trace_gaps,
            contexts=capture.config.contexts,
            loops=len(self._flow.loops),
            cell_bytes=cell_bytes,
            by_context=by_context,
        )
        self.feed = self._sizes.feed

    def fill(self, profile: Profile, exact: ExactAnalysis) -> None:
        summary, decoder = profile.summary, self._decoder
        for _ in self._accesses:  # what follows the trace's end may have gaps too
            pass
        summary.cell_bytes = self._cell_bytes
        profile.growth = growth_rows(self._points(exact))
        if decoder.gaps:
            parts = [f"{decoder.missing:,} instructions"] * (decoder.missing > 0)
            missing = " and of ".join(parts + ["the end of the run"] * (not decoder.ended))
            summary.gaps.append(f"the data trace lacks the accesses of {missing}")
            summary.lost += decoder.gaps
        if decoder.gaps or self._trace_gaps:
            summary.notes.append(
                "Because of the gaps, the loops' traffic cannot be computed, and growth has only "
                "the calls that no gap touches, which favours short ones."
            )
            return
        headers = self._flow.instructions["pc"][self._flow.loops["header"]].tolist()
        indices = {header & ~1: index for index, header in enumerate(headers)}
        for loop in profile.loops or ():
            loop.traffic = self._sizes.traffic(indices[loop.header])

    def _points(self, exact: ExactAnalysis) -> Iterator[tuple[Routine, GrowthPoint]]:
        names, symbols = function_names(self._flow), self._flow.symbols.functions
        tree = exact.tree() if self._by_context else None
        nodes = tree and list(zip(tree.functions, tree.stacks(), strict=True))
        points = self._sizes.points()
        for subject, size, calls, least, sums, most in zip(
            *(points[name].tolist() for name in points.dtype.names or ()), strict=True
        ):
            function, stack = nodes[subject] if nodes else (subject, None)
            if function >= 0:
                cycles, instructions = (
                    Spread(min=least[unit], mean=sums[unit] / calls, max=most[unit])
                    for unit in range(2)
                )
                yield (
                    Routine(names[function], symbols[function].start, stack),
                    GrowthPoint(size=size, calls=calls, **vars(cycles), instructions=instructions),
                )
