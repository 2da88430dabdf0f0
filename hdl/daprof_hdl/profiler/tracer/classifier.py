"""The tracer's first stage."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ... import trace
from ...config import Config
from ...registers import Control
from ...retire import Kind
from ...steps import StepStream, is_kind
from .stages import Role, Stage


class Classifier(wiring.Component):
    """Registers each step, and finds what the decoder could not know about it.

    A sync waits until the predictors' idle banks are `swept`. The last step goes on once, and is
    accepted when it has `finished`.
    """

    def __init__(self, config: Config, periods: trace.Periods) -> None:
        self._config = config
        self._periods = periods
        super().__init__(
            {
                "steps": In(StepStream(config)),
                "control": In(Control),
                "swept": In(1),
                "resync": In(1),  # make a step a sync, once it would not have to wait
                "finished": In(1),
                "stage": Out(Stage(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        steps, stage, control = self.steps, self.stage, self.control
        step, place = stage.step, stage.place
        occupied, finishing, traced = Signal(), Signal(), Signal()

        left = Signal(range(-1, self._periods.sync_steps), init=-1)  # steps before the next sync
        sync = left[-1]
        blocked = traced & sync & ~self.swept
        takes = stage.advance & ~blocked
        ends = steps.step.last & control.flow
        m.d.comb += [
            stage.valid.eq(occupied & ~blocked),
            steps.ready.eq(Mux(ends, self.finished, takes)),
        ]
        with m.If(takes):
            new = steps.step
            whole = new.retired | is_kind(new, Kind.INTERRUPT) | control.timing
            m.d.sync += [
                step.eq(new),
                place.eq(steps.place),
                occupied.eq(steps.valid & ~finishing & (control.flow | ~new.last)),
                traced.eq(steps.valid & control.flow & steps.place.recording & whole & ~new.last),
                finishing.eq(steps.valid & ends),
            ]
        with m.If(self.finished):
            m.d.sync += finishing.eq(0)

        role = self._classify(m, sync)
        with m.If(traced & ~blocked):
            m.d.comb += stage.role.eq(role)
        with m.If(stage.advance & stage.role.traced):
            m.d.sync += left.eq(Mux(sync, self._periods.sync_steps - 2, left - 1))
        with m.If(self.resync & self.swept & ~sync | self.finished):
            m.d.sync += left.eq(-1)
        return m

    def _classify(self, m: Module, sync: Signal) -> Signal:
        stage = self.stage
        step, place = stage.step, stage.place
        role = Signal(Role)

        known = step.retired & ~step.foreign
        direct = known & step.taken & is_kind(step, Kind.CALL)
        computed = known & step.taken & is_kind(step, *trace.COMPUTED)
        returned = computed & place.returned
        unusual = ~role.operates & (place.call | (place.depth != place.floor))
        pops = Mux(returned, 0, place.depth - place.floor)
        m.d.comb += stage.operation.eq(Cat(place.call ^ direct, computed & ~returned, pops))

        # What the decoder knows, and what it has yet to hear.
        expected, context = Signal.like(step.pc), Signal.like(place.context)
        foreign, adrift = Signal(), Signal()
        told = Signal(self._config.contexts)
        fresh, resumed, lost = Signal(), Signal(), Signal()
        forgets = sync | role.resumed | role.lost
        moved = (place.context != context) | (step.foreign != foreign) | adrift
        moved |= known & (step.pc != expected)
        m.d.comb += [
            role.traced.eq(1),
            role.sync.eq(sync),
            role.operates.eq(direct | computed),
            role.literal.eq(step.retired & (unusual | step.taken & is_kind(step, Kind.TRAP))),
            role.walked.eq(known & ~role.literal),
            role.conditional.eq(role.walked & step.conditional & ~is_kind(step, Kind.TRAP)),
            role.fresh.eq(fresh | place.fresh),
            role.resumed.eq(resumed),
            role.lost.eq(lost | step.gap),
            role.stack.eq(forgets | ~told.bit_select(place.context, 1)),
            role.noted.eq(role.stack | moved | role.fresh | role.literal | ~step.retired),
        ]

        with m.If(stage.advance & stage.role.traced):
            m.d.sync += [
                expected.eq(step.target),
                context.eq(place.context),
                foreign.eq(step.foreign),
                adrift.eq(role.literal),
                told.eq(Mux(forgets, 0, told) | 1 << place.context),
                Cat(fresh, resumed, lost).eq(0),
            ]
        with m.Elif(stage.advance & stage.valid):
            recording = place.recording & ~step.last
            m.d.sync += [
                fresh.eq(recording & role.fresh),
                lost.eq(recording & role.lost),
                resumed.eq((resumed | ~place.recording) & ~step.last),
            ]
        return role
