"""A stack for each context."""

from collections.abc import Collection

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out


class Stacks(wiring.Component):
    """Shows the `size` and `top` of the stack of `context`, and does one operation a cycle on it.

    `top` is wrong, and `settled` is 0, for one cycle after `context` changes.
    """

    def __init__(
        self, layout: data.Layout, *, contexts: int, depth: int, changing: Collection[str] = ()
    ) -> None:
        self._changing = changing
        self._layout, self._contexts, self._depth = layout, contexts, depth
        super().__init__(
            {
                "context": In(range(contexts)),
                "settled": Out(1),
                "size": Out(range(depth + 1)),
                "top": Out(layout),
                "entry": In(layout),
                "push": In(1),  # `entry`; the stack must have room
                "replace": In(1),  # the top's `changing` fields, by those of `entry`
                "pop": In(1),
                "clear": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sizes = sizes = Memory(shape=self.size.shape(), depth=self._contexts, init=[])
        size, resize = sizes.read_port(domain="comb"), sizes.write_port()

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
        ]

        fixed = [name for name, _ in self._layout if name not in self._changing]
        address = Cat(resize.data[:-1], self.context)
        for names, writes in ((fixed, self.push), (self._changing, self.push | self.replace)):
            if names:
                entry, top = (Cat(view[name] for name in names) for view in (self.entry, self.top))
                memory = Memory(shape=len(entry), depth=self._contexts * self._depth, init=[])
                m.submodules["fixed" if names is fixed else "changing"] = memory
                # With one address, block RAM does this in its write-through mode.
                write = memory.write_port()
                read = memory.read_port(transparent_for=[write])
                m.d.comb += [write.addr.eq(address), write.data.eq(entry), write.en.eq(writes)]
                m.d.comb += [read.addr.eq(address), top.eq(read.data)]
        return m
