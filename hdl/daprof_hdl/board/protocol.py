"""Commands from the host, and their replies.

A command is little-endian words: its number, then operations, then the CRC-32 of all that. It is
framed as packets are. The board ignores a damaged one. It answers an intact one with a packet of
kind REPLY that holds the number, all that was read, and a `Status`. A command with the same number
as the last is not carried out again but gets the same reply, so a host may always retry.
"""

from amaranth.lib import data, enum

VERSION = 1
REPLY = 0  # no `PacketKind`, so that a reader of captures passes over it
COMMAND_WORDS = 256
REPLY_BYTES = 1024
CONSOLE_BYTES = 512
CRC_WORDS = 1
WAITS_PER_SECOND = 200


class Unit(enum.Enum, shape=2):
    DEBUG = 0  # a `DebugRegister`, again and again
    PROFILER = 1  # registers of rising numbers, which are write-only
    BOARD = 2  # `BoardRegister`s of rising numbers
    CONSOLE = 3  # the program's UART; a read gives one byte, not a word


class Operation(data.Struct):
    """Makes `count` accesses. The words to write follow it: one for each, or one to `fill` all."""

    number: 16
    count: 9
    lanes: 4  # none to read
    unit: Unit
    fill: 1


class BoardRegister(enum.IntEnum):
    RESET = 0  # a write resets all but the link; memories keep their contents
    WAIT = 1  # a write ends once one of these `Events` holds, or after 1 / WAITS_PER_SECOND
    OWNER = 2  # the host's to use; 0 after power-up or the reset button
    CYCLES_LOW = 3  # in which the core has run since RESET
    CYCLES_HIGH = 4
    LAST_STEP = 5  # after a write, the profiler sees the core's next step and no more until RESET
    IDENTITY = 8  # from here on, `BoardConfig.to_words`


class Events(data.Struct):
    halted: 1
    console: 1  # it holds a byte
    drained: 1  # no FINISH is under way, and no packet waits


class Status(data.Struct):
    console: 16  # bytes that wait
    events: Events
    owned: 1  # OWNER is not 0
    error: 1  # the debug unit refused an access of this command
