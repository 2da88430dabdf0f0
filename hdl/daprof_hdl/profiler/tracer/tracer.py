"""The tracer.

steps ► classifier ► predictor ► composer ► messages ► splitter ► coder ► bytes ► octets
"""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.utils import ceil_log2

from ... import trace
from ...config import Config
from ...packets import PacketKind
from ...steps import STALLS
from ..instrument import instrument_ports
from ..ring import Ring
from .classifier import Classifier
from .coder import Byte, Coder
from .composer import Composer, most_messages
from .predictor import Predictor
from .splitter import Splitter
from .stages import message_layout, operation_bits

_BURST = 256  # messages that can always wait for the coder, which writes a bit a cycle


def longest_packet(config: Config, periods: trace.Periods) -> int:
    """A bound on the bytes of a payload."""

    def bits(width: int, code: trace.Code) -> int:
        return max(code.order + 1, 2 * width - code.order)

    step = 2 * (1 + 2 * trace.PACKET_STEPS.bit_length())  # a tagged run and a tagged distance
    step += bits(2, trace.CORRECTION) + bits(operation_bits(config), trace.OPERATION)
    step += bits(32, trace.TARGET) + trace.CAUSES.order
    step += len(STALLS) * bits(config.stall_bits, trace.STALL)
    words = most_messages(config) * bits(32, trace.WIDE)
    return ((periods.packet_weight // trace.HEAVY + 3) * step + words) // 8


class Tracer(wiring.Component):
    """An instrument that sends TRACE packets under `control.flow`."""

    def __init__(self, config: Config, periods: trace.Periods | None = None) -> None:
        self._config = config
        self._periods = periods or trace.Periods()
        super().__init__(instrument_ports(config, **trace.TRACE_REGISTERS))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, periods = self._config, self._periods
        m.submodules.classifier = classifier = Classifier(config, periods)
        m.submodules.predictor = predictor = Predictor(config)
        m.submodules.composer = composer = Composer(config, periods)
        m.submodules.splitter = splitter = Splitter(config)
        m.submodules.coder = coder = Coder()
        waiting = ceil_log2(_BURST + most_messages(config))
        m.submodules.messages = messages = Ring(message_layout(config), waiting)
        m.submodules.buffer = buffer = Ring(Byte, ceil_log2(longest_packet(config, periods)))
        wiring.connect(m, wiring.flipped(self.steps), classifier.steps)
        wiring.connect(m, classifier.stage, predictor.before)
        wiring.connect(m, predictor.after, composer.stage)
        wiring.connect(m, messages.tail, splitter.messages)
        wiring.connect(m, splitter.numbers, coder.numbers)
        wiring.connect(m, coder.bytes, buffer.head)
        for block in (classifier, predictor, composer, splitter):
            m.d.comb += block.control.eq(self.control)

        packets = self._release(m, buffer)
        coding = messages.head.valid | ~messages.empty | splitter.numbers.valid | coder.busy
        room = most_messages(config) + 4  # two more than it needs, as this comes late
        m.d.sync += [
            composer.crowded.eq(messages.level >= (1 << waiting) - room),
            composer.drained.eq(~coding & ~packets.any()),
        ]
        m.d.comb += [
            messages.head.payload.eq(composer.messages.payload),
            messages.head.valid.eq(composer.messages.valid),
            classifier.swept.eq(predictor.swept),
            classifier.resync.eq(composer.resync),
            classifier.finished.eq(composer.finished),
            composer.misses.eq(predictor.misses),
            composer.swept.eq(predictor.swept),
        ]
        return m

    def _release(self, m: Module, buffer: Ring) -> Signal:
        """Offers the buffer's bytes once their packet is whole. Returns how many packets are."""
        octets, byte = self.octets, Signal(Byte)
        packets = Signal.like(buffer.level)
        arrives = buffer.head.valid & buffer.head.ready & buffer.head.payload.last
        leaves = octets.valid & octets.ready & byte.last
        with m.If(arrives != leaves):
            m.d.sync += packets.eq(packets + Mux(arrives, 1, -1))
        with m.If(octets.ready | ~octets.valid):
            m.d.comb += buffer.tail.ready.eq(packets.any() & ~leaves)
            m.d.sync += byte.eq(buffer.tail.payload)
            m.d.sync += octets.valid.eq(buffer.tail.valid & buffer.tail.ready)
        m.d.comb += [
            octets.payload.byte.eq(byte.byte),
            octets.payload.last.eq(byte.last),
            octets.payload.kind.eq(PacketKind.TRACE),
        ]
        return packets
