"""The access tracer.

steps ► records ► predictor ► tokens ► sender ► octets
"""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import connect, flipped

from ...accesses import (
    LONGEST_DISTANCE,
    MANY_HITS,
    MOST_HITS,
    PACKET_TOKENS,
    Span,
    Start,
    slot_of,
)
from ...config import Config
from ..fifo import Fifo
from ..instrument import instrument_ports
from ..ring import Ring
from .predictor import Predictor
from .sender import Sender, Token

_WAITING_PACKETS = 4


class _Stage(data.Struct):
    valid: 1
    recording: 1
    retired: 1
    last: 1
    slot: 8
    span: Span
    address: 32


class AccessTracer(wiring.Component):
    """An instrument that sends DATA packets under `control.data`.

    It opens a packet only when there is room for all of it, so it drops steps only between packets,
    where the next `Start` shows how many.
    """

    def __init__(self, config: Config, packet_tokens: int = PACKET_TOKENS) -> None:
        self._packet_tokens = packet_tokens
        super().__init__(instrument_ports(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        most = self._packet_tokens
        m.submodules.predictor = predictor = Predictor()
        m.submodules.tokens = tokens = Ring(Token, (2 * most - 1).bit_length())
        m.submodules.starts = starts = Fifo(Start.as_shape(), _WAITING_PACKETS)
        m.submodules.sender = sender = Sender()
        connect(m, tokens.tail, sender.tokens)
        connect(m, starts.tail, sender.starts)
        connect(m, sender.octets, flipped(self.octets))

        stage, opened, hits, weight = Signal(_Stage), Signal(), Signal(8), Signal(range(most))
        wants = stage.valid & (stage.recording | stage.last)
        room = (tokens.level <= most) & starts.head.ready
        inside = stage.valid & opened | wants & room
        waits = wants & ~inside & (self.control.lossless | stage.last)
        finished = self._take(m, stage, predictor, ~waits, starts.empty & ~sender.busy)

        record, misses, token = predictor.record, predictor.misses, tokens.head.payload
        passed = Signal.like(record.route.distance)  # since the last record
        accesses = stage.span.reads | stage.span.writes
        m.d.comb += [
            record.route.slot.eq(stage.slot),
            record.route.distance.eq(passed + (stage.retired & stage.recording)),
            record.span.eq(stage.span),
            record.address.eq(stage.address),
            predictor.learn.eq(
                inside & (accesses | ~stage.recording | (record.route.distance == LONGEST_DISTANCE))
            ),
            token.lead.eq(misses),
            token.lead.hits.eq(Mux(hits < MANY_HITS, hits, MANY_HITS)),
            token.hits.eq(hits),
            token.record.eq(record),
            token.last.eq(~stage.recording | (weight == most - 1)),
            tokens.head.valid.eq(
                predictor.learn & (misses.as_value().any() | ~stage.recording | (hits == MOST_HITS))
            ),
            starts.head.valid.eq(tokens.head.valid & token.last),
            predictor.forget.eq(starts.head.valid),
        ]
        with m.If(inside):
            m.d.sync += [opened.eq(~starts.head.valid), passed.eq(record.route.distance)]
        with m.If(predictor.learn):
            m.d.sync += [passed.eq(0), hits.eq(hits + 1)]
        with m.If(tokens.head.valid):
            m.d.sync += [hits.eq(0), weight.eq(Mux(token.last, 0, weight + 1))]

        counts, start = Signal(Start), Signal(Start)
        with m.If(finished):
            m.d.sync += counts.eq(0)
        with m.Elif(stage.valid & stage.retired & ~waits):
            m.d.sync += counts.recorded.eq(counts.recorded + stage.recording)
            m.d.sync += counts.unrecorded.eq(counts.unrecorded + ~stage.recording)
        with m.If(~opened):
            m.d.sync += start.eq(counts)
        m.d.comb += starts.head.payload.eq(Mux(opened, start, counts))
        m.d.comb += starts.head.payload.end.eq(stage.last)
        return m

    def _take(
        self, m: Module, stage: data.View, predictor: Predictor, advance: Value, drained: Value
    ) -> Value:
        """Fills the stage from the steps. Returns whether the last step is accepted."""
        steps, step, on = self.steps, self.steps.step, self.control.data
        ending = Signal()  # the last step has gone into the stage
        # An aborted instruction is an interrupt's step, and what it did access is left out.
        counted = step.retired & steps.place.recording & step.span.any()
        finished = ending & ~stage.valid & drained
        m.d.comb += [
            predictor.advance.eq(advance),
            predictor.next_slot.eq(Mux(counted, slot_of(step.pc), 0)),
            steps.ready.eq(~on | Mux(step.last, finished, advance)),
        ]
        with m.If(advance):
            m.d.sync += [
                stage.valid.eq(on & steps.valid & ~ending),
                stage.recording.eq(steps.place.recording),
                stage.retired.eq(step.retired),
                stage.last.eq(step.last),
                stage.slot.eq(predictor.next_slot),
                stage.span.eq(Mux(counted, step.span, 0)),
                stage.address.eq(Mux(counted, step.address, 0)),
                ending.eq(on & steps.valid & step.last & ~finished),
            ]
        return finished
