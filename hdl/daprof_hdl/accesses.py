"""The payload of a DATA packet: a `Start`, and then tokens, which stand for records.

A record is a retired instruction that made accesses, or a filler, which has an empty span, slot 0
and address 0. Both sides guess each record from earlier ones in its packet:

- its *route*, which is its slot and its distance in instructions from the record before, is the
  one that last followed that record's slot;
- its span is the last in its slot;
- its address is the last in its slot, with the slot's stride added to the low half.

A token is a `Lead` and the bytes that this announces. It stands for some right guesses and one more
record. docs/growth.md has the rest. The functions here work alike on ints and on Amaranth's values.
"""

from typing import Any

from amaranth.lib import data

SLOT_BITS = 8
STRIDE_BITS = 16
PACKET_TOKENS = 1000
MOST_HITS = 255
LONGEST_DISTANCE = 255  # a filler follows as many instructions with no access

MANY_HITS = 7  # in `Lead.hits`: the count is in the next byte

# In `Lead.address`. From 1 to 4, as many low bytes replace those of the slot's last address.
GUESSED = 0
SAME = 5
NEW = 6  # the slot's first use in this packet: all four bytes follow, and its stride is 0

IRREGULAR = 3  # in `Span.size`: no span describes the accesses


class Span(data.Struct):
    """An instruction's accesses: of one size, at consecutive rising addresses.

    With both `reads` and `writes` there is one of each, to one address, and the read is first.
    """

    reads: 1
    writes: 1
    size: 2  # log2 of the bytes of each
    more: 4  # how many follow the first


class Route(data.Struct):
    slot: SLOT_BITS
    distance: 8


class Lead(data.Struct):
    """Followed by the count of hits, the `Route`, the `Span` and the address, each if needed."""

    hits: 3
    route: 1
    span: 1
    address: 3


class Start(data.Struct):
    """Counts retired instructions before the packet's first."""

    recorded: 48
    unrecorded: 47  # outside the window; a packet ends when the window closes
    end: 1  # the recording ends with this packet


def slot_of(pc: Any) -> Any:
    return (pc >> 2 ^ (pc & 2) << (SLOT_BITS - 2)) & ((1 << SLOT_BITS) - 1)


def guess_address(last: Any, stride: Any) -> Any:
    return last >> STRIDE_BITS << STRIDE_BITS | (last + stride) & ((1 << STRIDE_BITS) - 1)
