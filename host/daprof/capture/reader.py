"""Opens a capture, whole or damaged."""

import json
import os
import weakref
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from daprof.capture import format
from daprof.capture.contents import Description, HostWrite, Outcome
from daprof.capture.packets import Packet, read_packets
from daprof.errors import DaprofError
from daprof.profile import Basis, Profile
from daprof.program.elf import Program
from daprof.settings import DEFAULT_CELL_BYTES

if TYPE_CHECKING:
    from daprof_hdl.config import Config

_CHUNK = 1 << 18
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class Capture:
    """One recording: its program, its settings and its packets. `outcome` is None if it was cut."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        """Takes a descriptor of its own, so `file` may be closed or renamed."""
        self.name = name
        self._profiles: dict[object, Profile] = {}
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self._start, self._end = format.START.size, os.fstat(self._descriptor).st_size
        self._check_version()
        try:
            self.description = Description.from_json(json.loads(self._leading(format.DESCRIPTION)))
            self.program = Program(self._leading(format.ELF), str(self.description.program))
            self._sources = self._trailing(format.SOURCES)
            outcome = _inflate(self._trailing(format.OUTCOME))
            self.outcome = Outcome(**json.loads(outcome)) if outcome else None
            self._host_writes = self._trailing(format.HOST_WRITES)
        except _UNREADABLE:
            raise DaprofError(
                f"{name} is cut short or damaged where it describes its program. "
                "Copy it again, or make a new capture."
            ) from None

    @classmethod
    def open(cls, path: str | Path) -> Self:
        try:
            with Path(path).open("rb") as file:
                return cls(file, str(path))
        except OSError as error:
            raise DaprofError(f"Cannot read {path}: {error.strerror}.") from None

    @property
    def config(self) -> "Config":
        return self.description.settings.config

    @cached_property
    def sources(self) -> dict[str, str]:
        """The text of each source file that the capture holds, by its path as compiled."""
        return json.loads(_inflate(self._sources) or "{}")

    @cached_property
    def host_writes(self) -> list[HostWrite] | None:
        """In order. None without `data`, or if the record is lost."""
        record = _inflate(self._host_writes)
        return [HostWrite(*write) for write in json.loads(record)] if record else None

    def packets(self) -> Iterator[Packet]:
        offsets = range(self._start, self._end, _CHUNK)
        return read_packets(self._read(at, min(_CHUNK, self._end - at)) for at in offsets)

    def profile(
        self,
        basis: Basis | None = None,
        *,
        detail: bool = False,
        aim: str | None = None,
        by_height: bool = False,
        cell_bytes: int = DEFAULT_CELL_BYTES,
        by_context: bool = False,
    ) -> Profile:
        """Each list comes from `basis`, or else from the best instrument that can give it.

        `detail` adds source lines, blocks and edges. Hot traces are chosen to cover the event
        `aim`. With `by_height`, sampled call paths come from pc and sp alone. Growth counts
        cells of `cell_bytes`, and with `by_context` has a row for each call path. Equal calls share
        one result.
        """
        from daprof.analysis.combine import Request, build_profile

        request = Request(basis, detail, aim, by_height, cell_bytes, by_context)
        if request not in self._profiles:
            self._profiles[request] = build_profile(self, request)
        return self._profiles[request]

    def _read(self, offset: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, offset)

    def _check_version(self) -> None:
        start = self._read(0, format.START.size)
        if start.startswith(b"\x7fELF"):
            raise DaprofError(f"{self.name} is a program. Profile it with: daprof run PROGRAM")
        if len(start) < format.START.size or not start.startswith(format.MAGIC):
            raise DaprofError(
                f"{self.name} is not a daprof capture, or was copied as text. "
                "Make one with: daprof run PROGRAM -o CAPTURE"
            )
        _, version = format.START.unpack(start)
        if version != format.VERSION:
            raise DaprofError(
                f"{self.name} has format {version}, and this daprof reads {format.VERSION}. "
                "Upgrade daprof."
            )

    def _size_of(self, name: bytes, label_at: int) -> int | None:
        room = self._end - self._start - format.LABEL.size
        if room < 0:
            return None
        found, size = format.LABEL.unpack(self._read(label_at, format.LABEL.size))
        return size if found == name and size <= room else None

    def _leading(self, name: bytes) -> bytes:
        size = self._size_of(name, self._start) or 0
        self._start += format.LABEL.size + size
        if not (data := _inflate(self._read(self._start - size, size))):
            raise ValueError(name)
        return data

    def _trailing(self, name: bytes) -> bytes:
        """The record's bytes, still compressed; none if it is not there."""
        size = self._size_of(name, self._end - format.LABEL.size)
        if size is None:
            return b""
        self._end -= format.LABEL.size + size
        return self._read(self._end, size)


def _inflate(body: bytes) -> bytes:
    """No bytes unless the record is whole, passes zlib's checksum and is within the limit."""
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(body, format.LARGEST_RECORD)
    except zlib.error:
        return b""
    return data if inflater.eof else b""
