"""A predictor's memory."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ... import trace

SWEEP_BITS = max(trace.DIRECTION_BITS, trace.OPERATION_BITS, trace.TARGET_BITS, trace.STALL_BITS)


class Banks(data.Struct):
    read: 1
    write: 1
    sweep: 1  # clear `slot` in the bank that is not written; never together with a write
    slot: SWEEP_BITS


class Table(wiring.Component):
    """Each slot has a `state` in two banks, so that one can be cleared while the other is in use,
    and a `value` that is never cleared.

    On `advance` it reads `slot`, and the slot read before takes what is to be stored.
    """

    def __init__(self, slot_bits: int, state_bits: int, value_bits: int = 0) -> None:
        super().__init__(
            {
                "advance": In(1),
                "banks": In(Banks),
                "slot": In(slot_bits),
                "state": Out(state_bits),
                "value": Out(value_bits),
                "new_state": In(state_bits),
                "new_value": In(value_bits),
                "store_state": In(1),
                "store_value": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        banks, slots = self.banks, 1 << len(self.slot)
        held = Signal.like(self.slot)
        with m.If(self.advance):
            m.d.sync += held.eq(self.slot)

        m.submodules.states = states = Memory(shape=len(self.state), depth=2 * slots, init=[])
        write = states.write_port()
        read = states.read_port(transparent_for=[write])
        m.d.comb += [
            read.addr.eq(Cat(self.slot, banks.read)),
            read.en.eq(self.advance),
            self.state.eq(read.data),
            write.addr.eq(
                Cat(Mux(banks.sweep, banks.slot[: len(held)], held), banks.write ^ banks.sweep)
            ),
            write.data.eq(Mux(banks.sweep, 0, self.new_state)),
            write.en.eq(banks.sweep | self.advance & self.store_state),
        ]
        if len(self.value):
            m.submodules.values = values = Memory(shape=len(self.value), depth=slots, init=[])
            write = values.write_port()
            read = values.read_port(transparent_for=[write])
            m.d.comb += [
                read.addr.eq(self.slot),
                read.en.eq(self.advance),
                self.value.eq(read.data),
                write.addr.eq(held),
                write.data.eq(self.new_value),
                write.en.eq(self.advance & self.store_value),
            ]
        return m
