"""Tells the program's own code from any other."""

from amaranth import Cat, Const, Module, Value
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

        def within(word: Value, start: CodeStart, end: Value) -> Value:
            return ~_below(word, start.word) & _below(word, end)

        def beside_written(word: Value) -> tuple[Value, Value]:
            return _below(word, self.written_first), ~_below(word, self.written_last, or_equal=1)

        inside = Cat(within(running, *each) for each in ranges)
        m.d.comb += self.foreign.eq(~inside.any() | ~Cat(beside_written(running)).any())

        hits = Cat(start.constant & within(stored, start, end) for start, end in ranges)
        with m.If(retire.active & (retire.access == Access.WRITE) & hits.any()):
            before, after = beside_written(stored)
            with m.If(before):
                m.d.sync += self.written_first.eq(stored)
            with m.If(after):
                m.d.sync += self.written_last.eq(stored)
        return m


def _below(word: Value, limit: Value, or_equal: int = 0) -> Value:
    """As a carry, so that all comparisons of one word share its inverters."""
    return (Cat(Const(or_equal, 1), limit) + Cat(Const(1, 1), ~word))[-1]
