"""From DATA packets, and what the host wrote, to a program's accesses in order."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from daprof.capture.contents import HostWrite
from daprof.capture.packets import Packet
from daprof.decode.fields import field_reader
from daprof_hdl import accesses
from daprof_hdl.accesses import IRREGULAR, MANY_HITS, NEW, SAME, Lead, Span, Start
from daprof_hdl.packets import PacketKind, size_in_bytes

READ, WRITE, HOST_WRITE, UNSEEN = range(4)
ACCESS = np.dtype(
    [
        ("position", np.int64),  # of its instruction among those recorded, from 1
        ("size", np.int64),  # in bytes; if UNSEEN, in instructions, and 0 between two windows
        ("address", np.uint32),
        ("kind", np.uint8),
    ],
    align=True,
)
"""All that an instruction reads or writes. The host writes before the instruction at `position`."""

Accesses = NDArray[np.void]
FOREVER = 1 << 61

_CHUNK = 1 << 16
_MOST_IN_PACKET = 2 * accesses.PACKET_TOKENS * (accesses.MOST_HITS + 1)
_START_BYTES = size_in_bytes(Start.as_shape())
_SLOT = np.dtype(
    [(name, np.int64) for name in ("address", "stride", "steady", "span", "next", "distance")]
)
_ROUTE, _SPAN, _ADDRESS = (Lead.as_shape()[name].offset for name in ("route", "span", "address"))
_READS, _WRITES, _SIZE, _MORE = (field.offset for _, field in Span.as_shape())
_guess_address = njit(accesses.guess_address)


class AccessDecoder:
    """Decodes one recording. `gaps` and `missing` count the stretches given so far whose accesses
    are unknown, and their instructions; `ended` is whether the last packet came."""

    def __init__(self, host_writes: Sequence[HostWrite] = ()) -> None:
        self.gaps = self.missing = 0
        self.ended = False
        self._host_writes, self._placed = host_writes, 0
        self._slots = np.zeros(1 << accesses.SLOT_BITS, _SLOT)

    def accesses(self, packets: Iterable[Packet]) -> Iterator[Accesses]:
        """Chunks of ACCESS records, each good until the next is taken. The very last record is
        UNSEEN, at position FOREVER."""
        buffer = np.empty(_CHUNK + _MOST_IN_PACKET + 2, ACCESS)
        read_start = field_reader(Start.as_shape())
        used = position = unrecorded = 0
        for packet in packets:
            if packet.kind is not PacketKind.DATA or len(packet.payload) <= _START_BYTES:
                continue
            start = read_start(packet.payload[:_START_BYTES])
            first, tokens = start["recorded"], np.frombuffer(packet.payload, np.uint8)
            opens = used + (first != position or start["unrecorded"] != unrecorded)
            count, end, irregular = _decode(tokens, first, self._slots, buffer[opens:-1])
            if count < 0 or first < position:
                continue
            if opens > used:
                buffer[used] = position + 1, first - position, 0, UNSEEN
            self.gaps += (first > position) + irregular
            self.missing += first - position + irregular
            used, position, unrecorded = opens + count, end, start["unrecorded"]
            self.ended = bool(start["end"])
            if len(written := self._written(first, end, unrecorded)):
                places = np.searchsorted(buffer["position"][opens:used], written["position"])
                yield np.insert(buffer[:used], opens + places, written)
                used = 0
            elif used >= _CHUNK:
                yield buffer[:used]
                used = 0
        if not self.ended:
            self.gaps += 1
            buffer[used] = position + 1, FOREVER, 0, UNSEEN
            used += 1
        buffer[used] = FOREVER, 0, 0, UNSEEN
        yield buffer[: used + 1]

    def _written(self, first: int, end: int, unrecorded: int) -> Accesses:
        """The host's writes before the instructions of one packet."""
        writes, placed = self._host_writes, self._placed
        self._placed = bisect_left(writes, end + unrecorded, placed, key=lambda write: write[0])
        rows = [
            (max(after - unrecorded, first) + 1, size, address, HOST_WRITE)
            for after, address, size in writes[placed : self._placed]
        ]
        return np.array(rows, ACCESS)


@njit(cache=True, nogil=True)
def _decode(
    payload: NDArray[np.uint8], position: int, slots: Accesses, out: Accesses
) -> tuple[int, int, int]:
    """Returns the count of accesses, or -1 if the tokens are malformed; the position of the last
    instruction; and how many were irregular."""
    at, count, irregular, slot = _START_BYTES, 0, 0, slots[0]
    while at < len(payload):
        lead = np.int64(payload[at])
        hits, code = lead & MANY_HITS, lead >> _ADDRESS
        routed, spanned = lead >> _ROUTE & 1, lead >> _SPAN & 1
        length = 4 if code == NEW else 0 if code >= SAME else code
        after = at + 1 + (hits == MANY_HITS)
        if after + 2 * routed + spanned + length > len(payload):
            return -1, position, 0
        if hits == MANY_HITS:
            hits = np.int64(payload[at + 1])
        if count + 2 * (hits + 1) > len(out):
            return -1, position, 0
        at = after
        for left in range(hits, -1, -1):
            if not left and routed:
                slot["next"], slot["distance"] = payload[at], payload[at + 1]
                at += 2
            position += slot["distance"]
            slot = slots[slot["next"]]
            if not left and spanned:
                slot["span"] = payload[at]
                at += 1
            if left or not code:
                slot["address"] = _guess_address(slot["address"], slot["stride"])
                slot["steady"] = True
            else:
                _correct(slot, payload[at : at + length], code == NEW)
                at += length
            irregular += slot["span"] >> _SIZE & 3 == IRREGULAR
            count = _emit(slot, position, out, count)
    return count, position, irregular


@njit(forceinline=True)
def _correct(slot: np.void, low_bytes: NDArray[np.uint8], new: bool) -> None:
    address = slot["address"] >> 8 * len(low_bytes) << 8 * len(low_bytes)
    for index, byte in enumerate(low_bytes):
        address |= np.int64(byte) << 8 * index
    if new or not slot["steady"]:
        slot["stride"] = 0 if new else address - slot["address"]
    slot["address"], slot["steady"] = address, False


@njit(forceinline=True)
def _emit(slot: np.void, position: int, out: Accesses, count: int) -> int:
    span = slot["span"]
    size = span >> _SIZE & 3
    for kind, bit in ((READ, _READS), (WRITE, _WRITES)):
        if span >> bit & 1:
            access = out[count]
            access["position"], access["kind"] = position, kind
            access["address"] = slot["address"] >> size << size  # as a bus aligns it
            access["size"] = (span >> _MORE) + 1 << size
            if size == IRREGULAR:
                access["size"], access["kind"] = 1, UNSEEN
            count += 1
    return count
