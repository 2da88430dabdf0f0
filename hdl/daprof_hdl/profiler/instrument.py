"""The ports that all instruments share."""

from typing import Any

from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..packets import Octet
from ..registers import Control
from ..steps import StepStream


def instrument_ports(config: Config, **registers: Any) -> dict[str, Any]:
    """An instrument's members, with an input for `control` and for each register, by its shape.

    It may hold up `steps` briefly, but waits for `octets` only under `control.lossless` or on the
    last step; otherwise it drops what it cannot send, and says so later. It accepts the last step
    only once all its packets are out, and is then ready for another recording. It offers a packet
    only when it can give all of it without further steps. While switched off, it accepts every
    step at once.
    """
    return {
        "steps": In(StepStream(config)),
        "octets": Out(stream.Signature(Octet)),
        "control": In(Control),
        **{name: In(shape) for name, shape in registers.items()},
    }
