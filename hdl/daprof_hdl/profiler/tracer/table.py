"""A predictor's memory."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory, WritePort
from amaranth.lib.wiring import In, Out

from ... import trace

SWEEP_BITS = max(trace.DIRECTION_BITS, trace.OPERATION_BITS, trace.TARGET_BITS, trace.STALL_BITS)


class Sweep(data.Struct):
    slot: SWEEP_BITS
    bank: 1
    clears: 1  # unless there is a store


class Table(wiring.Component):
    """Each slot has a `state` in two banks, so that one can be cleared while the other is in use,
    and a `value` that is never cleared.

    Two `advance`s after a `slot` is given, its contents are out, and the next one stores to it.
    Block RAM is too slow to compare its output in the cycle that reads it.
    """

    def __init__(self, slot_bits: int, state_bits: int, value_bits: int = 0) -> None:
        super().__init__(
            {
                "advance": In(1),
                "sweep": In(Sweep),
                "bank": In(1),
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
        sweep, bits = self.sweep, len(self.slot)
        given = Cat(self.slot, self.bank)
        reading, storing, repeats = Signal.like(given), Signal.like(given), Signal()
        with m.If(self.advance):
            m.d.sync += [reading.eq(given), storing.eq(reading), repeats.eq(given == reading)]

        def memory(name: str, depth: int, out: Signal, new: Signal, store: Value) -> WritePort:
            """A read misses the two stores that are under way, so they bypass the memory."""
            cells = Memory(shape=len(out), depth=depth, init=[], attrs={"no_rw_check": 1})
            m.submodules[name] = cells
            write, read = cells.write_port(), cells.read_port()
            m.d.comb += [read.addr.eq(given), read.en.eq(self.advance)]
            m.d.comb += [write.addr.eq(storing), write.data.eq(new)]
            m.d.comb += write.en.eq(self.advance & store)
            stored, stale = Signal.like(new), Signal()
            with m.If(self.advance):
                m.d.sync += [stored.eq(new), stale.eq(store & (given == storing))]
                m.d.sync += out.eq(Mux(store & repeats, new, Mux(stale, stored, read.data)))
            return write

        write = memory("states", 2 << bits, self.state, self.new_state, self.store_state)
        with m.If(sweep.clears & ~self.store_state):
            m.d.comb += write.addr.eq(Cat(sweep.slot[:bits], sweep.bank))
            m.d.comb += [write.data.eq(0), write.en.eq(1)]
        if len(self.value):
            memory("values", 1 << bits, self.value, self.new_value, self.store_value)
        return m
