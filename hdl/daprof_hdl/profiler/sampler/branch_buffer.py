"""The latest taken branches."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...samples import Branch


class BranchBuffer(wiring.Component):
    """Gives the `entries` branches from before `freeze`, newest first, while more are pushed.

    They must be read within `patience` cycles. `branch` holds from the second cycle after `freeze`
    or `pop`, unless the buffer is `empty`. `forget` wins over `push`.
    """

    def __init__(self, entries: int, patience: int) -> None:
        self._entries = entries
        self._address_bits = (entries + patience).bit_length()
        super().__init__(
            {
                "source": In(32),
                "target": In(32),
                "push": In(1),
                "forget": In(1),
                "freeze": In(1),
                "pop": In(1),
                "branch": Out(Branch),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ring = ring = Memory(
            shape=Branch, depth=1 << self._address_bits, init=[], attrs={"no_rw_check": 1}
        )
        write, read = ring.write_port(), ring.read_port()
        newest, cursor = Signal(self._address_bits), Signal(self._address_bits)
        held, left = Signal(range(self._entries + 1)), Signal(range(self._entries + 1))
        far = self.source[16:] != self.target[16:]
        m.d.comb += [
            write.addr.eq(newest + 1),
            write.data.eq(Cat(far, self.target[1:16], self.source)),
            write.en.eq(self.push),
            read.addr.eq(cursor),
            self.branch.eq(read.data),
            self.empty.eq(left == 0),
        ]
        with m.If(self.push):
            m.d.sync += newest.eq(write.addr)
            with m.If(held != self._entries):
                m.d.sync += held.eq(held + 1)
        with m.If(self.forget):
            m.d.sync += held.eq(0)

        with m.If(self.freeze):
            m.d.sync += [cursor.eq(newest), left.eq(held)]
        with m.Elif(self.pop):
            m.d.sync += [cursor.eq(cursor - 1), left.eq(left - 1)]
        return m
