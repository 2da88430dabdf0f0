"""Writes numbers in their codes."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ... import trace
from .stages import Number


class Byte(data.Struct):
    byte: 8
    last: 1


class Coder(wiring.Component):
    """Takes a cycle for each number and for each bit. Zeros fill up a packet's last byte."""

    numbers: In(stream.Signature(Number))
    bytes: Out(stream.Signature(Byte))
    busy: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        offered = self.numbers.payload
        value, order = Signal.like(offered.value), Signal.like(offered.order)
        open_, adapts, distance, last = Signal(), Signal(), Signal(), Signal()
        bit, emits, ends = Signal(), Signal(), Signal()
        levels = [
            Signal(range(trace.TOP_LEVEL + 1), init=trace.FIRST_LEVEL, name=f"{name}_level")
            for name in ("run", "distance")
        ]
        rises, falls = Signal(), Signal()
        filled, byte = Signal(3), Signal(7)

        def emit(new: Value | int) -> Value:
            m.d.comb += [bit.eq(new), emits.eq(1)]
            return self.bytes.ready

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.comb += self.numbers.ready.eq(1)
                with m.If(self.numbers.valid):
                    adapted = Mux(offered.distance, levels[1], levels[0]) >> trace.LEVEL_SHIFT
                    first = Mux(offered.adapts, adapted, offered.order)
                    m.d.sync += [value.eq(offered.value), order.eq(first), last.eq(offered.last)]
                    m.d.sync += [open_.eq(offered.open), adapts.eq(offered.adapts)]
                    m.d.sync += distance.eq(offered.distance)
                    with m.If(offered.tagged):
                        m.next = "tag"
                    with m.Else():
                        m.next = "low"
            with m.State("tag"), m.If(emit(distance)):
                m.next = "low"
            with m.State("low"):
                with m.If(order.any()):
                    m.d.comb += ends.eq(last & (order == 1))
                    with m.If(emit(value[0])):
                        m.d.sync += [value.eq(value >> 1), order.eq(order - 1)]
                with m.Elif(last & filled.any()):
                    m.d.comb += ends.eq(1)
                    emit(0)
                with m.Elif(~open_):
                    m.next = "idle"
                with m.Else(), m.If(emit(value.any())):
                    m.d.comb += falls.eq(~value.any())
                    with m.If(value.any()):
                        m.next = "more"
                    with m.Else():
                        m.next = "idle"
            with m.State("more"), m.If(emit(value[1:].any())):
                with m.If(value[1:].any()):
                    m.next = "digit"
                with m.Else():
                    m.next = "idle"
            with m.State("digit"), m.If(emit(value[0])):
                m.d.comb += rises.eq(1)
                m.d.sync += value.eq(value >> 1)
                m.next = "more"

        for index, level in enumerate(levels):
            moves = rises & (level != trace.TOP_LEVEL) | falls & level.any()
            with m.If(ends):
                m.d.sync += level.eq(trace.FIRST_LEVEL)
            with m.Elif(adapts & (distance == index) & moves):
                m.d.sync += level.eq(level + Mux(rises, 1, -1))

        m.d.comb += [
            self.busy.eq(~fsm.ongoing("idle")),
            self.bytes.payload.byte.eq(Cat(byte, bit)),
            self.bytes.payload.last.eq(ends),
            self.bytes.valid.eq(emits & filled.all()),
        ]
        with m.If(emits & self.bytes.ready):
            m.d.sync += [byte.eq(Cat(byte[1:], bit)), filled.eq(filled + 1)]
        return m
