"""A cocotb driver and monitor for the ARM9-like bus of `daprof_hdl.arm9.bus`. They need no core.

Signals are found as `{prefix}__fetch__address` and so on, which is how Amaranth names them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import cocotb
from cocotb.triggers import RisingEdge

from daprof_hdl.arm9.isa import Vector
from daprof_hdl.retire import Cause

_FETCH_LEAD = 4  # cycles from the end of a fetch to the instruction's first cycle on the sideband
_LEAD_IN = _FETCH_LEAD + 1
_PORT = ("request", "address", "write", "size", "write_data", "ready", "read_data", "abort", "miss")
_OUTCOME = ("pc", "word", "next_pc", "sp", "short", "jumped", "thread")
_SIDEBAND = ("active", "cause", "fetch_miss", "done", "exception", *_OUTCOME)


class ProtocolError(AssertionError):
    """The signals broke a rule of the bus."""


@dataclass(frozen=True)
class Transfer:
    address: int
    size: int = 4  # in bytes
    write: bool = False
    data: int = 0  # all four byte lanes
    waits: int = 0
    miss: bool = False  # needs a wait state
    abort: bool = False


@dataclass
class Instruction:
    """An instruction that retires, or an exception taken in its place."""

    pc: int  # bit 0 marks Thumb
    word: int
    next_pc: int
    sp: int = 0
    short: bool = False
    jumped: bool = False
    thread: int = 0
    exception: Vector = Vector.NONE
    transfers: list[Transfer] = field(default_factory=list)
    # Its other cycles. The driver adds those that the transfers need, if they are not counted here.
    stalls: Counter[Cause] = field(default_factory=Counter)
    fetch_misses: int = 0


def _signals(dut: Any, prefix: str) -> dict[tuple[str, str], Any]:
    groups = {"fetch": _PORT, "data": _PORT, "executed": _SIDEBAND}
    return {
        (group, name): getattr(dut, f"{prefix}__{group}__{name}")
        for group, names in groups.items()
        for name in names
    }


class Arm9BusDriver:
    """Plays both core and memory, for a design that listens to the bus."""

    def __init__(self, dut: Any, clock: Any, prefix: str = "bus") -> None:
        self._signals, self._clock = _signals(dut, prefix), clock
        self._drive({})

    async def play(self, instructions: Iterable[Instruction]) -> None:
        """Returns when the last cycle has been clocked in. Each instruction has one fetch."""
        schedule = _Schedule()
        for instruction in instructions:
            schedule.add(instruction)
        for time in range(schedule.now):
            self._drive(schedule.cycles[time])
            await RisingEdge(self._clock)
        self._drive({})

    def _drive(self, values: dict[tuple[str, str], int]) -> None:
        for key, signal in self._signals.items():
            signal.value = int(values.get(key, key[1] == "ready"))


class _Schedule:
    """The signals of each cycle, laid out backwards from the sideband."""

    def __init__(self) -> None:
        self.cycles: dict[int, dict[tuple[str, str], int]] = defaultdict(dict)
        self.now = _LEAD_IN

    def add(self, instruction: Instruction) -> None:
        start, stalls = self.now, Counter(instruction.stalls)
        waits = stalls[Cause.FETCH]
        missed = bool(instruction.fetch_misses and waits)
        word = instruction.word << 8 * (instruction.pc & 2) & 0xFFFF_FFFF
        fetch = Transfer(instruction.pc & ~3, data=word, waits=waits, miss=missed)
        self._transfer("fetch", fetch, end=start + waits - _FETCH_LEAD)

        displaced = instruction.exception not in (Vector.NONE, Vector.SYSTEM_CALL)
        # What follows each transfer's wait states. The last transfer ends as its step does.
        endings = [Cause.DATA if t.abort else Cause.MULTICYCLE for t in instruction.transfers]
        if endings and not displaced:
            endings[-1] = Cause.RETIRE
        stalls -= Counter(endings) + Counter(
            {Cause.DATA: sum(t.waits for t in instruction.transfers)}
        )
        for cause in (Cause.FETCH, Cause.INTERLOCK, Cause.IDLE, Cause.MULTICYCLE, Cause.DATA):
            self._spend(cause, stalls[cause])
        for transfer, ending in zip(instruction.transfers, endings, strict=True):
            self._spend(Cause.DATA, transfer.waits)
            self._transfer("data", transfer, end=self.now - 1)
            self._spend(ending, ending != Cause.RETIRE)

        outcome = {name: getattr(instruction, name) for name in _OUTCOME}
        self._set(self.now, "executed", done=1, exception=instruction.exception.value, **outcome)
        self._spend(Cause.FLUSH if displaced else Cause.RETIRE, 1)
        if instruction.fetch_misses > self.now - start:
            raise ValueError(f"more fetch misses than cycles in {instruction}")
        for time in range(start, start + instruction.fetch_misses):
            self._set(time, "executed", fetch_miss=1)
        self._spend(Cause.FLUSH, stalls[Cause.FLUSH])

    def _spend(self, cause: Cause, count: int) -> None:
        for _ in range(count):
            self._set(self.now, "executed", active=1, cause=cause.value)
            self.now += 1

    def _transfer(self, port: str, transfer: Transfer, end: int) -> None:
        if transfer.miss and not transfer.waits:
            raise ValueError(f"a miss needs a wait state, unlike {transfer}")
        start, size = end - transfer.waits, transfer.size.bit_length() - 1
        self._set(
            start - 1, port, request=1, address=transfer.address, write=transfer.write, size=size
        )
        self._set(start, port, miss=transfer.miss)
        for time in range(start, end + 1):
            self._set(time, port, ready=time == end, write_data=transfer.data * transfer.write)
        self._set(end, port, read_data=transfer.data * (not transfer.write), abort=transfer.abort)

    def _set(self, time: int, group: str, **values: int) -> None:
        self.cycles[time].update({(group, name): value for name, value in values.items()})


class _PortMonitor:
    def __init__(self, name: str) -> None:
        self._name = name
        self._request: dict[str, int] | None = None
        self._waits = self._misses = 0

    def sample(self, port: dict[str, int]) -> Transfer | None:
        """The transfer that ends in this cycle, if any."""
        self._misses += port["miss"]
        if not port["ready"]:
            if self._request is None:
                raise ProtocolError(f"the {self._name} port waits with no transfer under way")
            self._waits += 1
            return None
        if port["request"] and port["address"] % (1 << port["size"]):
            raise ProtocolError(f"the {self._name} address {port['address']:#x} is not aligned")
        request, self._request = self._request, port if port["request"] else None
        waits, miss, self._waits, self._misses = self._waits, bool(self._misses), 0, 0
        if request is None:
            return None
        write = bool(request["write"])
        data = port["write_data" if write else "read_data"]
        size, abort = 1 << request["size"], bool(port["abort"])
        return Transfer(request["address"], size, write, data, waits, miss, abort)


class Arm9BusMonitor:
    """Records from now on, so make it after reset. Fails the test on a broken rule."""

    def __init__(self, dut: Any, clock: Any, prefix: str = "bus") -> None:
        self.fetches: list[Transfer] = []  # those on a wrong path too
        self.instructions: list[Instruction] = []  # the last may still gain FLUSH cycles
        self._signals, self._clock = _signals(dut, prefix), clock
        self._open = Instruction(0, 0, 0)
        cocotb.start_soon(self._watch())

    async def _watch(self) -> None:
        fetch_port, data_port = _PortMonitor("fetch"), _PortMonitor("data")
        while True:
            await RisingEdge(self._clock)
            groups: dict[str, dict[str, int]] = defaultdict(dict)
            for (group, name), signal in self._signals.items():
                # A data line may be unknown while nobody looks at it.
                value = signal.value.resolve("zeros") if name == "read_data" else signal.value
                groups[group][name] = int(value)
            if groups["executed"]["active"]:
                self._executed(groups["executed"])
            if fetch := fetch_port.sample(groups["fetch"]):
                self.fetches.append(fetch)
            if transfer := data_port.sample(groups["data"]):
                self._open.transfers.append(transfer)

    def _executed(self, sideband: dict[str, int]) -> None:
        instruction, cause = self._open, Cause(sideband["cause"])
        instruction.fetch_misses += sideband["fetch_miss"]
        if sideband["done"]:
            for name in _OUTCOME:
                setattr(instruction, name, sideband[name])
            instruction.exception = Vector(sideband["exception"])
            self.instructions.append(instruction)
            self._open = Instruction(0, 0, 0)
        elif cause == Cause.RETIRE:
            raise ProtocolError("a cycle is spent on retiring, but nothing is done")
        elif cause != Cause.FLUSH:
            instruction.stalls[cause] += 1
        elif instruction.stalls or not (self.instructions and self.instructions[-1].jumped):
            raise ProtocolError("a FLUSH cycle does not directly follow a jump")
        else:
            self.instructions[-1].stalls[cause] += 1
