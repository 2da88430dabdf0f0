"""What the formats take from a capture."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import BinaryIO

from daprof.capture.reader import Capture
from daprof.errors import DaprofError
from daprof.profile import Basis, CallPath, Profile, Summary
from daprof.program.lines import Frame


@dataclass
class Source:
    capture: Capture
    format: str
    basis: Basis | None = None
    summary: Summary = field(init=False)  # of the last profile that a format asked for

    def profile(self, *, detail: bool = False) -> Profile:
        """One with functions and paths."""
        profile = self.capture.profile(self.basis, detail=detail)
        if not profile.paths:
            raise self._lacks("a trace or samples", "timing or --collect samples")
        self.summary = profile.summary
        return profile

    def traced(self, collected: str, *, detail: bool = False) -> Profile:
        """The trace's, if `collected` is in the capture."""
        if self.basis == "samples":
            raise DaprofError(f"Samples cannot give {self.format}. Leave out --basis.")
        if collected in self.capture.description.settings.collect:
            profile = self.capture.profile("trace", detail=detail)
            if profile.paths:
                self.summary = profile.summary
                return profile
        raise self._lacks("a trace" + " with cycles" * (collected == "timing"), collected)

    def weighted_paths(self) -> tuple[str, list[tuple[CallPath, int]]]:
        """The name of what the paths' shares are of, and each path's own count of that."""
        profile = self.profile()
        paths, functions = profile.paths or [], profile.functions or []
        if paths[0].self_cycles is not None:
            return "cycles", [(path, path.self_cycles or 0) for path in paths]
        if paths[0].basis == "trace":
            unit, whole = "instructions", sum(f.instructions or 0 for f in functions)
        else:
            unit = str(profile.summary.sample_event)
            whole = sum((f.events or {}).get(unit, 0) for f in functions)
        return unit, [(path, round(path.share * whole)) for path in paths]

    def definition(self, address: int | None) -> Frame:
        """Where the function that starts at `address` is written."""
        if address is None:
            return Frame(None, None, None)
        return self.capture.program.lines.frames(address)[-1]

    def _lacks(self, what: str, collect: str) -> DaprofError:
        return DaprofError(
            f"{self.format} needs {what}, which {self.capture.name} does not hold.\n"
            f"Run the program again with --collect {collect}."
        )


def write_lines(file: BinaryIO, lines: Iterable[str]) -> None:
    file.writelines(f"{line}\n".encode() for line in lines)
