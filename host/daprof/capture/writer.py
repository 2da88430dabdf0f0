"""Writes a capture as the run goes."""

import json
import os
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from daprof.capture import format
from daprof.capture.contents import Description, HostWrite, Outcome
from daprof.errors import DaprofError


class CaptureWriter:
    """After each call, the file is a capture that opens."""

    def __init__(self, file: BinaryIO, description: Description, elf: bytes) -> None:
        self._file = file
        self.write(format.START.pack(format.MAGIC, format.VERSION))
        self.write(
            b"".join(_record(format.DESCRIPTION, json.dumps(description.to_json()).encode()))
        )
        self.write(b"".join(_record(format.ELF, elf)))

    def write(self, link_bytes: bytes) -> None:
        self._file.write(link_bytes)
        self._file.flush()

    def end(self, outcome: Outcome, host_writes: list[HostWrite] | None = None) -> None:
        if host_writes is not None:
            self.write(_trailing(format.HOST_WRITES, host_writes))
        self.write(_trailing(format.OUTCOME, asdict(outcome)))


def append_sources(path: Path, sources: dict[str, str]) -> None:
    """Adds them to a finished capture, which stays as it was if they do not fit."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(_trailing(format.SOURCES, sources))
    except BaseException:
        os.truncate(path, size)
        raise


def _trailing(name: bytes, value: object) -> bytes:
    label, body = _record(name, json.dumps(value).encode())
    return body + label


def _record(name: bytes, data: bytes) -> tuple[bytes, bytes]:
    if len(data) > format.LARGEST_RECORD:
        raise DaprofError(f"A capture's {name.decode().strip()} can take 1 GiB at most.")
    body = zlib.compress(data, 1)
    return format.LABEL.pack(name, len(body)), body
