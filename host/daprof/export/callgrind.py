"""Callgrind's profile format, version 1, for KCachegrind and callgrind_annotate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from daprof.analysis.code_rows import STALL_NAMES
from daprof.export.source import Source, write_lines
from daprof.profile import CallSite, Instruction
from daprof.report.text import printable

_NO_FILE = "???"
_NO_CALLER = "[no caller]"

Row = Instruction | CallSite


def write(source: Source, file: BinaryIO) -> None:
    write_lines(file, _Callgrind(source).lines())


class _Callgrind:
    def __init__(self, source: Source) -> None:
        self._source, self._program = source, source.capture.program
        self._profile = profile = source.profile(detail=True)
        self._own = profile.instructions or []
        # A tail call is told at the call that made its frame, as in the report's paths.
        self._calls = [call for call in profile.calls or [] if not call.tail]
        self._sampled = str(profile.summary.sample_event)
        self._ids: dict[str, dict[str, int]] = defaultdict(dict)

        costs = self._costs(self._own[0])
        self._events = [name for name, cost in costs.items() if cost is not None]

    def lines(self) -> Iterator[str]:
        summary, arguments = self._profile.summary, self._source.capture.description.arguments
        totals: Counter[str] = Counter()
        for row in self._own:
            totals.update({name: cost or 0 for name, cost in self._costs(row).items()})
        yield from ("# callgrind format", "version: 1", "creator: daprof")
        yield f"cmd: {printable(' '.join([summary.program, *arguments]))}"
        yield f"desc: Basis: {self._own[0].basis}"
        yield from (f"desc: Incomplete: {printable(gap)}" for gap in summary.gaps)
        yield "positions: instr line"
        yield "events: " + " ".join(name.title().replace("_", "") for name in self._events)
        yield "summary: " + " ".join(str(totals[name]) for name in self._events)

        functions: dict[tuple[int | None, str], list[Row]] = defaultdict(list)
        for row in self._own:
            functions[self._start(row.address), row.function].append(row)
        for call in self._calls:
            functions[self._start(call.address), call.caller or _NO_CALLER].append(call)
        for (start, name), rows in functions.items():
            yield from self._function(start, name, rows)

    def _function(self, start: int | None, name: str, rows: list[Row]) -> Iterator[str]:
        file = self._source.definition(start).file or _NO_FILE
        yield from ("", f"fl={self._name('file', file)}", f"fn={self._name('function', name)}")
        rows.sort(key=lambda row: row.address or 0)
        lines = self._program.lines
        places = lines.locate([row.address or 0 for row in rows]).tolist()
        for row, (index, line) in zip(rows, places, strict=True):
            if row.address is None:
                line = 0
            if line and lines.files[index] != file:
                file = lines.files[index]
                yield f"fi={self._name('file', file)}"
            if isinstance(row, CallSite):
                callee = self._source.definition(row.callee_address)
                yield f"cfi={self._name('file', callee.file or _NO_FILE)}"
                yield f"cfn={self._name('function', row.callee)}"
                # Readers would count the cost of no calls as the caller's own.
                yield f"calls={row.calls or 1} {row.callee_address or 0:#x} {callee.line or 0}"
            costs = self._costs(row)
            figures = " ".join(str(costs.get(event) or 0) for event in self._events)
            yield f"{row.address or 0:#x} {line} {figures}"

    def _costs(self, row: Row) -> dict[str, int | None]:
        if row.events is not None:
            return {f"sampled_{self._sampled}": row.events}
        if isinstance(row, CallSite):
            return {"cycles": row.cycles, "instructions": row.instructions}
        stalls = {} if row.stalls is None else dict.fromkeys(STALL_NAMES, 0) | row.stalls
        return {"cycles": row.cycles, "instructions": row.executions, **stalls}

    def _start(self, address: int | None) -> int | None:
        function = None if address is None else self._program.symbols.function_at(address)
        return function.start if function else None

    def _name(self, kind: str, name: str) -> str:
        """By number after the first time, which also lets a name start with a bracket."""
        ids = self._ids[kind]
        if name in ids:
            return f"({ids[name]})"
        ids[name] = len(ids) + 1
        return f"({len(ids)}) {printable(name)}"
