"""Follows calls and returns."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..registers import Control
from ..retire import Kind
from ..steps import is_kind, place_layout, return_address, step_layout
from .stacks import Stacks


class CallStack(wiring.Component):
    """Gives a `valid` step its `place`, which holds once `known`; `commit` ends the step.

    A frame holds a return address and the caller's sp. A computed transfer to that address ends it.
    Otherwise a call or a computed transfer first ends the frames that sp has risen above, one a
    cycle. Frames past `call_depth` are only counted, and a count that has reached its highest
    value stays there until sp is back among the stored frames.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "step": In(step_layout(config)),
                "context": In(range(config.contexts)),
                "fresh": In(1),
                "valid": In(1),
                "commit": In(1),
                "control": In(Control),
                "switches": In(1),  # the step leaves its task, which will go on after the top frame
                "place": Out(place_layout(config)),
                "known": Out(1),
                "settled": Out(1),  # `stray` holds
                "stray": Out(1),  # sp is not that of the latest call
                "framed": Out(1),  # there is such a call
                "caller_sp": Out(config.stack_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, step, place = self._config, self.step, self.place
        frame = data.StructLayout({"address": config.pc_bits, "sp": config.stack_bits})
        m.submodules.frames = frames = Stacks(
            frame, contexts=config.contexts, depth=config.call_depth
        )
        m.submodules.depths = depths = Memory(
            shape=config.depth_bits, depth=config.contexts, init=[]
        )
        before, after = depths.read_port(domain="comb"), depths.write_port()

        rise = Signal(config.stack_bits)  # modular, so that the low bits of sp are enough
        level, above = ~rise.any(), ~rise[-1] & rise.any()
        calls = step.taken & is_kind(step, Kind.CALL, Kind.COMPUTED_CALL) & ~step.mark.jump
        returns = step.taken & is_kind(step, Kind.RETURN, Kind.POP)
        computed = returns | step.taken & is_kind(step, Kind.COMPUTED_JUMP)
        # With no map to name the calls that only jump, a second call at one sp replaces the first.
        replaces = level & (~self.control.jumps_marked | step.foreign)
        depth, ends = Signal(config.depth_bits), Signal()
        unwound = Signal()  # the step has ended frames by sp
        deep = (depth > config.call_depth) & ~unwound & rise[-1]
        arrives = computed & (step.target == frames.top.address) & (returns | ~rise[-1]) & ~unwound

        m.d.comb += [
            frames.context.eq(self.context),
            frames.entry.address.eq(return_address(step)),
            frames.entry.sp.eq(step.sp),
            rise.eq(step.sp - frames.top.sp),
            self.settled.eq(frames.settled),
            self.framed.eq(frames.size.any()),
            self.stray.eq(~level | ~self.framed),
            self.caller_sp.eq(frames.top.sp),
            place.context.eq(self.context),
            place.fresh.eq(self.fresh),
            depth.eq(Mux(self.fresh, 0, before.data)),
            place.depth.eq(depth),
            place.call.eq(calls),
            place.floor.eq(frames.size - ends),
            before.addr.eq(self.context),
            after.addr.eq(self.context),
            after.data.eq(place.floor + (calls & ~place.floor.all())),
            after.en.eq(self.commit),
            frames.push.eq(self.commit & calls & (frames.size < config.call_depth)),
        ]

        with m.If(~self.valid | ~frames.settled):
            pass
        with m.Elif(~frames.size.any()):
            m.d.comb += self.known.eq(1)
        with m.Elif(self.fresh):
            m.d.comb += frames.clear.eq(1)
        with m.Elif(self.switches):
            m.d.comb += [self.known.eq(1), ends.eq(1)]
        with m.Elif(deep | ~(calls | computed)):
            m.d.comb += [self.known.eq(1), place.floor.eq(depth - (returns & ~depth.all()))]
        with m.Elif(arrives):
            m.d.comb += [
                self.known.eq(1),
                ends.eq(1),
                place.returned.eq(depth == frames.size),
            ]
        with m.Elif(above | calls & replaces):
            m.d.comb += frames.pop.eq(1)
            m.d.sync += unwound.eq(1)
        with m.Else():
            m.d.comb += self.known.eq(1)
            m.d.comb += ends.eq(computed & level & (unwound | is_kind(step, Kind.RETURN)))

        with m.If(self.commit):
            m.d.comb += frames.pop.eq(ends)
            m.d.sync += unwound.eq(0)
        return m
