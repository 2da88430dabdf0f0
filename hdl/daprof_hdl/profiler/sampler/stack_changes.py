"""The frames of the call stack that changed since the previous sample."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...config import Config
from ...steps import place_layout, step_layout
from ..return_addresses import ReturnAddresses


class StackChanges(wiring.Component):
    """Gives the frames from before the step in hand at `freeze`, innermost first.

    Every step must be committed, but none while it `clashes`: it would overwrite a frame that is
    not yet read. `address` holds from the second cycle after `freeze` or `pop`, unless `empty`.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "step": In(step_layout(config)),
                "place": In(place_layout(config)),
                "commit": In(1),
                "freeze": In(1),
                "whole": In(1),  # with `freeze`: count every frame as changed
                "pop": In(1),
                "clashes": Out(1),
                "address": Out(32),
                "empty": Out(1),
                # As of `freeze`; see `sample_layout`.
                "context": Out(range(config.contexts)),
                "frames": Out(range(config.call_depth + 1)),
                "deeper": Out(1),
                "kept": Out(range(config.call_depth + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        place, stored = self.place, self._config.call_depth
        m.submodules.addresses = addresses = ReturnAddresses(self._config)
        unread, intact, floor = (
            Signal.like(self.frames, name=n) for n in ("unread", "intact", "floor")
        )
        same = place.context == self.context
        bits = len(floor) - 1
        m.d.comb += [
            addresses.step.eq(self.step),
            addresses.place.eq(place),
            addresses.commit.eq(self.commit),
            addresses.context.eq(self.context),
            addresses.frame.eq(unread - 1),
            self.address.eq(addresses.address),
            floor.eq(Mux(place.floor[bits:].any(), stored, place.floor[:bits])),
            self.empty.eq(unread == self.kept),
            self.clashes.eq(place.call & same & ~self.empty & (floor < unread)),
        ]
        with m.If(self.freeze | self.commit & same & (floor < intact)):
            m.d.sync += intact.eq(floor)
        with m.If(self.freeze):
            full = place.depth[bits:].any()
            frames = Mux(full, stored, place.depth[:bits])
            m.d.sync += [
                self.context.eq(place.context),
                self.frames.eq(frames),
                self.deeper.eq(full & (place.depth != stored)),
                self.kept.eq(Mux(same & ~place.fresh & ~self.step.gap & ~self.whole, intact, 0)),
                unread.eq(frames),
            ]
        with m.Elif(self.pop):
            m.d.sync += unread.eq(unread - 1)
        return m
