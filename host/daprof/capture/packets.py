"""Finds the intact packets in the link's bytes."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from daprof_hdl.packets import ESCAPE, FLAG, TOGGLE, Header, PacketKind

_HEADER_BYTES = 2
_CRC_BYTES = 4
_CRC_RESIDUE = 0x2144DF1C  # the CRC-32 of any bytes followed by their own
_LONGEST = 1 << 16  # far above any packet: junk with no FLAG in it is not kept
_SEQUENCE = Header.as_shape()["sequence"]
_NUMBERS = 1 << _SEQUENCE.width
_KINDS = {kind.value: kind for kind in PacketKind}


class Packet(NamedTuple):
    kind: PacketKind
    payload: bytes
    link_bytes: int
    missing: int  # packets of any kind that were lost or damaged just before this one


def _frames(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *frames, rest = (rest[-_LONGEST:] + chunk).split(bytes([FLAG]))
        yield from frames


def unframe(frame: bytes) -> tuple[int, int, bytes] | None:
    """The sequence number, kind and payload of what stood between two FLAGs, if it is intact."""
    for byte in (FLAG, ESCAPE):
        frame = frame.replace(bytes([ESCAPE, byte ^ TOGGLE]), bytes([byte]))
    if len(frame) <= _HEADER_BYTES + _CRC_BYTES or zlib.crc32(frame) != _CRC_RESIDUE:
        return None
    header = int.from_bytes(frame[:_HEADER_BYTES], "little")
    sequence, kind = divmod(header, 1 << _SEQUENCE.offset)
    return sequence, kind, frame[_HEADER_BYTES:-_CRC_BYTES]


def read_packets(chunks: Iterable[bytes]) -> Iterator[Packet]:
    """Skips what fails its checksum; the next packet's number tells how many that was."""
    expected = 0
    for frame in _frames(chunks):
        if not (intact := unframe(frame)):
            continue
        sequence, kind, payload = intact
        if kind in _KINDS:
            missing = (sequence - expected) % _NUMBERS
            expected = sequence + 1
            yield Packet(_KINDS[kind], payload, len(frame) + 1, missing)
