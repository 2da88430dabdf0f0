"""Perfetto's `Trace` message: a track of nested slices for each task and handler."""

from collections.abc import Iterator
from typing import BinaryIO

from daprof.export.protobuf import message, number, text
from daprof.export.source import Source
from daprof.export.timeline import Span, timeline

# Fields of Trace, and then of TracePacket.
_PACKET = 1
_TIMESTAMP, _SEQUENCE, _TRACK_EVENT, _INTERNED_DATA, _FLAGS, _TRACK = 8, 10, 11, 12, 13, 60
_STATE_CLEARED, _NEEDS_STATE = 1, 2
# Fields of TrackEvent, and its types.
_CATEGORY_ID, _TYPE, _NAME_ID, _TRACK_ID = 3, 9, 10, 11
_SLICE_BEGIN, _SLICE_END = 1, 2
# Fields of InternedData. Each entry is an id and a name, as a TrackDescriptor is.
_CATEGORIES, _NAMES = 1, 2

_OUR_SEQUENCE = number(_SEQUENCE, 1)


def write(source: Source, file: BinaryIO) -> None:
    file.writelines(_packets(source))


def _packets(source: Source) -> Iterator[bytes]:
    clock_hz = source.capture.description.settings.clock_hz
    categories = _named(_CATEGORIES, 1, "function"), _named(_CATEGORIES, 2, "loop")
    cleared = number(_FLAGS, _STATE_CLEARED)
    yield message(_PACKET, _OUR_SEQUENCE, cleared, message(_INTERNED_DATA, *categories))

    tracks: dict[str, _Track] = {}
    names: dict[str, int] = {}
    track = _Track(0, names)
    for change in timeline(source):
        time = number(_TIMESTAMP, change.cycle * 10**9 // clock_hz)
        if change.ended:
            yield message(_PACKET, time, track.end) * change.ended
        if change.track is not None:
            if change.track not in tracks:
                tracks[change.track] = _Track(len(tracks) + 1, names)
                yield message(_PACKET, _OUR_SEQUENCE, _named(_TRACK, len(tracks), change.track))
            track = tracks[change.track]
        for span in change.begun:
            yield message(_PACKET, time, track.begin(span))


def _named(field: int, id: int, name: str) -> bytes:
    return message(field, number(1, id), text(2, name))


class _Track:
    """Gives packets but for their time. `names` holds the ids of the names sent so far."""

    def __init__(self, id: int, names: dict[str, int]) -> None:
        self._id, self._names = id, names
        self._begins: dict[Span, bytes] = {}
        self.end = self._event(_SLICE_END)

    def begin(self, span: Span) -> bytes:
        if span in self._begins:
            return self._begins[span]
        new = span.name not in self._names
        id = self._names.setdefault(span.name, len(self._names) + 1)
        category = number(_CATEGORY_ID, 1 + span.is_loop)
        self._begins[span] = self._event(_SLICE_BEGIN, category, number(_NAME_ID, id))
        return self._begins[span] + message(_INTERNED_DATA, _named(_NAMES, id, span.name)) * new

    def _event(self, kind: int, *fields: bytes) -> bytes:
        event = message(_TRACK_EVENT, number(_TYPE, kind), number(_TRACK_ID, self._id), *fields)
        return _OUR_SEQUENCE + number(_FLAGS, _NEEDS_STATE) + event
