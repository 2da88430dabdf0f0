"""From TRACE packets to runs."""

from collections.abc import Iterable, Iterator

import numpy as np
from elftools.elf.constants import SH_FLAGS

from daprof.capture.packets import Packet
from daprof.decode.path import RUN, Gap, InstructionCosts
from daprof.decode.trace import state
from daprof.decode.trace.blocks import Runs
from daprof.decode.trace.messages import walk_packet
from daprof.decode.trace.rows import build_rows
from daprof.decode.trace.stalls import charge_stalls
from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof_hdl import trace
from daprof_hdl.config import Config
from daprof_hdl.packets import PacketKind, size_in_bytes
from daprof_hdl.retire import Kind

_CHUNK_RUNS = 1 << 14
_START = trace.Start.as_shape()
_START_BYTES = size_in_bytes(_START)
_COUNT_BYTES = trace.COUNT_BITS // 8
_SYNC, _OVERFLOW, _END, _TIMING = (
    1 << _START[name].offset for name in ("sync", "overflow", "end", "timing")
)
_NUMBERS = 1 << _START["number"].width

LOST_PACKETS = "trace packets were lost or damaged on the link"
OVERFLOW = "the link was too slow for the trace"
LOST_STEPS = "the profiler's queue overflowed"
CUT = "the trace is cut off before its end"


class TraceDecoder:
    """Decodes one recording. It gives a packet's runs only when the checksum of their instructions
    agrees with the hardware's, and after any loss goes on at the next sync.

    The totals cover the runs given so far. Without `timing` the trace's stalls are ignored.
    """

    def __init__(self, program: Program, config: Config, timing: bool) -> None:
        self._program = program
        self._timing = timing
        self._rows = build_rows(program.flow)
        self.costs = InstructionCosts.zeros(len(self._rows))
        self.gaps: list[Gap] = []
        self.instructions = 0
        self.cycles = 0

        self._reader = np.zeros(1, state.READER)[0]
        self._predictors = np.zeros(1, state.PREDICTORS)
        self._contexts = np.zeros(config.contexts, state.CONTEXT)
        self._walk = walk = np.zeros(1, state.WALK)[0]
        walk["context_bits"] = trace.note_layout(config)["context"].width
        walk["call_depth"] = min(config.call_depth, state.FRAMES)

        self._number = 0  # of the packet that is due
        self._following = False  # the predictors and stacks are the hardware's
        self._reason: str | None = None  # for the gap that the next sync will end
        self._skipped = (0, 0)  # the instructions and cycles in all gaps so far
        self._ended = False
        self._misfit = False  # a packet failed as it would with a wrong ELF

    def runs(self, packets: Iterable[Packet]) -> Iterator[Runs]:
        """Chunks of RUN records, which are the caller's to keep."""
        buffer, used = np.empty(_CHUNK_RUNS + state.MOST_RUNS, RUN), 0
        for packet in packets:
            if packet.kind is PacketKind.TRACE and self._open(packet.payload):
                used += self._decode(buffer[used:])
            if used >= _CHUNK_RUNS:
                yield buffer[:used].view(np.uint8).copy().view(RUN)
                used = 0
        if self._misfit and not self.instructions:
            raise self._wrong_program()
        if not self._ended:
            self.gaps.append(Gap(self._reason or CUT, self.instructions))
        if used:
            yield buffer[:used].copy()

    def _lose(self, reason: str) -> None:
        self._following = False
        self._reason = self._reason or reason

    def _open(self, payload: bytes) -> bool:
        """Reads how a packet starts. Returns whether it has steps that can be followed."""
        start = int.from_bytes(payload[:_START_BYTES], "little")
        at = _START_BYTES + 2 * _COUNT_BYTES * bool(start & _SYNC)
        if not at < len(payload) <= state.LONGEST_PAYLOAD:
            return False
        if start % _NUMBERS != self._number:
            self._lose(LOST_PACKETS)
        self._number = (start + 1) % _NUMBERS
        self._ended = bool(start & _SYNC and start & _END)
        if start & _SYNC:
            counts = int.from_bytes(payload[_START_BYTES:at], "little")
            cycles, instructions = divmod(counts, 1 << trace.COUNT_BITS)
            self._synchronize(start, instructions, cycles)
        if self._ended or not self._following:
            return False
        reader = self._reader
        reader["payload"][: len(payload)] = np.frombuffer(payload, np.uint8)
        reader["bit"], reader["end"] = 8 * at, 8 * len(payload)
        return True

    def _synchronize(self, start: int, instructions: int, cycles: int) -> None:
        skipped = instructions - self.instructions, cycles - self.cycles
        sizes = [now - before for now, before in zip(skipped, self._skipped, strict=True)]
        if start & _OVERFLOW:
            self._lose(OVERFLOW)
        if sizes[0]:
            self._lose(LOST_PACKETS)
        if self._reason:
            timed = self._timing and start & _TIMING
            known = (sizes[0], sizes[1] if timed else None) if sizes[0] >= 0 else (None, None)
            self.gaps.append(Gap(self._reason, self.instructions, *known))
        if not self._following:
            self._contexts["known"] = False
            self._walk["flags"] = 0
        self._following, self._reason, self._skipped = True, None, skipped
        self._predictors.view(np.uint8).fill(0)
        self._walk["timing"] = bool(start & _TIMING)

    def _decode(self, runs: Runs) -> int:
        walk, predictors, rows = self._walk, self._predictors[0], self._rows
        status = walk_packet(walk, self._reader, predictors, self._contexts, rows, runs)
        count = int(walk["runs"])
        if status != state.INTACT:
            self._lose(self._explain(status, runs[:count]))
            return 0
        if walk["lost_after"] >= 0:
            self.gaps.append(Gap(LOST_STEPS, self.instructions + int(walk["lost_after"])))
        retired = int(walk["position"] - walk["unretired"])
        self.instructions += retired
        self.cycles += retired
        if self._timing and walk["timing"]:
            self.cycles += charge_stalls(walk, predictors, rows, runs, self.costs.stalls)
        return count

    def _explain(self, status: int, runs: Runs) -> str:
        """Why a packet does not fit the program. Raises if only a wrong program can be why."""
        self._misfit |= status != state.ASTRAY or not self._led_by_program(runs)
        name = self._program.name
        if status == state.ASTRAY:
            return f"near {int(self._walk['address']) & ~1:#x}, code ran that {name} does not list"
        pcs = self._rows["pc"][runs["first"][runs["first"] >= 0]].astype(np.int64)
        for start, size in self._changeable():
            inside = pcs[(start <= pcs) & (pcs < start + size)]
            if len(inside):
                return f"the code in RAM near {inside[0] & ~1:#x} was not as {name} has it"
        raise self._wrong_program()

    def _led_by_program(self, runs: Runs) -> bool:
        """Whether the ELF itself says where the last run goes, as into an instruction that is
        written as data. A wrong ELF goes astray at an address that the trace gives."""
        if not len(runs):
            return False
        pace = self._walk["paces"][len(runs) - 1]
        direct = self._rows["kind"][runs["first"][-1]] in (Kind.JUMP.value, Kind.CALL.value)
        return pace == state.NOT_TAKEN or (pace == state.TAKEN and direct)

    def _changeable(self) -> Iterator[tuple[int, int]]:
        """Where the program may write code without the hardware marking it as foreign."""
        for section in self._program.sections:
            if section.sh_flags & SH_FLAGS.SHF_WRITE:
                yield section.sh_addr, section.sh_size
        for segment in self._program.segments:
            if segment.load_address != segment.address:
                yield segment.address, segment.size

    def _wrong_program(self) -> DaprofError:
        return DaprofError(
            f"The trace does not fit {self._program.name}: other instructions ran.\n"
            "Give the ELF of the build that was recorded, and check that nothing overwrites code."
        )
