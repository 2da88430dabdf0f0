"""The serial port: frames go out, and what comes in is parted into replies and packets."""

import errno
import os
import queue
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress

import serial

from daprof.capture.packets import unframe
from daprof.errors import DaprofError
from daprof_hdl.board.protocol import REPLY
from daprof_hdl.packets import ESCAPE, FLAG, TOGGLE

_FLAG = bytes([FLAG])
_LONGEST_FRAME = 1 << 16
_REMEDIES = {
    errno.ENOENT: "Check the cable; `python -m serial.tools.list_ports` lists the ports.",
    errno.EACCES: "Join the group that owns it, often dialout.",
    errno.EAGAIN: "Another program has it open.",
}


class LinkError(DaprofError):
    """The board can no longer be reached, or no longer runs what it did."""


class Port:
    """`on_packets` gets every byte that is not part of a reply, unchanged, during `replies`.

    A thread does the reading: the system's buffer holds only a fraction of a second at 3 Mbaud.
    """

    def __init__(self, name: str, baud: int, timeout: float) -> None:
        self.name, self.baud = name, baud
        self.on_packets: Callable[[bytes], object] = len
        self.heard = 0  # bytes
        try:
            self._serial = serial.Serial(name, baud, exclusive=True, write_timeout=timeout)
        except (OSError, ValueError, OverflowError) as error:
            number = getattr(error, "errno", None)
            cause = os.strerror(number) if number else f"it is no serial port for {baud} baud"
            remedy = _REMEDIES.get(number or 0, "Check --port and --baud.")
            raise DaprofError(f"Cannot open {name}: {cause}.\n{remedy}") from None
        # Otherwise an FTDI chip holds each reply for 16 ms. Not every port has the setting.
        with suppress(ValueError, NotImplementedError):
            self._serial.set_low_latency_mode(True)
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()  # empty after the last
        self._rest, self._closing = b"", False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def close(self) -> None:
        self._closing = True
        self._serial.cancel_read()
        self._reader.join()
        self._serial.close()

    def send(self, body: bytes) -> None:
        body += zlib.crc32(body).to_bytes(4, "little")
        for byte in (ESCAPE, FLAG):
            body = body.replace(bytes([byte]), bytes([ESCAPE, byte ^ TOGGLE]))
        # If the port is gone the reader says so, after all that it has received.
        with suppress(OSError):
            self._serial.write(_FLAG + body + _FLAG)

    def replies(self, seconds: float) -> list[bytes]:
        """The payloads of the intact ones among the next bytes, if any come in that time."""
        try:
            chunk = self._chunks.get(timeout=seconds)
        except queue.Empty:
            return []
        if not chunk:
            self._chunks.put(chunk)
            raise LinkError(f"The port {self.name} has gone. Check the board's cable and power.")
        self.heard += len(chunk)
        *frames, self._rest = (self._rest[-_LONGEST_FRAME:] + chunk).split(_FLAG)
        replies, packets = [], []
        for frame in filter(None, frames):
            match unframe(frame):
                case (_, kind, payload) if kind == REPLY:
                    replies.append(payload)
                case _:
                    packets.append(frame + _FLAG)
        if packets:
            self.on_packets(b"".join(packets))
        return replies

    def _read(self) -> None:
        with suppress(OSError):
            while not self._closing:
                if chunk := self._serial.read(self._serial.in_waiting or 1):
                    self._chunks.put(chunk)
        self._chunks.put(b"")
