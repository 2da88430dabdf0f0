"""The taps that the block can have. Each is a component with inputs, and an output `retire`."""

from collections.abc import Callable
from typing import NamedTuple

from amaranth import Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..retire import Retire
from ..taps.arm9 import Arm9Tap

_FIELDS = dict(data.Layout.cast(Retire))


class PlainTap(wiring.Component):
    """The retire bus itself, as a port for each field, behind a register."""

    def __init__(self) -> None:
        ports = {f"retire_{name}": In(field.width) for name, field in _FIELDS.items()}
        super().__init__({**ports, "retire": Out(Retire)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.sync += [self.retire[name].eq(getattr(self, f"retire_{name}")) for name in _FIELDS]
        return m


class Tap(NamedTuple):
    build: Callable[[], wiring.Component]
    unused: tuple[str, ...] = ()  # how the names of inputs that get no port begin

    def inputs(self, tap: wiring.Component) -> dict[str, Value]:
        """The inputs of a tap that `build` made, by the names of their ports."""
        named = {
            "_".join(path).removeprefix("bus_"): Value.cast(value)
            for path, member, value in tap.signature.flatten(tap)
            if member.flow == In
        }
        return {name: value for name, value in named.items() if not name.startswith(self.unused)}


TAPS = {
    "plain": Tap(PlainTap),
    "arm9": Tap(
        Arm9Tap, ("fetch_", "data_read_data", "executed_status", "executed_early", "executed_late")
    ),
}
