"""The system bus, between the caches and memory."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

LINE_BYTES = 32

# The initiator holds a request until `ack`, which may come in the same cycle.
SystemBus = wiring.Signature(
    {
        "valid": Out(1),
        "address": Out(32),
        "lanes": Out(4),  # the bytes to write; none for a read
        "write_data": Out(32),
        "burst": Out(1),  # a further word of a line fill
        "host": Out(1),  # from the debug unit, which may write to read-only memory
        "ack": In(1),
        # With `ack`.
        "read_data": In(32),
        "error": In(1),
        "cacheable": In(1),  # the whole line is plain memory
        "writable": In(1),
    }
)
REQUEST = ("address", "lanes", "write_data", "burst", "host")
RESPONSE = ("read_data", "error", "cacheable", "writable")


class Arbiter(wiring.Component):
    """The first initiator that wants the bus gets it, and keeps it until it drops `valid`."""

    def __init__(self, count: int) -> None:
        super().__init__({"initiators": In(SystemBus).array(count), "bus": Out(SystemBus)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        nobody = len(self.initiators)
        owner = Signal(range(nobody + 1), init=nobody)
        granted = Signal.like(owner)
        m.d.sync += owner.eq(granted)
        for index, initiator in reversed(list(enumerate(self.initiators))):
            with m.If(initiator.valid):
                m.d.comb += granted.eq(index)
        for index, initiator in enumerate(self.initiators):
            with m.If(initiator.valid & (owner == index)):
                m.d.comb += granted.eq(index)

        m.d.comb += self.bus.valid.eq(granted != nobody)
        for index, initiator in enumerate(self.initiators):
            m.d.comb += initiator.ack.eq(self.bus.ack & (granted == index))
            m.d.comb += [getattr(initiator, name).eq(getattr(self.bus, name)) for name in RESPONSE]
            with m.If(granted == index):
                m.d.comb += [
                    getattr(self.bus, name).eq(getattr(initiator, name)) for name in REQUEST
                ]
        return m
