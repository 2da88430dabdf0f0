"""The sampler's registers and packets.

The sampled events are cut into *blocks* of `unit`, and the blocks into *strata* of 2**`shift`,
each aligned to its size. One event of each stratum, drawn at random, is sampled and stands for all
of them. A stratum's size is fixed before it begins, so no way of adapting it can bias a profile.
"""

from typing import Any

from amaranth.lib import data, enum

from .config import Config
from .retire import Cause

UNIT_BITS = 12
BLOCK_BITS = 24
MAX_SHIFT = BLOCK_BITS - 2
NUMBER_BITS = 11
LOW_BITS = 11

# Each of these counts samples.
FULL_STACK_EVERY = 16
SNAPSHOT_EVERY = 64
GROW_EVERY = 4096


class Event(enum.Enum, shape=4):
    """What can be counted and sampled."""

    CYCLES = 0
    INSTRUCTIONS = 1
    FLUSH = 2
    FETCH = 3
    DATA = 4
    INTERLOCK = 5
    MULTICYCLE = 6
    IDLE = 7
    FETCH_MISSES = 8
    DATA_MISSES = 9
    TAKEN_BRANCHES = 10
    USER0 = 11
    USER1 = 12
    USER2 = 13
    USER3 = 14
    BACKEND_BOUND = 15  # the sum of BACKEND's counters


COUNTED: tuple[Event, ...] = tuple(event for event in Event if event is not Event.BACKEND_BOUND)
BACKEND = (Cause.DATA, Cause.INTERLOCK, Cause.MULTICYCLE, Cause.IDLE)
CAUSE_ORDER = (*BACKEND, Cause.FETCH, Cause.FLUSH, Cause.RETIRE)
"""A step keeps only the number of cycles of each cause. They are taken to be in this order,
counting back from its last cycle."""


class Sampling(data.Struct):
    event: Event
    unit: UNIT_BITS  # less 1
    shift: 5  # the first and least, up to MAX_SHIFT
    grow: 1  # the least shift rises by one every GROW_EVERY samples


SAMPLE_REGISTERS: dict[str, Any] = {"sampling": Sampling}


class Branch(data.Struct):
    """A taken branch. The code from its target runs straight to the next branch, or to the
    sample's pc, which gives the rest of the target's bits."""

    far: 1  # if not, `source_high` is left out and is the same as the target's
    target: 15  # bits 1 to 15
    source_low: 16
    source_high: 16


def sample_layout(config: Config) -> data.StructLayout:
    """The end of a SAMPLE packet's payload.

    Before it come the 32-bit return addresses of frames `frames` - 1 down to `kept`, and then a
    `Branch` for each of the latest taken branches, newest first, back to the last interrupt, gap
    or opening of the window at most. All describe the moment before the sampled step.
    """
    return data.StructLayout(
        {
            "pc": 32,  # for the entry into a handler, the handler's first instruction
            "sp": config.stack_bits,
            "block": BLOCK_BITS,  # wraps
            "offset": UNIT_BITS,  # of the event in its block
            "unit": UNIT_BITS,  # less 1
            "shift": 5,
            "event": Event,
            "number": NUMBER_BITS,  # of samples sent before this one; wraps
            "cause": Cause,  # of the cycle, if the event is CYCLES or BACKEND_BOUND
            "foreign": 1,
            # The step's own, from which samples of cycles also tell where these events happen.
            "cycles": config.stall_bits,
            "fetch_misses": 3,
            "data_misses": 3,
            "taken_branches": 1,
            "context": range(config.contexts),
            "frames": range(config.call_depth + 1),
            "deeper": 1,  # there are more frames than the hardware stores
            "kept": range(config.call_depth + 1),  # outer frames shared with the previous sample
        }
    )


class Count(data.Struct):
    """The total since the recording began is `high` << LOW_BITS | `low`."""

    low: LOW_BITS
    _reserved: 16 - LOW_BITS
    high: 48


class Status(data.Struct):
    number: NUMBER_BITS  # of samples sent; wraps
    final: 1  # the recording ends here
    event: Event


class Snapshot(data.Struct):
    """The payload of a COUNTERS packet: all counters as they stood between two steps."""

    counts: data.ArrayLayout(Count, len(COUNTED))
    status: Status
