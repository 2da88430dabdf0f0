"""The core's ARM9-like bus: a fetch port, a data port, and a sideband of what executed."""

from amaranth import Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..retire import Cause
from .isa import Psr, Size, Vector

# A transfer has an address phase and then a data phase, which overlaps the next address phase.
# Both end in a cycle with `ready`. With no transfer in its data phase, `ready` is 1.
Port = wiring.Signature(
    {
        # Address phase. Until `ready`, the core may change or withdraw its request.
        "request": Out(1),
        "address": Out(32),  # aligned to `size`
        "write": Out(1),
        "size": Out(Size),
        # Data phase. `read_data` and `abort` stay until the next address phase ends.
        "write_data": Out(32),  # repeated on all byte lanes
        "ready": In(1),
        "read_data": In(32),  # the whole word that holds the address
        "abort": In(1),  # only with `ready`
        "miss": In(1),  # in one of the wait states, if they are due to a cache miss
    }
)


class RegisterWrite(data.Struct):
    value: 32
    index: 5  # see `registers.banked`; 15 if nothing is written


# The write-back stage, so one cycle behind the data phase of the same instruction.
Executed = wiring.Signature(
    {
        "active": Out(1),  # 0 for a cycle that the debug unit took
        "cause": Out(Cause),
        "fetch_miss": Out(1),  # the fetch port's `miss`, delayed to the step that it held up
        "thread": Out(32),  # CP15 c13
        "done": Out(1),  # an instruction retires, or an exception is taken in its place
        # These hold when `done` does. Bit 0 of a pc marks Thumb.
        "pc": Out(32),
        "next_pc": Out(32),
        "word": Out(32),
        "short": Out(1),
        "jumped": Out(1),
        "exception": Out(Vector),
        "sp": Out(32),
        # For lockstep checks; taps need none of these. `late` is written after `early`.
        "status": Out(Psr),
        "early": Out(RegisterWrite),
        "late": Out(RegisterWrite),
    }
)

Arm9Bus = wiring.Signature({"fetch": Out(Port), "data": Out(Port), "executed": Out(Executed)})


def observed(signature: wiring.Signature) -> wiring.Signature:
    """The same signals, all in one direction: `In(observed(...))` only listens."""
    return wiring.Signature(
        {
            name: Out(member.shape if member.is_port else observed(member.signature))
            for name, member in signature.members.items()
        }
    )


def observe(m: Module, bus: wiring.PureInterface, copy: wiring.PureInterface) -> None:
    """Drive `copy`, an `observed` interface, from `bus`."""
    pairs = zip(copy.signature.flatten(copy), bus.signature.flatten(bus), strict=True)
    m.d.comb += [ours.eq(theirs) for (_, _, ours), (_, _, theirs) in pairs]


# Cache maintenance. `busy` is 1 from the cycle after `start` until the lines are invalid.
Invalidate = wiring.Signature({"start": Out(1), "whole": Out(1), "address": Out(32), "busy": In(1)})

# Run control, as the debug unit sees it. It acts on the instruction in the decode stage.
RunControl = wiring.Signature(
    {
        "starting": In(1),  # an instruction is there, and none of it has been issued
        "sleeping": In(1),  # it waits for an interrupt, and may be restarted
        "pc": In(32),
        "exception": In(Vector),  # what it is about to raise, or what displaces it
        "semihosting": In(1),
        "spinning": In(1),  # it is a branch to itself
        "issued": In(1),
        "drained": In(1),  # all earlier instructions have left the pipeline
        "passes": In(1),  # its condition holds; to be trusted when drained
        "hold": Out(1),  # issue nothing; such cycles are not active
        "halted": Out(1),  # fetch nothing either, and lend the registers
        # Until an instruction is issued, take no interrupt and count no cycle.
        "resuming": Out(1, init=1),
        "restart": Out(1),  # fetch again, from `value`
        # While halted.
        "register": Out(4),
        "value": Out(32),
        "write_register": Out(1),
        "write_status": Out(1),
        "register_value": In(32),
        "status": In(Psr),
        "fault_address": In(32),
    }
)
