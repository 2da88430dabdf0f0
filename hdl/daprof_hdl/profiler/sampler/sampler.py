"""The sampler, as an instrument."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, wiring
from amaranth.utils import exact_log2

from ...config import Config
from ...packets import PacketKind
from ...retire import Kind
from ...samples import BACKEND, COUNTED, SAMPLE_REGISTERS, SNAPSHOT_EVERY, Event
from ...steps import STALLS, is_kind
from ..instrument import instrument_ports
from ..ring import Ring
from .counters import SNAPSHOT_BYTES, Counters
from .pacer import Pacer
from .recorder import Recorder, longest_sample
from .trigger import Trigger

# Each is the log2 of a number of bytes.
_BUFFER_BITS = 13
_BACKLOG_BITS = 8


def _amounts(step: data.View) -> dict[Event, Value]:
    return {
        Event.CYCLES: step.cycles,
        Event.INSTRUCTIONS: step.retired,
        **{Event[cause.name]: step.stalls[cause.name.lower()] for cause in STALLS},
        Event.FETCH_MISSES: step.fetch_misses,
        Event.DATA_MISSES: step.data_misses,
        Event.TAKEN_BRANCHES: step.taken & step.retired,
        **{Event[f"USER{n}"]: count for n, count in enumerate(step.events)},
    }


class Sampler(wiring.Component):
    """A step is registered, counted as it moves on to the trigger, and there sampled.

    It holds up a step for no more cycles than the step took, except under `control.lossless` and
    while a call would overwrite a frame that a sample has yet to copy.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(instrument_ports(config, **SAMPLE_REGISTERS))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, steps, sampling = self._config, self.steps, self.sampling
        counters, trigger = Counters(config.stall_bits), Trigger(config.stall_bits)
        pacer, recorder = Pacer(), Recorder(config)
        done = Signal()
        for block in (counters, trigger, pacer, recorder):
            m.submodules[type(block).__name__.lower()] = ResetInserter(done)(block)
        idle, room, empty = recorder.idle, Signal(), Signal()

        # The two stages.
        step, place = (Signal.like(v, reset_less=True) for v in (steps.step, steps.place))
        backend = Signal(config.stall_bits, reset_less=True)
        waiting, in_hand, started = Signal(), Signal(), Signal()
        leaves, enters, counts = Signal(), Signal(), Signal()
        free = ~waiting | enters
        m.d.comb += [
            leaves.eq(trigger.advance & ~trigger.more),
            enters.eq(leaves & waiting & counters.ready),
            counts.eq(enters & place.recording),
            steps.ready.eq(~self.control.samples | Mux(steps.step.last, done, free)),
        ]
        with m.If(free):
            m.d.sync += [
                waiting.eq(steps.valid & ~steps.step.last & self.control.samples),
                step.eq(steps.step),
                place.eq(steps.place),
                backend.eq(sum(steps.step.stalls[cause.name.lower()] for cause in BACKEND)),
            ]
        held_step, held_place = (Signal.like(v, reset_less=True) for v in (step, place))
        with m.If(leaves):
            m.d.sync += [in_hand.eq(enters), held_step.eq(step), held_place.eq(place)]
        with m.If(enters):
            m.d.sync += started.eq(1)

        amounts = _amounts(step)
        m.d.comb += [getattr(counters, e.name.lower()).eq(amounts[e]) for e in COUNTED]
        with m.Switch(sampling.event):
            for event, amount in {**amounts, Event.BACKEND_BOUND: backend}.items():
                with m.Case(event):
                    m.d.comb += trigger.amount.eq(amount)

        able = idle & room
        # A call waits a cycle after its own sample, to learn whether it clashes with it.
        hold = trigger.fire & Mux(able, held_place.call, self.control.lossless)
        m.d.comb += [
            counters.count.eq(counts),
            trigger.counts.eq(counts),
            trigger.unit.eq(sampling.unit),
            trigger.shift.eq(pacer.shift),
            trigger.started.eq(started),
            trigger.stir.eq(in_hand),
            trigger.taken.eq(trigger.fire & (able | ~self.control.lossless)),
            trigger.advance.eq(~hold & ~(in_hand & recorder.clashes)),
            recorder.sampling.eq(sampling),
            recorder.step.eq(held_step),
            recorder.place.eq(held_place),
            recorder.commit.eq(in_hand & leaves),
            recorder.forget.eq(
                enters & (step.gap | ~place.recording | is_kind(step, Kind.INTERRUPT))
            ),
            recorder.capture.eq(trigger.fire & able),
            recorder.behind.eq(trigger.behind),
            recorder.block.eq(trigger.block),
            recorder.offset.eq(trigger.offset),
            recorder.shift.eq(pacer.shift),
            recorder.wait.eq(counters.sending),
            pacer.sampling.eq(sampling),
            pacer.started.eq(started),
            pacer.lossless.eq(self.control.lossless),
            pacer.grow.eq(recorder.last & recorder.number.all()),
            pacer.ended.eq(trigger.ended),
            pacer.aligned.eq(trigger.aligned),
            pacer.idle.eq(empty & idle & ~trigger.fire),
            pacer.dropped.eq(trigger.taken & ~able),
        ]
        self._buffer(m, counters, recorder, pacer, room, empty)

        # Snapshots: periodic ones, and the one that ends a recording.
        wanted, closed = Signal(), Signal()
        drained = steps.valid & steps.step.last & self.control.samples & ~waiting & ~in_hand
        m.d.comb += [
            counters.send.eq(wanted & able),
            counters.finish.eq(drained & able & ~closed),
            counters.status.number.eq(recorder.number),
            counters.status.event.eq(sampling.event),
        ]
        with m.If(recorder.last & recorder.number[: exact_log2(SNAPSHOT_EVERY)].all()):
            m.d.sync += wanted.eq(1)
        with m.Elif(counters.sending):
            m.d.sync += wanted.eq(0)
        with m.If(counters.closing):
            m.d.sync += closed.eq(1)
        m.d.sync += done.eq(closed & ~counters.sending & empty & ~done)
        with m.If(done):
            m.d.sync += [closed.eq(0), started.eq(0)]
        return m

    def _buffer(
        self,
        m: Module,
        counters: Counters,
        recorder: Recorder,
        pacer: Pacer,
        room: Signal,
        empty: Signal,
    ) -> None:
        """`room` is for the longest sample, so that no sample's fate depends on its length."""
        reserve_bits = (longest_sample(self._config) + SNAPSHOT_BYTES + 4).bit_length()
        bits = max(_BUFFER_BITS, reserve_bits + 2)
        m.submodules.buffer = buffer = Ring(10, bits)
        head, tail, level = buffer.head, buffer.tail, buffer.level
        m.d.sync += [
            head.payload.eq(
                Mux(
                    counters.sending,
                    Cat(counters.byte, counters.last, 1),
                    Cat(recorder.byte, recorder.last, 0),
                )
            ),
            head.valid.eq(counters.valid | recorder.valid),
            room.eq(~level[reserve_bits:bits].all()),
            pacer.backlog.eq(level[_BACKLOG_BITS:].any()),
            pacer.crowded.eq(level[bits - 1]),
        ]
        octet = self.octets.payload
        m.d.comb += [
            empty.eq(buffer.empty & ~head.valid),
            Cat(octet.byte, octet.last).eq(tail.payload),
            octet.kind.eq(Mux(tail.payload[9], PacketKind.COUNTERS, PacketKind.SAMPLE)),
            self.octets.valid.eq(tail.valid),
            tail.ready.eq(self.octets.ready),
            pacer.sent.eq(tail.valid & tail.ready & octet.last),
        ]
