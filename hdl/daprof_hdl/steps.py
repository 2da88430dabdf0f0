"""The stream of steps that every instrument reads.

A step here is one of the retire bus's, with all its cycles. It is a *piece*, which neither retires
nor transfers, when it holds the early part of a stall too long for `cycles`; the rest follows in
the step that was held up.
"""

from amaranth import Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .config import Config
from .retire import USER_EVENTS, Cause, Kind

STALLS = tuple(cause for cause in Cause if cause is not Cause.RETIRE)


def mark_layout(config: Config) -> data.StructLayout:
    """What the loop map says of an instruction."""
    return data.StructLayout(
        {
            "rank": config.level_bits,  # 1 + the loops of this frame around it; 0 if unmarked
            "header": 1,  # of the innermost of those loops
            "jump": 1,  # a call instruction that only jumps
        }
    )


def step_layout(config: Config) -> data.StructLayout:
    """Fields that no instrument of `config` needs are 0 bits wide."""
    stall = config.stall_bits * config.detailed
    return data.StructLayout(
        {
            "pc": config.pc_bits,
            "target": config.pc_bits,
            "sp": config.stack_bits,
            "word": 32 * config.tracer,
            "task": 32 * (config.tasks > 1),  # the watched variable, or the tap's id
            "retired": 1,  # 0 for an interrupt, a piece and the last step
            "short": 1,
            "conditional": 1,
            "taken": 1,
            "kind": Kind,
            "foreign": 1,  # outside the code ranges, or where a store may have changed them
            "gap": 1,  # steps were lost before this one
            "last": 1,  # ends a recording; has no cycles
            "cycles": config.stall_bits,  # `retired` + the stalls
            "stalls": data.StructLayout({cause.name.lower(): stall for cause in STALLS}),
            "fetch_misses": 3 * config.sampler,
            "data_misses": 3 * config.sampler,
            "events": data.ArrayLayout(config.stall_bits * config.sampler, USER_EVENTS),
            "mark": mark_layout(config),
            "slot": config.slot_bits,  # of the mark
            "address": 32 * config.data,  # of its first access
            "span": 8 * config.data,  # of its accesses: a `Span`, which holds if `retired`
        }
    )


def place_layout(config: Config) -> data.StructLayout:
    """Where a step runs, and what it does to that context's call stack."""
    return data.StructLayout(
        {
            # An interrupt runs in its handler's context; a trap and a resume in the one they leave.
            "context": range(config.contexts),
            "fresh": 1,  # the context starts anew with this step, and with no frames
            "depth": config.depth_bits,  # frames before the step; past `call_depth`, an estimate
            "floor": config.depth_bits,  # frames that outlive the step
            "call": 1,  # then it pushes frame number `floor`, which returns to pc + length
            "returned": 1,  # it pops one stored frame, and `target` is that frame's return address
            "recording": 1,  # armed, and inside the window: instruments count only such steps
        }
    )


class StepStream(wiring.Signature):
    """Hands over `step` and `place` when `valid` and `ready`; until then they hold still."""

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "step": Out(step_layout(config)),
                "place": Out(place_layout(config)),
                "valid": Out(1),
                "ready": In(1),
            }
        )


def is_kind(step: data.View, *kinds: Kind) -> Value:
    return step.kind.as_value().matches(*(kind.value for kind in kinds))


def return_address(step: data.View) -> Value:
    """The pc after the step's instruction, with the tap's bit 0."""
    return (step.pc + (4 >> step.short))[: len(step.pc)]
