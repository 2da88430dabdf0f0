"""Holds the stores that hit in the data cache until memory takes them."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .bus import SystemBus

DEPTH = 8

Stores = wiring.Signature(
    {"valid": Out(1), "address": Out(32), "lanes": Out(4), "value": Out(32), "ready": In(1)}
)


class WriteBuffer(wiring.Component):
    stores: In(Stores)
    bus: Out(SystemBus)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        stores, bus = self.stores, self.bus
        head, tail = Signal(range(2 * DEPTH)), Signal(range(2 * DEPTH))
        pushes = stores.valid & stores.ready
        m.d.comb += [bus.valid.eq(head != tail), stores.ready.eq((head ^ tail) != DEPTH)]
        m.d.sync += [head.eq(head + bus.ack), tail.eq(tail + pushes)]

        # Two narrow memories simulate faster than one of more than 64 bits.
        columns = {
            "places": (Cat(stores.address[2:], stores.lanes), Cat(bus.address[2:], bus.lanes)),
            "values": (stores.value, bus.write_data),
        }
        for name, (incoming, outgoing) in columns.items():
            m.submodules[name] = column = Memory(shape=len(incoming), depth=DEPTH, init=[])
            write, read = column.write_port(), column.read_port(domain="comb")
            m.d.comb += [write.addr.eq(tail), write.data.eq(incoming), write.en.eq(pushes)]
            m.d.comb += [read.addr.eq(head), outgoing.eq(read.data)]
        return m
