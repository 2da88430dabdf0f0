"""The host's side of the command protocol."""

import secrets
import struct
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from daprof.board.port import LinkError, Port
from daprof_hdl.board.protocol import (
    COMMAND_WORDS,
    CRC_WORDS,
    Operation,
    Status,
    Unit,
)
from daprof_hdl.board.uart import FRAME_BITS

ALL_LANES = 0b1111
_ROOM = COMMAND_WORDS - CRC_WORDS - 1  # for operations, after the command's number
_MOST_ACCESSES = (1 << Operation.as_shape()["count"].width) - 1
_STATUS_MASK = (1 << Status.as_shape().size) - 1
_FIRST_RETRY = 0.04  # of the timeout, beside the time on the wire
_LONGEST_PACKET = 8192  # bytes that a reply may have to wait for


class Read(NamedTuple):
    unit: Unit
    number: int
    size: int = 1  # words, or the console's bytes


class Commands:
    """Writes wait for the next `read`, or until they fill a command.

    A command is repeated until it is answered, or for `timeout` seconds.
    """

    def __init__(self, port: Port, timeout: float) -> None:
        self.port = port
        self.status: Any = Status.from_bits(0)  # of the latest reply
        self.retries = 0
        self.timeout = timeout
        self._number = secrets.randbits(32)  # not that of an earlier host's last command
        self._words: list[int] = []
        self._answered = False

    def write(self, unit: Unit, number: int, *values: int, lanes: int = ALL_LANES) -> None:
        done = 0
        while done < len(values):
            self._make_room(2)
            part = values[done : done + _ROOM - len(self._words) - 1]
            self._add(unit, number + done * (unit != Unit.DEBUG), len(part), lanes, part)
            done += len(part)

    def fill(self, unit: Unit, number: int, value: int, count: int) -> None:
        for done in range(0, count, _MOST_ACCESSES):
            self._make_room(2)
            size = min(_MOST_ACCESSES, count - done)
            self._add(unit, number + done * (unit != Unit.DEBUG), size, ALL_LANES, [value], True)

    def read(self, *reads: Read) -> bytes:
        """Carries out all that waits, and then these, whose bytes must fit in one reply."""
        self._make_room(len(reads))
        for unit, number, size in reads:
            self._add(unit, number, size, 0, [])
        self._number = (self._number + 1) & 0xFFFF_FFFF
        command = struct.pack(f"<{1 + len(self._words)}I", self._number, *self._words)
        self._words = []
        reply, owned = self._exchange(command), self.status.owned
        self.status = Status.from_bits(int.from_bytes(reply[-4:], "little") & _STATUS_MASK)
        if owned and not self.status.owned:
            raise LinkError("The board was reset. Check its power, and record again.")
        return reply[4:-4]

    def read_words(self, *reads: Read) -> list[int]:
        return [word for (word,) in struct.iter_unpack("<I", self.read(*reads))]

    def _make_room(self, words: int) -> None:
        if len(self._words) + words > _ROOM:
            self.read()

    def _add(
        self,
        unit: Unit,
        number: int,
        count: int,
        lanes: int,
        words: Sequence[int],
        fill: bool = False,
    ) -> None:
        fields = {"number": number, "count": count, "lanes": lanes, "unit": unit, "fill": fill}
        self._words += [Operation.const(fields).as_bits(), *words]

    def _exchange(self, command: bytes) -> bytes:
        port, heard = self.port, self.port.heard
        on_wire = (len(command) + _LONGEST_PACKET) * FRAME_BITS / port.baud
        patience = _FIRST_RETRY * self.timeout + on_wire
        deadline = time.monotonic() + self.timeout + on_wire
        while True:
            port.send(command)
            retry = min(time.monotonic() + patience, deadline)
            while (left := retry - time.monotonic()) > 0:
                for reply in port.replies(left):
                    if reply[:4] == command[:4]:
                        self._answered = True
                        return reply
            if retry == deadline:
                raise LinkError(self._silence(port.heard > heard))
            patience *= 1.5
            self.retries += 1

    def _silence(self, noise: bool) -> str:
        port = self.port
        if self._answered:
            return (
                f"The board on {port.name} has not answered for {self.timeout:g} s. "
                "Check its cable and power."
            )
        start = "Only noise comes" if noise else "No answer comes"
        return (
            f"{start} from {port.name} at {port.baud} baud.\nCheck --port, that "
            "`daprof build --program` has loaded the board, and that --baud is the same as then."
        )
