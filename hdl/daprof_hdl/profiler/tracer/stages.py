"""What passes between the tracer's stages."""

from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from ... import trace
from ...config import Config
from ...steps import STALLS, place_layout, step_layout


class Role(data.Struct):
    """How a step is traced. All are 0 for a bubble, and for a step that is not."""

    traced: 1
    sync: 1
    noted: 1
    literal: 1
    fresh: 1
    resumed: 1
    lost: 1
    stack: 1
    walked: 1  # the decoder finds it by following the program
    conditional: 1  # walked, and has a direction
    operates: 1  # walked, and a call or computed transfer that is taken


class Misses(data.Struct):
    direction: 1
    target: 1
    operation: 1
    stalls: 1


def operation_bits(config: Config) -> int:
    return trace.POPS_SHIFT + config.depth_bits


class Stage(wiring.Signature):
    """A pipeline register. All stages move on together, when `advance` is set."""

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "valid": Out(1),
                "step": Out(step_layout(config)),
                "place": Out(place_layout(config)),
                "role": Out(Role),
                "operation": Out(operation_bits(config)),
                "advance": In(1),
            }
        )


class Word(enum.Enum, shape=2):
    """The code of a message's `word`."""

    HALF = 0
    FULL = 1
    WIDE = 2
    CHECKSUM = 3  # FULL, and ends the packet


def parts_layout() -> data.StructLayout:
    """Which numbers a message sends, in their order."""
    names = ["escape", "note_distance", "word", "run", "correction", "operation", "target"]
    names += ["stall_distance", "causes", *(cause.name.lower() for cause in STALLS)]
    return data.StructLayout(dict.fromkeys(names, 1))


def message_layout(config: Config) -> data.StructLayout:
    """All that one step has to say, or one word that goes before it."""
    return data.StructLayout(
        {
            "word": 32,  # or the target
            "stalls": step_layout(config)["stalls"].shape,
            "run": range(trace.PACKET_STEPS + 1),
            "distance": range(trace.PACKET_STEPS + 1),
            "operation": operation_bits(config),
            "code": Word,
            "parts": parts_layout(),
        }
    )


class Number(data.Struct):
    value: 32
    order: range(33)  # unless it adapts
    open: 1
    adapts: 1
    distance: 1  # which level it adapts
    tagged: 1  # begins a message under `timing`: the bit `distance` goes first
    last: 1
