"""Sets up the sampler, and reads its packets."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from amaranth.lib import data
from numpy.typing import NDArray

from daprof.capture.packets import Packet
from daprof.errors import DaprofError
from daprof_hdl.config import Config
from daprof_hdl.packets import PacketKind, size_in_bytes
from daprof_hdl.retire import Cause
from daprof_hdl.samples import (
    BACKEND,
    BLOCK_BITS,
    COUNTED,
    LOW_BITS,
    MAX_SHIFT,
    NUMBER_BITS,
    UNIT_BITS,
    Event,
    Sampling,
    Snapshot,
    sample_layout,
)

EVENTS = {
    "cycles": Event.CYCLES,
    "instructions": Event.INSTRUCTIONS,
    "retiring": Event.INSTRUCTIONS,
    "bad_speculation": Event.FLUSH,
    "frontend_bound": Event.FETCH,
    "backend_bound": Event.BACKEND_BOUND,
    "data_stalls": Event.DATA,
    "interlock_stalls": Event.INTERLOCK,
    "multicycle_stalls": Event.MULTICYCLE,
    "idle": Event.IDLE,
    "icache_misses": Event.FETCH_MISSES,
    "dcache_misses": Event.DATA_MISSES,
    "taken_branches": Event.TAKEN_BRANCHES,
    **{event.name.lower(): event for event in Event if event.name.startswith("USER")},
}
"""The names for `--event`, which are also those of the counters in a report."""

NAMES = {event: name for name, event in reversed(EVENTS.items())}
CAUSE_EVENTS = {c: Event.INSTRUCTIONS if c is Cause.RETIRE else Event[c.name] for c in Cause}
"""The counter of each cause's cycles."""

LONGEST_PERIOD = 1 << UNIT_BITS + MAX_SHIFT
MISSING = -1
"""In a stack, a frame that a lost packet held, or the frames past the hardware's depth."""

_STEP_EVENTS = (Event.CYCLES, Event.FETCH_MISSES, Event.DATA_MISSES, Event.TAKEN_BRANCHES)
_SNAPSHOT = data.Layout.cast(Snapshot)


def event_named(name: str) -> Event:
    key = name.strip().lower().replace("-", "_")
    if key not in EVENTS:
        raise DaprofError(f"There is no event {name!r}.\nChoose one of {', '.join(EVENTS)}.")
    return EVENTS[key]


def sampler_settings(event: str = "cycles", period: int | None = None) -> dict[str, int]:
    """The registers for one sample in each `period` events, which keeps 12 significant bits.

    With no `period`, it starts short and grows with the run. A slow link lengthens either.
    """
    chosen, grow = event_named(event), period is None
    if period is None:
        period = 256 if chosen in (Event.CYCLES, Event.INSTRUCTIONS) else 16
    if not 1 <= period <= LONGEST_PERIOD:
        raise DaprofError(f"Cannot sample every {period} events. Give 1 to {LONGEST_PERIOD:,}.")
    shift = max(0, (period - 1).bit_length() - UNIT_BITS)
    unit = round(period / (1 << shift))
    fields = {"event": chosen, "unit": unit - 1, "shift": shift, "grow": grow}
    return {"sampling": Sampling.const(fields).as_bits()}


@dataclass(frozen=True, kw_only=True)
class Samples:
    """Each array has a row for each sample, in the order of the run. Bit 0 of a pc is the tap's."""

    event: Event
    position: NDArray[np.int64]  # how many events of the recording came before the sampled one
    weight: NDArray[np.int64]  # the events that it stands for
    period: NDArray[np.int64]  # the same, less those of samples dropped just before it
    pc: NDArray[np.int64]
    sp: NDArray[np.int64]
    foreign: NDArray[np.bool_]
    cause: NDArray[np.int64]  # the value of a Cause, if the event is made of cycles
    step_counts: dict[Event, NDArray[np.int64]]  # of cycles and a few events, in the sampled step
    context: NDArray[np.int64]
    stack: NDArray[np.int64]  # an index into `stacks`
    stacks: list[tuple[int, ...]]  # return addresses, outermost first
    # The taken branches before each sample, newest first: the first `branches` columns hold.
    branches: NDArray[np.int64]
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]

    counters: dict[Event, int] | None  # from the latest snapshot
    final: bool  # that snapshot is from the end of the recording
    lost: int  # samples that were sent but did not arrive intact
    dropped: int  # about how many found the link full; later ones carry their weight
    link_bytes: int

    def __len__(self) -> int:
        return len(self.pc)

    @cached_property
    def estimates(self) -> dict[Event, NDArray[np.float64]]:
        """For each event that these samples can place, how many of it each stands for."""
        weight = self.weight.astype(np.float64)
        estimates = {self.event: weight}
        if self.event in (Event.CYCLES, Event.BACKEND_BOUND):
            for cause in Cause if self.event is Event.CYCLES else BACKEND:
                estimates[CAUSE_EVENTS[cause]] = weight * (self.cause == cause.value)
        if self.event is Event.CYCLES:
            backend = np.isin(self.cause, [cause.value for cause in BACKEND])
            estimates[Event.BACKEND_BOUND] = weight * backend
            for event, count in self.step_counts.items():
                estimates[event] = weight * count / self.step_counts[Event.CYCLES]
        return estimates


def read_samples(packets: Iterable[Packet], config: Config) -> Samples:
    """Packets of other instruments are passed over.

    The weights sum to the final count of the event, less those of lost samples.
    """
    layout = sample_layout(config)
    size = size_in_bytes(layout)
    payloads, snapshot, link_bytes = [], None, 0
    for packet in packets:
        if packet.kind is PacketKind.SAMPLE:
            payloads.append(packet.payload)
            link_bytes += packet.link_bytes
        elif packet.kind is PacketKind.COUNTERS:
            _expect(len(packet.payload) == size_in_bytes(_SNAPSHOT))
            snapshot = _SNAPSHOT.from_bits(int.from_bytes(packet.payload, "little"))
    lengths = np.array([len(payload) for payload in payloads], np.int64)
    _expect(bool(np.all(lengths >= size)))
    field = _columns(layout, b"".join(payload[-size:] for payload in payloads))
    stack_bytes = 4 * (field["frames"] - field["kept"])
    _expect(bool(np.all((stack_bytes >= 0) & (stack_bytes <= lengths - size))))
    skipped = (np.diff(field["number"], prepend=-1) - 1) % (1 << NUMBER_BITS)

    counters, lost, total = None, int(skipped.sum()), None
    event = Event(int(field["event"][0])) if payloads else Event.CYCLES
    if snapshot is not None:
        counts = zip(COUNTED, (snapshot.counts[n] for n in range(len(COUNTED))), strict=True)
        counters = {event: count.high << LOW_BITS | count.low for event, count in counts}
        counters[Event.BACKEND_BOUND] = sum(counters[CAUSE_EVENTS[cause]] for cause in BACKEND)
        event = snapshot.status.event
        if snapshot.status.final:
            after = (snapshot.status.number - len(payloads) - lost) % (1 << NUMBER_BITS)
            lost, total = lost + after, None if after else counters[event]

    position, period, weight = _weigh(field, skipped > 0, total)
    ends = np.cumsum(lengths)
    branches, sources, targets = _read_branches(
        b"".join(payloads), ends - lengths + stack_bytes, ends - size, field["pc"], config
    )
    stack, stacks = _read_stacks(payloads, field, skipped > 0)
    return Samples(
        event=event,
        position=position,
        weight=weight,
        period=period,
        pc=field["pc"],
        sp=field["sp"],
        foreign=field["foreign"] > 0,
        cause=_causes(event, field["cause"]),
        step_counts={event: field[event.name.lower()] for event in _STEP_EVENTS},
        context=field["context"],
        stack=stack,
        stacks=stacks,
        branches=branches,
        sources=sources,
        targets=targets,
        counters=counters,
        final=snapshot is not None and bool(snapshot.status.final),
        lost=lost,
        link_bytes=link_bytes,
        dropped=int(np.sum(np.maximum(0, weight // period - 1))),
    )


def _expect(sound: bool) -> None:
    if not sound:
        raise DaprofError(
            "The samples are not in the form that the profiler's configuration calls for. "
            "Build the gateware with this version of daprof, and record again."
        )


def _columns(layout: data.StructLayout, records: bytes) -> dict[str, NDArray[np.int64]]:
    table = np.frombuffer(records, np.uint8).reshape(-1, size_in_bytes(layout))
    columns = {}
    for name, field in layout:
        first, shift = divmod(field.offset, 8)
        octets = table[:, first : first + 5].astype(np.int64)
        value = (octets << 8 * np.arange(octets.shape[1])).sum(axis=1)
        columns[name] = value >> shift & (1 << field.width) - 1
    return columns


def _causes(event: Event, sent: NDArray[np.int64]) -> NDArray[np.int64]:
    for cause, its_event in CAUSE_EVENTS.items():
        if event is its_event:
            return np.full_like(sent, cause.value)
    return sent


def _weigh(
    field: dict[str, NDArray[np.int64]], after_loss: NDArray[np.bool_], total: int | None
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """A sample stands for its stratum and for those dropped before it, but not for lost ones. The
    last stands for the rest of the run."""
    unit, shift = field["unit"] + 1, field["shift"]
    block = np.cumsum(np.diff(field["block"], prepend=0) % (1 << BLOCK_BITS))
    period = unit << shift
    end = (block >> shift << shift) * unit + period
    weight = np.where(after_loss, period, np.maximum(period, np.diff(end, prepend=0)))
    if total is not None and len(end):
        weight[-1] += total - end[-1]
    return block * unit + field["offset"], period, weight


def _read_branches(
    raw: bytes,
    at: NDArray[np.int64],
    end: NDArray[np.int64],
    pc: NDArray[np.int64],
    config: Config,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Reads one `Branch` of every sample at a time."""
    octets = np.frombuffer(raw, np.uint8)

    def half(offset: int) -> NDArray[np.int64]:
        return octets[at + offset] | octets[at + offset + 1].astype(np.int64) << 8

    counts, following = np.zeros(len(pc), np.int64), pc
    sources, targets = np.zeros((2, len(pc), config.branch_buffer), np.int64)
    for column in range(config.branch_buffer):
        present, first = at < end, half(0)
        far = first & 1
        target = following - ((following & 0xFFFE) - (first & 0xFFFE) & 0xFFFF)
        following = np.where(far, half(4), target >> 16) << 16 | half(2)
        sources[:, column], targets[:, column] = following * present, target * present
        counts += present
        at = at + (4 + 2 * far) * present
    _expect(bool(np.all(at == end)))
    return counts, sources, targets


def _read_stacks(
    payloads: list[bytes], field: dict[str, NDArray[np.int64]], after_loss: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], list[tuple[int, ...]]]:
    numbers: dict[tuple[int, ...], int] = {}
    indices = []
    stack: tuple[int, ...] = ()
    columns = (field["frames"], field["kept"], field["deeper"], after_loss)
    rows = zip(payloads, *(column.tolist() for column in columns), strict=True)
    for payload, frames, kept, deeper, broken in rows:
        outer = (MISSING,) * kept if broken or kept > len(stack) else stack[:kept]
        stack = outer + struct.unpack_from(f"<{frames - kept}I", payload)[::-1]
        indices.append(numbers.setdefault(stack + (MISSING,) * deeper, len(numbers)))
    return np.array(indices, np.int64), list(numbers)
