"""A UART with eight data bits, no parity and one stop bit, whose divider has a fraction."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

FRAME_BITS = 10
LEAST_DIVISOR = 8  # with fewer cycles in a bit, the receiver has no margin for a 2% mismatch
_STEP_BITS = 11  # of precision: the rate is within 0.05%


def divider(clock_hz: int, baud: int) -> tuple[int, int]:
    """The width of a phase that wraps once in each bit, and what each cycle adds to it."""
    if not 0 < baud <= clock_hz // LEAST_DIVISOR:
        raise ValueError(
            f"a clock of {clock_hz} Hz carries 1 to {clock_hz // LEAST_DIVISOR} baud, not {baud}"
        )
    width = (clock_hz // baud).bit_length() + _STEP_BITS - 1
    return width, round((baud << width) / clock_hz)


class Transmitter(wiring.Component):
    """Sends bytes back to back. `ready` is 1 for one cycle in each idle or stop bit."""

    bytes: In(stream.Signature(8))
    tx: Out(1, init=1)

    def __init__(self, *, clock_hz: int, baud: int) -> None:
        self._width, self._step = divider(clock_hz, baud)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        phase, tick = Signal(self._width), Signal()
        m.d.sync += Cat(phase, tick).eq(phase + self._step)

        waiting = Signal(FRAME_BITS - 1)  # the bits after the one on the wire, to the stop bit
        with m.If(tick & waiting.any()):
            m.d.sync += Cat(self.tx, waiting).eq(waiting)
        with m.Elif(tick):
            m.d.comb += self.bytes.ready.eq(1)
            with m.If(self.bytes.valid):
                m.d.sync += [self.tx.eq(0), waiting.eq(Cat(self.bytes.payload, 1))]
        return m


class Receiver(wiring.Component):
    """Samples each bit in its middle. `valid` is a pulse; a byte with no stop bit gives none.

    `rx` may come straight from a pin.
    """

    rx: In(1, init=1)
    bytes: Out(stream.Signature(8, always_ready=True))

    def __init__(self, *, clock_hz: int, baud: int) -> None:
        self._width, self._step = divider(clock_hz, baud)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        metastable, level, before = (Signal(init=1) for _ in range(3))
        m.d.sync += Cat(metastable, level, before).eq(Cat(self.rx, metastable, level))

        phase, tick, left = Signal(self._width), Signal(), Signal(range(FRAME_BITS + 1))
        m.d.sync += [Cat(phase, tick).eq(phase + self._step), self.bytes.valid.eq(0)]
        with m.If(left == 0):
            # The edge is seen half a cycle late on average, and a tick one and a half.
            m.d.sync += [phase.eq((1 << self._width - 1) + 2 * self._step), tick.eq(0)]
            with m.If(before & ~level):
                m.d.sync += left.eq(FRAME_BITS)
        with m.Elif(tick):
            m.d.sync += left.eq(left - 1)
            with m.If(left == 1):
                m.d.sync += self.bytes.valid.eq(level)
            with m.Elif((left == FRAME_BITS) & level):  # a glitch, not a start bit
                m.d.sync += left.eq(0)
            with m.Else():
                m.d.sync += self.bytes.payload.eq(Cat(self.bytes.payload[1:], level))
        return m
