"""Tells the program's own code from any other."""

from amaranth import Cat, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..registers import CODE_RANGES, CodeStart
from ..retire import Access, Retire


class CodeGuard(wiring.Component):
    """`pc` is `foreign` outside the code ranges, and within the span of stores into them."""

    def __init__(self) -> None:
        super().__init__(
            {
                **{f"code_start_{n}": In(CodeStart) for n in range(CODE_RANGES)},
                **{f"code_end_{n}": In(32) for n in range(CODE_RANGES)},
                "retire": In(Retire),
                "pc": In(32),
                "foreign": Out(1),
                "written_first": Out(30, init=-1 % 2**30),
                "written_last": Out(30),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        retire, running, stored = self.retire, self.pc[2:], self.retire.address[2:]
        ranges = [
            (getattr(self, f"code_start_{n}"), getattr(self, f"code_end_{n}")[2:])
            for n in range(CODE_RANGES)
        ]
        inside = Cat((start.word <= running) & (running < end) for start, end in ranges)
        written = (self.written_first <= running) & (running <= self.written_last)
        m.d.comb += self.foreign.eq(~inside.any() | written)

        hits = Cat(
            start.constant & (start.word <= stored) & (stored < end) for start, end in ranges
        )
        with m.If(retire.active & (retire.access == Access.WRITE) & hits.any()):
            with m.If(stored < self.written_first):
                m.d.sync += self.written_first.eq(stored)
            with m.If(stored > self.written_last):
                m.d.sync += self.written_last.eq(stored)
        return m
