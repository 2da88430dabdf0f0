"""The byte stream that leaves the profiler.

A packet is a `Header`, a payload, and the CRC-32 of both, each little-endian. On the link, FLAG
ends it; a FLAG or ESCAPE inside it is sent as ESCAPE and then the byte XOR TOGGLE.
"""

from amaranth.lib import data, enum

from .config import Config

FLAG = 0x7E
ESCAPE = 0x7D
TOGGLE = 0x20


class PacketKind(enum.Enum, shape=4):
    SUMMARY = 1  # the last packet of a recording
    LOOP = 2
    TRACE = 3
    SAMPLE = 4
    COUNTERS = 5
    DATA = 6


class Header(data.Struct):
    kind: PacketKind
    sequence: 12  # counts all packets of a recording, from 0


class Octet(data.Struct):
    """A byte of a payload, on its way from an instrument to the packer."""

    byte: 8
    last: 1
    kind: PacketKind


def size_in_bytes(layout: data.Layout) -> int:
    return -(-layout.size // 8)


def key_layout(config: Config) -> data.StructLayout:
    """Names a loop in the table."""
    return data.StructLayout(
        {
            "index": config.code_bits - 1,  # its header's slot in the map, or else address / 2
            "discovered": 1,
        }
    )


def word_layout(config: Config) -> data.StructLayout:
    """The table's rows, and LOOP packets, are made of these."""
    return data.StructLayout({"count": config.counter_bits, "flag": 1})


def row_words(config: Config) -> tuple[str, ...]:
    """A loop's totals since it took its row. A LOOP packet holds a word for the key, and these.

    | Word | Count | Flag |
    | --- | --- | --- |
    | key | `key_layout`, in the low bits | the row was evicted before the end |
    | executions | | one was cut short, or ran deeper than the call stack |
    | iterations | | so did one that no other of this loop was around |
    | self_cycles | | |
    | inherited | the weight of the row that it evicted | it evicted one |
    | weight | `inherited` + its cycles | 1 |
    """
    own = ("self_cycles",) * config.self_cycles
    return ("executions", "iterations", *own, "inherited", "weight")


def summary_layout(config: Config) -> data.StructLayout:
    """The payload of a SUMMARY packet."""
    return data.StructLayout(
        {
            "cycles": config.counter_bits,
            "instructions": config.counter_bits,
            # These two stop at their highest value.
            "lost_steps": config.counter_bits // 4,  # found the queue full
            "lost_rows": config.counter_bits // 4,  # evicted while the link had no room
            "saturated": 1,  # `cycles` ran out of bits, and recording stopped there
            "recycled": 1,  # there were more tasks than contexts
            # The span of the words that were stored into code; empty if the first is higher.
            "written_first": 30 * config.guarded,
            "written_last": 30 * config.guarded,
        }
    )
