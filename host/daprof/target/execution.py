"""One run of a program on a target."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from daprof.program.elf import Program
from daprof.settings import DEFAULT_CLOCK_HZ
from daprof.target.faults import Faults
from daprof.target.interface import Target
from daprof.target.semihosting import APPLICATION_EXIT, CallError, Semihosting, command_line
from daprof.target.simulator import Simulator
from daprof.target.system import System
from daprof_sim.records import Cycles
from daprof_sim.soc import Halt, Stop

CHUNK = 1 << 15

Reason = Literal["exit", "until", "stuck", "max_cycles", "interrupted", "fault"]


@dataclass(frozen=True)
class Ending:
    reason: Reason
    exit_status: int | None = None  # only after an exit
    message: str = ""  # for the user; empty after an exit with nothing to remark


class Execution:
    """Iterate it once for the retire bus's cycles; `ending` then says why they ended.

    The `target` is a simulator of `system` unless one is given; if `loaded`, it holds the program
    already. `until` is an address. The streams default to Python's own.
    """

    def __init__(
        self,
        program: Program,
        system: System,
        *,
        target: Target | None = None,
        loaded: bool = False,
        arguments: Sequence[str] = (),
        files: Path | None = None,
        until: int | None = None,
        max_cycles: int | None = None,
        clock_hz: int = DEFAULT_CLOCK_HZ,
        stdin: BinaryIO | None = None,
        stdout: BinaryIO | None = None,
        stderr: BinaryIO | None = None,
        on_host_write: Callable[[int, int, int], None] | None = None,
    ) -> None:
        self.cycles = 0
        self.ending = Ending("interrupted", None, "The run was interrupted.")
        self._program = program
        self._system = system
        self._target, self._loaded = target, loaded
        self._until = until
        self._max_cycles = sys.maxsize if max_cycles is None else max_cycles
        self._stopped = False
        self._host = Semihosting(
            command_line(program, arguments),
            system.free_memory(program),
            files=files,
            clock_hz=clock_hz,
            stdin=stdin or _bytes_of(sys.stdin),
            stdout=stdout or _bytes_of(sys.stdout),
            stderr=stderr or _bytes_of(sys.stderr),
            on_write=on_host_write,
            start_cycle=target.cycles if target else 0,
        )

    def stop(self) -> None:
        """End the run soon. A signal handler or another thread may call this."""
        self._stopped = True

    def __iter__(self) -> Iterator[Cycles]:
        """The pieces between halts can be a few cycles long, so they are joined."""
        pieces: list[Cycles] = []
        given = 0
        with closing(self._host):
            for piece in self._pieces():
                pieces.append(piece)
                if self.cycles - given >= CHUNK:
                    yield piece if len(pieces) == 1 else np.concatenate(pieces)
                    pieces, given = [], self.cycles
        if self.cycles > given:
            yield np.concatenate(pieces)

    def _pieces(self) -> Iterator[Cycles]:
        target = self._target or Simulator(self._system)
        if not self._loaded:
            target.start(self._program.entry)
            self._system.place(self._program, target)
        target.set_breakpoint(self._until)
        faults = Faults(self._program, self._system, target)
        ending, first = None, target.cycles
        while not ending:
            if exited := self._host.exit_status is not None:
                piece, stop = target.retire_exit(), None
            else:
                piece, stop = target.run(min(CHUNK, self._max_cycles - self.cycles))
            kept, astray = faults.watch(piece)
            self.cycles = target.cycles - first - (len(piece) - len(kept))
            try:
                if text := target.console():
                    self._host.show(text)
                if astray:
                    ending = Ending("fault", None, astray)
                elif exited:
                    ending = self._exited()
                else:
                    ending = (stop and self._answer(target, stop, faults)) or self._cut_short()
            except CallError as error:
                where = f"At {self._describe(stop.pc)}: " if stop else ""
                ending = Ending("fault", None, f"{where}{error}")
            # A short piece is a view that would keep a whole buffer alive.
            yield kept if len(kept) == CHUNK else kept.copy()
        notes = [ending.message, self._host.folder.refusal]
        notes += [faults.handled()] if ending.reason != "fault" else []
        self.ending = Ending(ending.reason, ending.exit_status, "\n".join(filter(None, notes)))

    def _answer(self, target: Target, stop: Stop, faults: Faults) -> Ending | None:
        if stop.halt is Halt.SEMIHOSTING:
            self._host.serve(target, target.cycles)
            return None
        if stop.halt is Halt.BREAKPOINT:
            return Ending("until", None, f"The run ended on reaching {self._describe(stop.pc)}.")
        if fault := faults.judge(stop):
            return Ending("fault", None, fault)
        if stop.halt is Halt.STUCK:
            place = self._describe(stop.pc)
            return Ending("stuck", None, f"The run ended at {place}: the program waits for ever.")
        return None

    def _cut_short(self) -> Ending | None:
        if self._host.exit_status is not None:
            return None
        if self._stopped:
            return Ending("interrupted", None, f"Interrupted after {self.cycles:,} cycles.")
        if self.cycles >= self._max_cycles:
            return Ending("max_cycles", None, f"Stopped by --max-cycles at {self.cycles:,} cycles.")
        return None

    def _exited(self) -> Ending:
        message = ""
        if self._host.exit_reason != APPLICATION_EXIT:
            message = f"The program aborted, with semihosting reason {self._host.exit_reason:#x}."
        elif self._until is not None:
            message = f"The program exited before it reached {self._describe(self._until)}."
        return Ending("exit", self._host.exit_status, message)

    def _describe(self, pc: int) -> str:
        return self._program.symbols.describe(pc & ~1)


class _TextOutput(io.RawIOBase):
    """Bytes into a stream that takes only text, as a notebook's does."""

    def __init__(self, stream: io.TextIOBase) -> None:
        self._stream = stream

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._stream.write(data.decode(errors="replace"))
        return len(data)


def _bytes_of(stream: object) -> BinaryIO:
    if hasattr(stream, "buffer"):
        return stream.buffer
    if isinstance(stream, io.TextIOBase) and stream is not sys.stdin:
        return _TextOutput(stream)  # type: ignore[return-value]
    return io.BytesIO()
