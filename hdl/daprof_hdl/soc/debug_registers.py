"""The debug unit as a host sees it."""

from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out


class Reason(enum.IntEnum, shape=4):
    """Why the core is halted. The exceptions have the numbers of their vectors."""

    NONE = 0
    UNDEFINED = 1
    SYSTEM_CALL = 2
    PREFETCH_ABORT = 3
    DATA_ABORT = 4
    SEMIHOSTING = 5
    BREAKPOINT = 6
    STUCK = 7
    REQUEST = 8  # also after reset


class DebugRegister(enum.IntEnum, shape=5):
    """0 to 14 are the current mode's registers. Those up to MEMORY need a halted core."""

    PC = 15  # where the core goes on; bit 0 marks Thumb
    CPSR = 16
    MEMORY = 17  # the word at ADDRESS, which then advances
    ADDRESS = 18
    RUN = 19  # write 1 to resume, 0 to ask for a halt; reads the `Reason`
    CATCH = 20  # bit n: halt before the exception of vector n, for n from 1 to 4
    BREAKPOINT = 21  # an address, plus 1 to enable it
    FAULT_ADDRESS = 22


CATCH_ALL = 0b11110

# `valid` is 1 for a cycle. The next command may come once `done` has been 1.
DebugPort = wiring.Signature(
    {
        "valid": Out(1),
        "register": Out(5),
        "lanes": Out(4),  # none to read; only MEMORY tells the lanes apart
        "write_data": Out(32),
        "done": In(1),
        "read_data": In(32),
        "error": In(1),  # no such memory, or the core is not halted
    }
)
