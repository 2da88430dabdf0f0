"""An annotated function as 80 columns of text, and the words that HTML shares with it."""

from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from rich.cells import cell_len, set_cell_size

from daprof.analysis.annotation import Annotation, Annotator, Cost, Fold, Passage, Row
from daprof.profile import Function, Profile
from daprof.program.lines import Frame
from daprof.program.symbols import Symbols
from daprof.report.annotation_sources import Sources
from daprof.report.text import WIDTH, count, paragraph, percent, printable

_SHORT = {"interlock": "lock", "multicycle": "multi"}
_DEEPEST_MARK = 4

# A row's cost, if it has figures, and its text; or a line of the full width.
Entry = tuple[Cost | None, str] | str


def certainty(annotator: Annotator, profile: Profile) -> str:
    summary = profile.summary
    if annotator.basis == "samples":
        return f"Estimated from {summary.samples:,} samples of {summary.sample_event}."
    if annotator.basis is None:
        return "DAProf's table has no figures for lines or instructions."
    part = "" if summary.complete else " for the part of the run that it covers"
    timed = "" if annotator.unit == "cycles" else " It has no timing, so costs are instructions."
    return f"Exact, from the trace{part}.{timed}"


def folded(fold: Fold, annotator: Annotator) -> str:
    why = "with no sample" if annotator.basis == "samples" else "not seen to run"
    return f"{fold.instructions:,} instructions {why}"


def operands(row: Row, annotation: Annotation, symbols: Symbols) -> str:
    """With the name of the function that a call or a jump out of this one goes to."""
    callee = None if row.target is None else symbols.function_at(row.target)
    if not callee or (callee == annotation.function and not row.cost.calls):
        return row.operands
    return callee.name if callee.start == row.target else f"{row.operands} in {callee.name}"


def main_stall(cost: Cost) -> str:
    """The cause that held a row up most, and its part of the row's cycles."""
    return "".join(
        f"{_SHORT.get(cause, cause)} {n / cost.total:3.0%}"
        for cause, n in cost.stalls.most_common(1)
        if n > cost.total / 200
    )


def calls(number: int) -> str:
    return f"{number:,} call{'s' * (number != 1)}"


def passage_title(passage: Passage, sources: Sources) -> str:
    local = sources.local.get(passage.file)
    name = f"{local}, under --source" if local else PureWindowsPath(passage.file).name
    return name + f": {passage.function}, inlined" * passage.inlined


def placed(annotation: Annotation) -> Iterator[tuple[Row | Fold, Frame | None]]:
    """Each row, with its place in the source if that is not the last one given. Assembly
    files have a line for each instruction, which would tell nothing more."""
    last = None
    for row in annotation.rows:
        frame = row.frames[0] if isinstance(row, Row) else None
        compiled = frame and frame.file and not frame.file.lower().endswith(".s")
        if frame and compiled and frame.line and frame != last:
            yield row, (last := frame)
        else:
            yield row, None


def overlap(annotation: Annotation, profile: Profile, annotator: Annotator) -> str | None:
    """Why the rows do not add up to the function's `cycles`, if they do not."""
    row = function_row(annotation, profile)
    if not row or annotator.basis != "trace" or row.cycles in (None, annotation.cost.total):
        return None
    return (
        f"The function's row in the profile has {row.cycles:,} cycles. Here a tail call counts "
        "too, and a recursive callee's time stands at its outermost call."
    )


def function_row(annotation: Annotation, profile: Profile) -> Function | None:
    start = annotation.function.start
    return next((row for row in profile.functions or () if row.address == start), None)


def render_annotation(
    annotation: Annotation,
    annotator: Annotator,
    profile: Profile,
    sources: Sources,
    symbols: Symbols,
) -> str:
    page = _Page(annotation, annotator, sources, symbols)
    source = [entry for passage in annotation.passages for entry in page.passage(passage)]
    if source and annotation.unplaced.total:
        source += ["", (annotation.unplaced, "      [no line]")]
    notes = [overlap(annotation, profile, annotator), *profile.summary.notes]
    if not annotation.passages:
        notes.append("The ELF has no line numbers for this function. Build it with -g.")
    elif not all(sources.lines(passage.file) for passage in annotation.passages):
        notes.append("The capture lacks some source files. Name their folder with --source DIR.")
    sections = [
        page.heading(profile),
        page.table("line  source", source) if source else [],
        page.table("assembly", list(page.assembly())),
        [line for note in notes if note for line in paragraph(note, "Note: ")],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _cut(text: str) -> str:
    text = printable(text).rstrip()
    return text if cell_len(text) <= WIDTH else set_cell_size(text, WIDTH - 2) + ".."


class _Page:
    def __init__(
        self, annotation: Annotation, annotator: Annotator, sources: Sources, symbols: Symbols
    ) -> None:
        self._annotation, self._annotator = annotation, annotator
        self._sources, self._symbols = sources, symbols
        self._about = "~" * (annotator.basis == "samples")

    def heading(self, profile: Profile) -> list[str]:
        cost, annotator, about = self._annotation.cost, self._annotator, self._about
        row = function_row(self._annotation, profile)
        called = f" in {calls(row.calls)}" if row and row.calls else ""
        stalls = [f"{cause} {percent(n, cost.own)}" for cause, n in cost.stalls.most_common()]
        texts = [
            f"{self._annotation.function.name}: {about}{cost.total:,} {annotator.unit}{called}, "
            f"{percent(cost.total, annotator.whole)} of all recorded",
            certainty(annotator, profile),
            f"Its own code has {about}{cost.own:,}, and what it calls {about}"
            f"{cost.callees.total():,}. A row includes its calls.",
            f"Stalls in its own cycles: {', '.join(stalls)}" if stalls else "",
        ]
        return [
            *(_cut(line) for text in texts for line in paragraph(text)),
            *(line for gap in profile.summary.gaps for line in paragraph(gap, "INCOMPLETE: ")),
        ]

    def passage(self, passage: Passage) -> Iterator[Entry]:
        numbers = list(self._sources.numbers(passage))
        texts = [self._sources.line(passage.file, number) for number in numbers]
        indent = min((len(text) - len(text.lstrip()) for text in texts if text), default=0)
        yield f"-- {passage_title(passage, self._sources)}"
        for number, text in zip(numbers, texts, strict=True):
            line = passage.lines.get(number or 0)
            yield line.cost if line else None, f"{number or '...':>4}  {text[indent:]}"
            if line:
                yield from self._callees(line.cost)
                for function, amount in line.inlined.most_common():
                    if amount:
                        yield self._aside(amount, f"more in {function}, inlined below")

    def assembly(self) -> Iterator[Entry]:
        for row, place in placed(self._annotation):
            if isinstance(row, Fold):
                yield None, f"... {folded(row, self._annotator)}"
                continue
            if place and place.file:
                text = self._sources.line(place.file, place.line).strip()
                yield f"-- {PureWindowsPath(place.file).name}:{place.line}  {text}"
            marks = "|" * min(row.level, _DEEPEST_MARK)
            marks = marks[:-1] + ">" if row.header else marks
            text = f"{row.mnemonic:<6} {operands(row, self._annotation, self._symbols)}"
            yield row.cost, f"{row.address:x} {marks}{' ' * bool(marks)}{text}"
            yield from self._callees(row.cost)

    def table(self, title: str, entries: Sequence[Entry]) -> list[str]:
        unit, counted = self._annotator.unit or "", self._annotator.counted
        shown = [True, counted, True, unit == "cycles"]
        header = ["share", "count", unit, "stall"]
        cells = [header if n == 0 else self._figures(e) for n, e in enumerate(["", *entries])]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = []
        for entry, figures in zip([(None, title), *entries], cells, strict=True):
            columns = zip(figures, widths, shown, strict=True)
            left = " ".join(figure.rjust(width) for figure, width, show in columns if show)
            lines.append(_cut(entry if isinstance(entry, str) else f"{left}  {entry[1]}"))
        return lines

    def _figures(self, entry: Entry) -> list[str]:
        cost = None if isinstance(entry, str) else entry[0]
        if not cost or not cost.total:
            return [""] * 4
        return [
            percent(cost.total, self._annotation.cost.total),
            self._about + count(cost.count) if cost.count else "",
            self._about + count(cost.total),
            main_stall(cost),
        ]

    def _callees(self, cost: Cost) -> Iterator[Entry]:
        for callee, amount in cost.callees.most_common():
            called = f", {calls(cost.calls[callee])}" if cost.calls[callee] else ""
            yield self._aside(amount, f"in {callee[0]}{called}")

    def _aside(self, amount: int, text: str) -> str:
        share = percent(amount, self._annotation.cost.total)
        return f"{'':8}-> {self._about}{count(amount)} ({share}) {text}"
