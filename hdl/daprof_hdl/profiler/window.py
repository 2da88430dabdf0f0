"""Chooses the steps that are recorded."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..registers import WINDOW_REGISTERS
from ..retire import Kind
from ..steps import is_kind, place_layout, step_layout


class Window(wiring.Component):
    """`open` tells whether the step is recorded; `commit` ends the step, and `arm` starts over.

    The instruction at the start is inside the window, and the one at the stop is not.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                **{name: In(shape) for name, shape in WINDOW_REGISTERS.items()},
                "step": In(step_layout(config)),
                "place": In(place_layout(config)),
                "commit": In(1),
                "arm": In(1),
                "open": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step, place, mode = self.step, self.place, self.window_mode
        inside, chosen = Signal(), Signal()
        skips, openings = Signal(32), Signal(32)
        context, depth = Signal.like(place.context), Signal.like(place.depth)

        stops = mode.stop & step.retired & (step.pc[1:] == self.window_stop[1:])
        stays = inside & ~stops
        starts = mode.start & ~stays & step.retired & (step.pc[1:] == self.window_start[1:])
        skipped = skips != self.window_skip
        wanted = ~skipped & ((openings != self.window_count) | (self.window_count == 0))
        m.d.comb += self.open.eq(stays & chosen | starts & wanted)

        own = starts | (place.context == context)
        frame = Mux(starts, place.depth, depth)
        resumes = step.taken & is_kind(step, Kind.RESUME)
        leaves = (place.floor < frame) | resumes & (place.floor == frame)
        with m.If(self.arm):
            m.d.sync += [inside.eq(~mode.start), chosen.eq(1), skips.eq(0), openings.eq(0)]
        with m.Elif(self.commit):
            m.d.sync += inside.eq((stays | starts) & ~(mode.start & ~mode.stop & own & leaves))
            with m.If(starts):
                m.d.sync += [chosen.eq(wanted), context.eq(place.context), depth.eq(place.depth)]
                m.d.sync += [skips.eq(skips + skipped), openings.eq(openings + wanted)]
        return m
