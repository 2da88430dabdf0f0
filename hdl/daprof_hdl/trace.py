"""The payload of a TRACE packet, and the predictions that the tracer and its decoder share.

Both make the same guess about each step, so only wrong guesses are sent. docs/trace.md has the
grammar. The functions here work alike on ints and on Amaranth's values.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth.lib import data

from .config import Config
from .retire import Kind

TRACE_REGISTERS: dict[str, Any] = {}

PACKET_STEPS = 1 << 16
COUNT_BITS = 48
CHECKSUM_BITS = 32  # the ones' complement sum of a packet's instruction words
ESCAPE_RUN = 31  # this run announces a note; longer runs are sent plus one
HEAVY = 4  # the weight of a message, unless it is a bare run, which weighs 1


@dataclass(frozen=True)
class Periods:
    """When a packet ends, and how often one is a sync. The decoder need not know them."""

    packet_steps: int = PACKET_STEPS
    packet_weight: int = 768
    sync_steps: int = 1 << 19


class Code(NamedTuple):
    """How a number is sent: `order` low bits and then, if `open`, the rest in a gamma code."""

    order: int
    open: bool


HALF = Code(16, False)
FULL = Code(32, False)
WIDE = Code(16, True)  # notes and addresses
CORRECTION = Code(0, True)
OPERATION = Code(2, True)
TARGET = Code(10, True)  # XOR the pc
CAUSES = Code(6, False)  # a bit for each of STALLS that is not 0
STALL = Code(2, True)

# Runs and distances each have an open code whose order is a level >> LEVEL_SHIFT. A number
# moves its level by the bits beyond that order, less one. Each packet starts at FIRST_LEVEL.
LEVEL_SHIFT = 2
FIRST_LEVEL = 8
TOP_LEVEL = 31

# A correction is a sum of these, or 0 if only the direction was wrong.
NEW_TARGET = 1
NEW_OPERATION = 2

# An operation says how a step differs from the usual: a direct call pushes a frame, and a
# computed transfer returns from one.
OTHER_CALL = 1  # pushes a frame, or for a direct call, does not
STRAYS = 2  # is computed but does not return to the top frame
POPS_SHIFT = 2  # above the flags: the frames that end, besides one that is returned from
KEPT_OPERATION_BITS = 4

COMPUTED = (Kind.COMPUTED_JUMP, Kind.COMPUTED_CALL, Kind.RETURN, Kind.POP, Kind.RESUME)

# A direction is a saturating counter from 0 to 3, stored XOR FIRST_COUNTER so that 0 is cleared.
FIRST_COUNTER = 1

# A step has the stalls in its slot if the tag there is its own. If not, it has none but
# TAKEN_FLUSH after a transfer. A miss makes a STEADY slot WEAK, and takes over any other.
EMPTY, WEAK, STEADY = range(3)
TAKEN_FLUSH = 2
TAG_BITS = 8
KEPT_STALL_BITS = (3, 6, 6, 2, 6, 0)  # for each of STALLS

DIRECTION_BITS = 12
OPERATION_BITS = 10
TARGET_BITS = 10
STALL_BITS = 10


class Start(data.Struct):
    """Begins each packet. In a sync, the counts of instructions and cycles so far follow."""

    number: 12  # counts the TRACE packets of a recording
    sync: 1  # all predictions start anew, and no call stack is known
    overflow: 1  # steps were dropped just before this sync
    end: 1  # this sync ends the recording, and holds no steps
    timing: 1


def note_layout(config: Config) -> data.StructLayout:
    """What cannot be predicted about a step. Its pc follows, or if not `retired`, its target."""
    return data.StructLayout(
        {
            "close": 1,  # there is no such step: the checksum follows, and the packet ends
            "retired": 1,
            "literal": 1,  # its operation follows, and another note gives the next pc
            "short": 1,
            "foreign": 1,  # so are the steps up to the next note
            "fresh": 1,
            "resumed": 1,  # steps went unrecorded before it
            "lost": 1,  # steps found the queue full before it
            "stack": 1,  # the stored return addresses follow the pc, outermost first
            "context": range(config.contexts),
            "depth": config.depth_bits,
        }
    )


def direction_slot(pc: Any, history: Any) -> Any:
    return (pc >> 1 ^ history) & ((1 << DIRECTION_BITS) - 1)


def operation_slot(pc: Any) -> Any:
    return (pc >> 2 ^ (pc & 2) << (OPERATION_BITS - 2)) & ((1 << OPERATION_BITS) - 1)


def target_slot(pc: Any, path: Any) -> Any:
    return (pc >> 1 ^ path) & ((1 << TARGET_BITS) - 1)


def stall_slot(pc: Any, taken: Any) -> Any:
    return (pc >> 2 ^ (pc & 2 ^ taken) << (STALL_BITS - 2)) & ((1 << STALL_BITS) - 1)


def stall_tag(pc: Any, taken: Any) -> Any:
    return (pc >> (STALL_BITS + 2) << 2 | pc & 2 | taken) & ((1 << TAG_BITS) - 1)


def next_history(history: Any, taken: Any) -> Any:
    """After a conditional transfer."""
    return (history << 1 | taken) & ((1 << DIRECTION_BITS) - 1)


def next_path(path: Any, target: Any) -> Any:
    """After a transfer that strays."""
    return (path << 2 ^ target >> 1 ^ target >> 6) & ((1 << TARGET_BITS) - 1)
