"""Turns steps into loop events. The loop map is one source of them, and discovery the other."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...config import Config
from ...packets import key_layout
from ...registers import Control
from ...retire import Kind
from ...steps import StepStream, is_kind


def event_layout(config: Config) -> data.StructLayout:
    """Something that happens at one step, and the time from there to the next event.

    With no `rank` and no `key.discovered`, only the context, the depth or the time has changed.
    """
    return data.StructLayout(
        {
            "context": range(config.contexts),
            "fresh": 1,
            "depth": config.depth_bits,
            "key": key_layout(config),
            "rank": config.level_bits,  # of a mark
            "span": config.span_bits - 1,  # half the bytes from a discovered header to its branch
            "header": 1,
            "retired": 1,
            "recording": 1,
            "last": 1,
            "cycles": config.stall_bits + 2,  # recorded ones only
        }
    )


class Events(wiring.Component):
    """Steps between events only add their cycles, which gives the engine time to catch up.

    Discovery reports where each jump goes, taken or not. A short backward one goes to a header.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "steps": In(StepStream(config)),
                "control": In(Control),
                "events": Out(stream.Signature(event_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, step, place = self._config, self.steps.step, self.steps.place
        event = self.events.payload

        landed, looped, span = Signal(), Signal(), Signal.like(event.span)
        interrupt = is_kind(step, Kind.INTERRUPT)
        marked = step.mark.rank.any() & ~interrupt
        discovered = landed & ~marked & ~interrupt
        moved = place.fresh | (place.context != event.context) | (place.depth != event.depth)
        begins = marked | discovered | moved | event.cycles[-1] | step.last
        m.d.comb += [
            self.events.valid.eq(event.last | self.steps.valid & begins),
            self.steps.ready.eq(~event.last & (~begins | self.events.ready)),
        ]
        with m.If(event.last & self.events.ready):
            m.d.sync += event.eq(0)

        with m.If(self.steps.valid & self.steps.ready):
            cycles = Mux(place.recording, step.cycles, 0)
            m.d.sync += event.cycles.eq(Mux(begins, 0, event.cycles) + cycles)
            with m.If(begins):
                m.d.sync += [
                    event.context.eq(place.context),
                    event.fresh.eq(place.fresh),
                    event.depth.eq(place.depth),
                    event.key.index.eq(Mux(marked, step.slot, step.pc[1:])),
                    event.key.discovered.eq(discovered),
                    event.rank.eq(Mux(marked, step.mark.rank, 0)),
                    event.span.eq(span),
                    event.header.eq(marked & step.mark.header | discovered & looped),
                    event.retired.eq(step.retired | discovered),
                    event.recording.eq(place.recording),
                    event.last.eq(step.last),
                ]

            back = (step.pc[1:] - step.target[1:])[: config.pc_bits - 1]
            jumps = is_kind(step, Kind.JUMP, Kind.COMPUTED_JUMP)
            m.d.sync += [
                landed.eq(jumps & (self.control.discover | step.foreign)),
                looped.eq(is_kind(step, Kind.JUMP) & ~back[len(span) :].any()),
                span.eq(back),
            ]
        return m
