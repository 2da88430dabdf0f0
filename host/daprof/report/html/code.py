"""Which functions the page lists, and the links into them."""

from collections import Counter, defaultdict

from daprof.analysis.annotation import Annotation, Annotator, Row, SourceLine
from daprof.profile import Profile
from daprof.program.elf import Program

MOST_INSTRUCTIONS = 20_000
_MOST_CALLERS = 8


class Code:
    """Lists the hottest functions that fit. A link to what is not listed is None."""

    def __init__(self, program: Program, profile: Profile, annotator: Annotator) -> None:
        self._symbols = program.flow.symbols
        keep = {loop.header for loop in profile.loops or ()}
        for trace in profile.traces or ():
            keep |= {*trace.blocks, *(side.target or side.source for side in trace.exits)}
        places = [row.address for row in profile.functions or ()]
        places += [loop.header for loop in profile.loops or ()]
        places += [row.address for row in profile.growth or ()]
        found = (self._symbols.function_at(place) for place in places if place is not None)

        self.listed: list[Annotation] = []
        self.left_out, room = 0, MOST_INSTRUCTIONS
        for function in dict.fromkeys(filter(None, found)):
            annotation = annotator.annotate(function.start, keep=keep) if room else None
            if annotation and len(annotation.rows) <= room:
                self.listed.append(annotation)
                room -= len(annotation.rows)
            else:
                self.left_out += 1
        functions = [annotation.function for annotation in self.listed]
        self._starts = {function.start for function in functions}
        namesakes = Counter(function.name for function in functions)
        self._named = {f.name: f.start for f in functions if namesakes[f.name] == 1}
        rows = (row for annotation in self.listed for row in annotation.rows)
        self._addresses = {row.address for row in rows if isinstance(row, Row)}

        self._ids: dict[SourceLine, str] = {}
        self._lines: dict[tuple[str | None, str, int], str] = {}
        for annotation in self.listed:
            for passage in annotation.passages:
                for number, line in passage.lines.items():
                    self._ids[line] = name = f"s-{len(self._ids)}"
                    for within in (self.function(line.address), None):
                        self._lines.setdefault((within, passage.file, number), f"#{name}")

        self._callers: dict[int | None, dict[str, int]] = defaultdict(dict)
        for call in profile.calls or ():
            if call.caller and call.address is not None:
                self._callers[call.callee_address].setdefault(call.caller, call.address)

    def function(self, address: int | None) -> str | None:
        """The function that holds an address."""
        function = None if address is None else self._symbols.function_at(address)
        return f"#f-{function.start:x}" if function and function.start in self._starts else None

    def named(self, name: str) -> str | None:
        return self.function(self._named.get(name))

    def instruction(self, address: int | None) -> str | None:
        return f"#i-{address:x}" if address in self._addresses else None

    def line(self, near: int, file: str, number: int) -> str | None:
        """A source line in the function that holds `near`, or else in any."""
        lines = self._lines
        return lines.get((self.function(near), file, number)) or lines.get((None, file, number))

    def line_id(self, line: SourceLine) -> str:
        return self._ids[line]

    def callers(self, start: int) -> list[tuple[str, int]]:
        """The costliest few, each with the address of its costliest call."""
        return [*self._callers[start].items()][:_MOST_CALLERS]
