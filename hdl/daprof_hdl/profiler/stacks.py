"""A stack for each context."""

from collections.abc import Collection

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

_ROWS_IN_LOGIC = 16  # as deep as the RAM in an FPGA's logic goes without multiplexers
_WRITE_THROUGH_BITS = 18  # the widest block RAM that reads what it writes, with no logic around it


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

        rows, address = self._contexts * self._depth, Cat(resize.data[:-1], self.context)
        style = {"ram_style": "block"} if rows > _ROWS_IN_LOGIC else {}
        fixed = [name for name, _ in self._layout if name not in self._changing]
        for names, writes in ((fixed, self.push), (self._changing, self.push | self.replace)):
            entry, top = (Cat(view[name] for name in names) for view in (self.entry, self.top))
            for at in range(0, len(entry), _WRITE_THROUGH_BITS):
                bits = slice(at, at + _WRITE_THROUGH_BITS)
                memory = Memory(shape=len(entry[bits]), depth=rows, init=[], attrs=style)
                m.submodules += memory
                write = memory.write_port()
                read = memory.read_port(transparent_for=[write])
                m.d.comb += [
                    write.addr.eq(address),
                    write.data.eq(entry[bits]),
                    write.en.eq(writes),
                ]
                m.d.comb += [read.addr.eq(address), top[bits].eq(read.data)]
        return m
