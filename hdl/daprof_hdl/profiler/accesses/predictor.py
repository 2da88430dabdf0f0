"""Guesses each record, and says what was wrong with the guess."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...accesses import (
    GUESSED,
    NEW,
    SAME,
    SLOT_BITS,
    STRIDE_BITS,
    Lead,
    Route,
    Span,
    guess_address,
)


class Record(data.Struct):
    route: Route
    span: Span
    address: 32


class _Entry(data.Struct):
    address: 32
    stride: STRIDE_BITS
    steady: 1  # the last guess was right, so one wrong guess leaves the stride alone
    span: Span


class Predictor(wiring.Component):
    """`advance` gives the `next_slot` of the `record` that follows, and may `learn` this one.

    `misses` has no hits. `forget` takes one cycle, and overrides `learn`.
    """

    next_slot: In(SLOT_BITS)
    advance: In(1)
    record: In(Record)
    learn: In(1)
    forget: In(1)
    misses: Out(Lead)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        record, misses, route = self.record, self.misses, self.record.route
        known, updated = self._known(m), Signal(_Entry)
        before, expected, expects = Signal(SLOT_BITS), Signal(Route), Signal()
        entry = self._table(m, "entries", route.slot, updated)
        successor = self._table(m, "successors", before, route)

        right = known & (record.address == guess_address(entry.address, entry.stride))
        changed, code = record.address ^ entry.address, Signal.like(misses.address)
        m.d.comb += [
            misses.route.eq(~expects | (route != expected)),
            misses.span.eq(~known | (record.span != entry.span)),
            code.eq(SAME),
            misses.address.eq(code),
            updated.address.eq(record.address),
            updated.stride.eq(Mux(entry.steady, entry.stride, record.address - entry.address)),
            updated.steady.eq(right),
            updated.span.eq(record.span),
        ]
        for byte in range(4):
            with m.If(changed.word_select(byte, 8).any()):
                m.d.comb += code.eq(byte + 1)
        with m.If(right):
            m.d.comb += code.eq(GUESSED)
        with m.Elif(~known):
            m.d.comb += [code.eq(NEW), updated.stride.eq(0)]

        with m.If(self.learn):
            m.d.sync += [before.eq(route.slot), expects.eq(known)]
            m.d.sync += expected.eq(Mux(route.slot == before, route, successor))
        with m.If(self.forget):
            m.d.sync += expects.eq(0)
        return m

    def _table(self, m: Module, name: str, slot: Value, new: data.View) -> data.View:
        """What is in the record's slot. Learning stores `new` at `slot`."""
        m.submodules[name] = cells = Memory(shape=new.shape(), depth=1 << SLOT_BITS, init=[])
        write = cells.write_port()
        read = cells.read_port(transparent_for=[write])
        m.d.comb += [read.addr.eq(self.next_slot), read.en.eq(self.advance)]
        m.d.comb += [write.addr.eq(slot), write.data.eq(new), write.en.eq(self.learn)]
        return read.data

    def _known(self, m: Module) -> Value:
        """Whether the slot has been used. The bits are in rows, so that all can go at once."""
        slot, half = self.record.route.slot, SLOT_BITS // 2
        row, column, used = slot[half:], slot[:half], Signal(1 << half)
        m.submodules.known = rows = Memory(shape=1 << half, depth=1 << half, init=[])
        write, read = rows.write_port(), rows.read_port(domain="comb")
        bits = Mux(used.bit_select(row, 1), read.data, 0)
        m.d.comb += [read.addr.eq(row), write.addr.eq(row), write.en.eq(self.learn)]
        m.d.comb += write.data.eq(bits | 1 << column)
        with m.If(self.forget):
            m.d.sync += used.eq(0)
        with m.Elif(self.learn):
            m.d.sync += used.eq(used | 1 << row)
        return bits.bit_select(column, 1)
