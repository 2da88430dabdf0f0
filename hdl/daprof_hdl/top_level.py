"""A design as a top level for Verilator."""

from amaranth import ClockDomain, Module, Shape, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In


class TopLevel(wiring.Component):
    """The design, with ports such as `memory_valid` that C++ can name, and no reset.

    Verilator evaluates all that depends on an input in every call, and all registers would
    depend on a reset.
    """

    def __init__(self, design: wiring.Component) -> None:
        self._design = design
        self._ports = {
            "_".join(path): (member.flow, Value.cast(value))
            for path, member, value in design.signature.flatten(design)
        }
        members = {name: flow(Shape(len(value))) for name, (flow, value) in self._ports.items()}
        super().__init__({"clk": In(1), **members})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain(reset_less=True)
        m.submodules.design = self._design
        m.d.comb += sync.clk.eq(self.clk)
        for name, (flow, inner) in self._ports.items():
            outer = getattr(self, name)
            m.d.comb += inner.eq(outer) if flow == In else outer.eq(inner)
        return m
