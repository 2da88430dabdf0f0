"""The text of source lines, from a capture or from a folder that the user names."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from daprof.analysis.annotation import Passage
from daprof.capture.sources import read_source
from daprof.errors import DaprofError

_LONGEST_GAP = 3  # lines with no code that are still shown between two with some
_LONGEST_LINE = 500


class Sources:
    """What the capture holds comes first: it is the text of the build that ran."""

    def __init__(self, held: dict[str, str], folder: Path | None = None) -> None:
        if folder and not folder.is_dir():
            raise DaprofError(f"{folder} is not a folder. Give --source the top of the sources.")
        self._held, self._folder = held, folder
        self._lines: dict[str, list[str]] = {}
        self.local: dict[str, Path] = {}  # the files that were read from the folder

    @property
    def found(self) -> bool:
        """Whether there was text for any file that was asked for."""
        return any(self._lines.values())

    def line(self, file: str | None, number: int | None) -> str:
        """Empty where the text is not known."""
        lines = self.lines(file) if file else []
        if not number or number > len(lines):
            return ""
        return lines[number - 1][:_LONGEST_LINE].expandtabs(4).rstrip()

    def lines(self, file: str) -> list[str]:
        if file not in self._lines:
            text = self._held[file] if file in self._held else self._find(file)
            # Unlike splitlines, a compiler starts no line at a form feed.
            self._lines[file] = text.split("\n") if text else []
        return self._lines[file]

    def numbers(self, passage: Passage) -> Iterator[int | None]:
        """The lines to show of a passage, with None where some are left out."""
        known, last = self.lines(passage.file), None
        for number in sorted(passage.lines):
            if known and last and number - last - 1 > _LONGEST_GAP:
                yield None
            elif known and last:
                yield from range(last + 1, number)
            yield (last := number)

    def _find(self, file: str) -> str | None:
        """Tries each ending of the path within the folder, the longest first."""
        if not self._folder:
            return None
        compiled = PureWindowsPath(file)  # which splits at either kind of slash
        parts = compiled.parts[bool(compiled.anchor) :][-64:]
        for start in range(len(parts)):
            path = self._folder.joinpath(*parts[start:])
            if (text := read_source(path, within=self._folder)) is not None:
                self.local[file] = Path(*parts[start:])
                return text
        return None
