"""A function's source lines and instructions, each with what it cost."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import numpy as np

from daprof.profile import CallSite, Instruction, Profile
from daprof.program import symbols
from daprof.program.disassembly import Disassembler
from daprof.program.elf import Program
from daprof.program.lines import Frame
from daprof.program.tables import NONE

LONGEST_COLD = 6  # more instructions than this in a row that cost nothing are folded


@dataclass
class Cost:
    """In the annotator's unit. Callees go by name and address."""

    count: int = 0
    own: int = 0
    stalls: Counter[str] = field(default_factory=Counter)  # part of `own`
    callees: Counter[tuple[str, int | None]] = field(default_factory=Counter)
    calls: Counter[tuple[str, int | None]] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.own + self.callees.total()

    @classmethod
    def of(cls, parts: Iterable["Cost"]) -> "Cost":
        """Its count is that of the part that ran most often."""
        whole = cls()
        for part in parts:
            whole.count = max(whole.count, part.count)
            whole.own += part.own
            whole.stalls.update(part.stalls)
            whole.callees.update(part.callees)
            whole.calls.update(part.calls)
        return whole


@dataclass
class Row:
    address: int
    mnemonic: str
    operands: str
    target: int | None
    frames: list[Frame]  # innermost first
    level: int  # of the loops around it
    header: bool
    cost: Cost


@dataclass
class Fold:
    """Instructions that are left out."""

    instructions: int


@dataclass(eq=False)
class SourceLine:
    address: int  # of its costliest instruction
    cost: Cost
    inlined: Counter[str]  # what is inlined here; that cost is in the inlined function's own lines


@dataclass
class Passage:
    """The lines in one file of the function, or of one that is inlined into it."""

    function: str | None
    inlined: bool
    file: str
    lines: dict[int, SourceLine]


@dataclass
class Annotation:
    """The costs of the rows sum to `cost`. So do those of the passages' lines and `unplaced`."""

    function: symbols.Function
    cost: Cost
    rows: list[Row | Fold]
    passages: list[Passage]
    unplaced: Cost


class Annotator:
    """Takes a profile with detail. `unit` is None if that has no figures for instructions."""

    def __init__(self, program: Program, profile: Profile) -> None:
        self._program, self._flow = program, program.flow
        self._disassembler = Disassembler(program.flow)
        self._instructions = {row.address: row for row in profile.instructions or ()}
        self._block_counts: dict[int, int] = {}
        self._calls: dict[int | None, list[CallSite]] = defaultdict(list)
        for call in profile.calls or ():
            self._calls[call.address].append(call)

        first, summary = next(iter(self._instructions.values()), None), profile.summary
        self.basis = first.basis if first else None
        self.counted = bool(first and first.executions is not None)
        self.unit: str | None = None
        if first and first.events is not None:
            self.unit = summary.sample_event
        elif first:
            self.unit = "instructions" if first.cycles is None else "cycles"
        self.whole = sum(map(_amount, self._instructions.values()))

    def annotate(
        self, address: int, *, fold: bool = True, keep: Collection[int] = ()
    ) -> Annotation:
        """Of the function that holds an address. No address in `keep` is folded away."""
        flow = self._flow
        number = flow.symbols.index_at(address)
        indices = np.flatnonzero(flow.instructions["function"] == number).tolist()
        addresses = (flow.instructions["pc"][indices] & ~np.uint32(1)).tolist()
        warm = [
            not (fold and self.unit) or at in self._instructions or at in self._calls or at in keep
            for at in addresses
        ]
        rows: list[Row | Fold] = []
        for shown, group in groupby(zip(warm, indices, addresses, strict=True), lambda x: x[0]):
            stretch = list(group)
            if shown or len(stretch) <= LONGEST_COLD:
                rows += [self._row(index, at) for _, index, at in stretch]
            else:
                rows.append(Fold(len(stretch)))
        listed = [row for row in rows if isinstance(row, Row)]
        return Annotation(
            function=flow.symbols.functions[number],
            cost=Cost.of(row.cost for row in listed),
            rows=rows,
            passages=_passages(listed),
            unplaced=Cost.of(row.cost for row in listed if not _placed(row.frames[0])),
        )

    def _row(self, index: int, address: int) -> Row:
        cost, loops = Cost(), self._flow.loops
        if own := self._instructions.get(address):
            cost = Cost(own.executions or 0, _amount(own), Counter(own.stalls))
        if self.basis == "samples":
            cost.count = self._block_count(int(self._flow.instructions["block"][index]))
        for call in self._calls.get(address, ()):
            cost.callees[call.callee, call.callee_address] += _amount(call)
            cost.calls[call.callee, call.callee_address] += call.calls or 0
        loop = self._flow.instructions["loop"][index]
        return Row(
            address,
            *self._disassembler.read(index),
            frames=self._program.lines.frames(address),
            level=0 if loop == NONE else int(loops["level"][loop]),
            header=bool(loop != NONE and loops["header"][loop] == index),
            cost=cost,
        )

    def _block_count(self, block: int) -> int:
        """A block's instructions run equally often, so the samples of all tell more than one's."""
        if block not in self._block_counts:
            first, size = self._flow.blocks[["first", "count"]][block].item()
            pcs = self._flow.instructions["pc"][first : first + size].tolist()
            rows = filter(None, (self._instructions.get(pc & ~1) for pc in pcs))
            self._block_counts[block] = round(sum(row.executions or 0 for row in rows) / size)
        return self._block_counts[block]


def _amount(row: Instruction | CallSite) -> int:
    counted = row.executions if isinstance(row, Instruction) else row.instructions
    return next(value for value in (row.cycles, row.events, counted) if value is not None)


def _placed(frame: Frame) -> bool:
    return bool(frame.file and frame.line)


def _passages(rows: list[Row]) -> list[Passage]:
    """The function's own come first, and then the inlined ones by cost."""
    passages: dict[tuple[str | None, bool, str], Passage] = {}

    def line_of(frame: Frame, outermost: Frame, address: int) -> SourceLine:
        key = frame.function, frame is not outermost, frame.file or ""
        lines = passages.setdefault(key, Passage(*key, {})).lines
        return lines.setdefault(frame.line or 0, SourceLine(address, Cost(), Counter()))

    chains = defaultdict(list)
    for row in sorted(rows, key=lambda row: -row.cost.total):
        chains[tuple(row.frames)].append(row)
    for frames, chain in chains.items():
        cost, address = Cost.of(row.cost for row in chain), chain[0].address
        if _placed(frames[0]):
            line = line_of(frames[0], frames[-1], address)
            count = line.cost.count + cost.count  # each inlined copy runs apart
            line.cost = Cost.of([line.cost, cost])
            line.cost.count = count
        for inner, outer in pairwise(frames):
            if _placed(outer):
                line_of(outer, frames[-1], address).inlined[inner.function or "?"] += cost.total
    return sorted(
        passages.values(),
        key=lambda p: (p.inlined, -sum(line.cost.total for line in p.lines.values())),
    )
