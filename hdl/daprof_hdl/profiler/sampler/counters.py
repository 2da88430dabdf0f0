"""The event counters."""

from amaranth import Array, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...packets import size_in_bytes
from ...samples import COUNTED, LOW_BITS, Event, Snapshot, Status

SNAPSHOT_BYTES = size_in_bytes(data.Layout.cast(Snapshot))


class Counters(wiring.Component):
    """Only the low bits of each counter, and one more, are flip-flops.

    Before any can advance by 2**LOW_BITS, all are copied at once, and a sweep of SNAPSHOT_BYTES
    cycles carries from the copies into a RAM. Between sweeps, `send` begins one that also gives
    the bytes of a `Snapshot`. So does `finish`, whose sweep clears the RAM.

    No amount may exceed that of CYCLES. `count` must wait for `ready`.
    """

    def __init__(self, amount_bits: int) -> None:
        if amount_bits >= LOW_BITS:
            raise ValueError(f"The sampler needs stall_bits below {LOW_BITS}, not {amount_bits}")
        super().__init__(
            {
                **{event.name.lower(): In(amount_bits) for event in COUNTED},
                "count": In(1),
                "ready": Out(1),
                "send": In(1),
                "finish": In(1),
                "status": In(Status),
                "sending": Out(1),
                "closing": Out(1),  # the sweep under way began under `finish`
                "byte": Out(8),
                "valid": Out(1),
                "last": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lows = [Signal(LOW_BITS + 1, name=f"low_{event.name.lower()}") for event in COUNTED]
        copies = [Signal.like(low, name_suffix="_copy", reset_less=True) for low in lows]
        with m.If(self.count):
            for event, low in zip(COUNTED, lows, strict=True):
                m.d.sync += low.eq(low + getattr(self, event.name.lower()))

        sweeping, clearing, seen = Signal(), Signal(), Signal()
        epoch = lows[Event.CYCLES.value][LOW_BITS - 1]
        ahead, index = Signal(7), Signal(7)  # the byte being read, and the one that has been
        m.d.comb += [
            self.ready.eq(~sweeping | (epoch == seen)),
            self.last.eq(index == SNAPSHOT_BYTES - 1),
            self.valid.eq(self.sending & ahead.any()),
            self.closing.eq(sweeping & clearing),
        ]
        with m.If(sweeping):
            m.d.sync += [index.eq(ahead), ahead.eq(ahead + 1)]
            with m.If(self.last):
                m.d.sync += [index.eq(0), ahead.eq(0), sweeping.eq(0), self.sending.eq(0)]
        with m.Elif((epoch != seen) | self.send | self.finish):
            m.d.sync += [copy.eq(low) for copy, low in zip(copies, lows, strict=True)]
            m.d.sync += [sweeping.eq(1), seen.eq(epoch), clearing.eq(self.finish)]
            m.d.sync += self.sending.eq(self.send | self.finish)

        status = Signal(Status)
        m.d.comb += [status.eq(self.status), status.final.eq(clearing)]
        low = Signal(16)
        with m.If(sweeping):
            m.d.sync += low.eq(Array([*copies, status.as_value()])[ahead[3:]])

        m.submodules.highs = highs = Memory(
            shape=8, depth=128, init=[], attrs={"no_rw_check": 1, "ram_style": "block"}
        )
        read, write = highs.read_port(), highs.write_port()
        in_low, carry, total = index[1:3] == 0, Signal(), Signal(9)
        # The copy's top bit is the high part's lowest, so they differ when a carry is due.
        due = Mux(index[:3] == 2, low[LOW_BITS] ^ read.data[0], carry)
        m.d.sync += carry.eq(total[8])
        m.d.comb += [
            read.addr.eq(ahead),
            total.eq(read.data + due),
            write.addr.eq(index),
            write.data.eq(Mux(clearing, 0, total)),
            write.en.eq(~in_low),
            self.byte.eq(Mux(in_low, low.word_select(index[0], 8), total)),
        ]
        return m
