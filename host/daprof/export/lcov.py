"""An lcov tracefile: the lines, functions and branches that ran, with no instrumentation."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from daprof.errors import DaprofError
from daprof.export.source import Source, write_lines
from daprof.profile import Profile
from daprof.program.tables import NONE
from daprof.report.text import printable


@dataclass
class _Record:
    """Of one source file."""

    functions: dict[str, int] = field(default_factory=dict)  # the first line of each
    calls: Counter[str] = field(default_factory=Counter)
    lines: Counter[int] = field(default_factory=Counter)
    # By line: how often each conditional transfer ran, and how often it was not taken.
    branches: dict[int, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))


def write(source: Source, file: BinaryIO) -> None:
    records = _records(source, source.traced("flow", detail=True))
    if not records:
        raise DaprofError(f"{source.capture.program.name} has no source lines. Build it with -g.")
    for path, record in sorted(records.items()):
        write_lines(file, ["TN:", f"SF:{printable(path)}", *_lines(record), "end_of_record"])


def _records(source: Source, profile: Profile) -> dict[str, _Record]:
    program = source.capture.program
    code, files = program.flow.instructions, program.lines.files
    addresses = code["pc"] & ~np.uint32(1)
    ran = {row.address: row.executions or 0 for row in profile.instructions or []}
    counts = np.array([ran.get(address, 0) for address in addresses.tolist()], np.int64)
    places = program.lines.locate(addresses)
    known = places["line"] > 0

    records: dict[str, _Record] = defaultdict(_Record)
    for (index, line, _), count in _most(places[known], code["function"][known], counts[known]):
        records[files[index]].lines[line] += count

    followed = {(edge.source, edge.target): edge.count for edge in profile.edges or []}
    for at in np.flatnonzero(code["conditional"] & known):
        (index, line), address = places[at].item(), int(addresses[at])
        passed = followed.get((address, address + int(code["size"][at])), 0)
        records[files[index]].branches[line].append((int(counts[at]), passed))

    entered = {function.address: function.calls or 0 for function in profile.functions or []}
    entries = program.flow.functions["entry"]
    for function, entry in zip(program.symbols.functions, entries, strict=True):
        place = source.definition(None if entry == NONE else function.start)
        if place.file and place.line:
            name = printable(function.name).replace(",", ";")  # lcov 1 ends a name at a comma
            records[place.file].functions.setdefault(name, place.line)
            records[place.file].calls[name] += entered.get(function.start, 0)
            records[place.file].lines.setdefault(place.line, entered.get(function.start, 0))
    return records


def _most(
    places: NDArray[np.void], functions: NDArray[np.int32], counts: NDArray[np.int64]
) -> Iterator[tuple[list[int], int]]:
    """For each file, line and function, the count of the instruction that ran most."""
    keys = np.column_stack([places["file"], places["line"], functions])
    distinct, which = np.unique(keys, axis=0, return_inverse=True)
    most = np.zeros(len(distinct), np.int64)
    np.maximum.at(most, which, counts)
    return zip(distinct.tolist(), most.tolist(), strict=True)


def _lines(record: _Record) -> Iterator[str]:
    yield from (f"FN:{line},{name}" for name, line in record.functions.items())
    yield from (f"FNDA:{calls},{name}" for name, calls in record.calls.items())
    yield from (f"FNF:{len(record.calls)}", f"FNH:{len(+record.calls)}")
    ways = []
    for line, branches in sorted(record.branches.items()):
        for block, (ran, passed) in enumerate(branches):
            for way, count in enumerate((passed, ran - passed)):
                ways.append(count)
                yield f"BRDA:{line},{block},{way},{count if ran else '-'}"
    yield from (f"BRF:{len(ways)}", f"BRH:{np.count_nonzero(ways)}")
    yield from (f"DA:{line},{count}" for line, count in sorted(record.lines.items()))
    yield from (f"LF:{len(record.lines)}", f"LH:{len(+record.lines)}")
