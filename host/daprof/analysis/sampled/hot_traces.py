"""Hot traces, and their rows in a profile."""

from collections import Counter
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.sampled.branch_paths import branch_paths
from daprof.analysis.sampled.selection import MAX_INSTRUCTIONS, select_traces
from daprof.analysis.sampled.stack_paths import sampled_instructions
from daprof.decode.samples import NAMES, Samples, event_named
from daprof.errors import DaprofError
from daprof.profile import HotTrace, SideExit
from daprof.program.elf import Program
from daprof.program.tables import NONE
from daprof_hdl.samples import Event

if TYPE_CHECKING:
    from daprof.analysis.sampled.replay import Replay

# Side exits are counted in this many of a path's last blocks. Near its start, a path with many
# taken branches is too often cut off before a head.
_RECENT = 8


class HotTraces:
    """The traces that cover the most of the event `aim`, by default the one that was sampled.

    `instructions` holds each trace's indices into the instruction table, in the order of selection.
    """

    def __init__(self, program: Program, samples: Samples, aim: str | None = None) -> None:
        self._program, self._samples = program, samples
        event = samples.event if aim is None else event_named(aim)
        if event not in samples.estimates:
            raise DaprofError(
                f"Samples of {NAMES[samples.event]} do not tell where {NAMES[event]} happen. "
                f"Record again with --event {NAMES[event]}."
            )
        self._aim, flow = event, program.flow
        self._paths = branch_paths(flow, samples)
        self._blocks = select_traces(self._paths, samples.estimates[event], flow.blocks["count"])
        spans = [flow.blocks[trace][["first", "count"]].tolist() for trace in self._blocks]
        self.instructions = [
            [index for first, n in span for index in range(first, first + n)][:MAX_INSTRUCTIONS]
            for span in spans
        ]

    def replay(self, most: int | None = None) -> "Replay":
        """Something to feed the exact path to, with all the traces or the first `most`."""
        from daprof.analysis.sampled.replay import Replay  # needs numba

        return Replay(self.instructions[:most], len(self._program.flow.instructions))

    def rows(self, replay: "Replay | None" = None) -> list[HotTrace]:
        """`replay` gives the shares of cycles, and must have had a path with timing."""
        flow, estimates = self._program.flow, self._samples.estimates
        owners, places = self._follow()
        at = sampled_instructions(flow, self._samples)
        inside = at - flow.blocks["first"][self._paths[:, -1]] < MAX_INSTRUCTIONS
        covering = np.where(inside, owners[places[:, -1]], NONE) + 1
        shares = {
            event: np.bincount(covering, weights, len(self._blocks) + 1)[1:] / weights.sum()
            for event, weights in estimates.items()
            if weights.any()
        }
        time = shares.get(Event.CYCLES) if replay is None else replay.shares()
        addresses = flow.instructions["pc"] & ~np.uint32(1)
        exits = self._side_exits(places, addresses)
        rows = []
        for n, (blocks, code) in enumerate(zip(self._blocks, self.instructions, strict=True)):
            function = flow.symbols.function_at(int(addresses[code[0]]))
            rows.append(
                HotTrace(
                    head=int(addresses[code[0]]),
                    blocks=addresses[flow.blocks["first"][blocks]].tolist(),
                    instructions=len(code),
                    share=None if time is None else float(time[n]),
                    replayed=replay is not None,
                    function=function.name if function else None,
                    source=self._source(addresses[code]),
                    exits=exits[n],
                    events={NAMES[event]: float(share[n]) for event, share in shares.items()},
                )
            )
        if self._aim is Event.CYCLES:
            return sorted(rows, key=lambda row: -(row.share or 0))
        return sorted(rows, key=lambda row: -row.events[NAMES[self._aim]])

    def _source(self, addresses: NDArray[np.uint32]) -> list[str]:
        lines = self._program.lines
        places = dict.fromkeys(lines.locate(addresses).tolist())
        return [f"{lines.files[file]}:{line}" for file, line in places if file >= 0 and line]

    def _follow(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Lays the traces end to end, each followed by NONE. Gives the trace at each place there,
        and the place of each block of each path, or NONE."""
        laid = np.array([*chain.from_iterable([*trace, NONE] for trace in self._blocks), NONE])
        owners = np.where(laid == NONE, NONE, np.cumsum(laid == NONE))
        heads = np.full(len(self._program.flow.blocks) + 1, NONE)
        starts = np.flatnonzero((laid != NONE) & (np.roll(laid, 1) == NONE))
        heads[laid[starts]] = starts
        places, place = np.empty(self._paths.shape, np.int64), np.full(len(self._paths), NONE)
        for n, block in enumerate(self._paths.T):
            stays = (place != NONE) & (laid[place + 1] == block)
            places[:, n] = place = np.where(stays, place + 1, heads[block])
        return owners, places

    def _side_exits(
        self, places: NDArray[np.int64], addresses: NDArray[np.uint32]
    ) -> list[list[SideExit]]:
        """Multiplies, along each trace, the shares of the sampled paths that leave at a block."""
        blocks = self._program.flow.blocks
        places, paths = places[:, -_RECENT:], self._paths[:, -_RECENT:]
        row, n = np.nonzero(places[:, :-1] != NONE)
        keys, which = np.unique(places[row, n] << 32 | paths[row, n + 1], return_inverse=True)
        onward: dict[int, Counter[int]] = {}
        weights = np.bincount(which, self._samples.weight[row]).tolist()
        for key, weight in zip(keys.tolist(), weights, strict=True):
            onward.setdefault(key >> 32, Counter())[key & 0xFFFF_FFFF] = weight

        found, start = [], 0
        for trace in self._blocks:
            exits: Counter[tuple[int, int]] = Counter()
            inside = 1.0
            for place, (block, following) in enumerate(pairwise(trace), start):
                ways = onward.get(place, Counter({following: 1}))
                for target, weight in ways.items():
                    if target != following:
                        exits[block, target] += inside * weight / ways.total()  # type: ignore[assignment]
                inside *= ways[following] / ways.total()
            start += len(trace) + 1
            found.append(
                [
                    SideExit(
                        source=int(addresses[blocks["first"][block] + blocks["count"][block] - 1]),
                        target=int(addresses[blocks["first"][target]]),
                        share=share,
                    )
                    for (block, target), share in exits.most_common()
                    if share
                ]
            )
        return found
