"""A stack for each context, all in one single-ported memory."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out


class Stacks(wiring.Component):
    """Shows the `size` and `top` of the stack of `context`, and does one operation a cycle on it.

    `top` is wrong, and `settled` is 0, for one cycle after `context` changes.
    """

    def __init__(self, layout: data.Layout, *, contexts: int, depth: int) -> None:
        self._layout, self._contexts, self._depth = layout, contexts, depth
        super().__init__(
            {
                "context": In(range(contexts)),
                "settled": Out(1),
                "size": Out(range(depth + 1)),
                "top": Out(layout),
                "entry": In(layout),
                "push": In(1),  # `entry`; the stack must have room
                "replace": In(1),  # the top, by `entry`
                "pop": In(1),
                "clear": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sizes = sizes = Memory(shape=self.size.shape(), depth=self._contexts, init=[])
        m.submodules.entries = entries = Memory(
            shape=self._layout, depth=self._contexts * self._depth, init=[]
        )
        size, resize = sizes.read_port(domain="comb"), sizes.write_port()
        write = entries.write_port()
        read = entries.read_port(transparent_for=[write])

        shown = Signal.like(self.context)
        m.d.sync += shown.eq(self.context)
        with m.If(~self.clear):
            m.d.comb += resize.data.eq(self.size + self.push - self.pop)
        m.d.comb += [
            self.settled.eq(shown == self.context),
            size.addr.eq(self.context),
            self.size.eq(size.data),
            resize.addr.eq(self.context),
            resize.en.eq(1),
            write.addr.eq(Cat(resize.data[:-1], self.context)),
            write.data.eq(self.entry),
            write.en.eq(self.push | self.replace),
            read.addr.eq(write.addr),
            self.top.eq(read.data),
        ]
        return m
