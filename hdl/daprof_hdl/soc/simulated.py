"""The system as a top level for Verilator."""

from amaranth import ClockDomain, Module, Shape, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from .system import System


class SimulatedSystem(wiring.Component):
    """`System`, with ports such as `memory_valid` that C++ can name, and no reset.

    Verilator evaluates all that depends on an input in every call, and all registers would
    depend on a reset.
    """

    def __init__(self, *, instruction_cache: int, data_cache: int) -> None:
        self._system = system = System(instruction_cache=instruction_cache, data_cache=data_cache)
        self._ports = {
            "_".join(path): (member.flow, Value.cast(value))
            for path, member, value in system.signature.flatten(system)
        }
        members = {name: flow(Shape(len(value))) for name, (flow, value) in self._ports.items()}
        super().__init__({"clk": In(1), **members})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain(reset_less=True)
        m.submodules.system = self._system
        m.d.comb += sync.clk.eq(self.clk)
        for name, (flow, inner) in self._ports.items():
            outer = getattr(self, name)
            m.d.comb += inner.eq(outer) if flow == In else outer.eq(inner)
        return m
