"""A copy of the call stacks' return addresses, for an instrument that sends them."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..steps import place_layout, return_address, step_layout


class ReturnAddresses(wiring.Component):
    """Follows the steps for which `commit` is set, which must be all of them, recorded or not.

    `address` is that of the `frame` (0 is outermost) and `context` of one cycle earlier.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "step": In(step_layout(config)),
                "place": In(place_layout(config)),
                "commit": In(1),
                "context": In(range(config.contexts)),
                "frame": In(range(config.call_depth)),
                "address": Out(32),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, place = self._config, self.place
        m.submodules.frames = frames = Memory(
            shape=32, depth=config.contexts * config.call_depth, init=[], attrs={"no_rw_check": 1}
        )
        write, read = frames.write_port(), frames.read_port()
        pushed = Signal.like(self.frame)
        m.d.comb += [
            pushed.eq(place.floor),
            write.addr.eq(Cat(pushed, place.context)),
            write.data.eq(return_address(self.step)),
            write.en.eq(self.commit & place.call & (place.floor < config.call_depth)),
            read.addr.eq(Cat(self.frame, self.context)),
            self.address.eq(read.data),
        ]
        return m
