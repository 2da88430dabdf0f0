"""Writes the bytes of a sample."""

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...config import Config
from ...packets import size_in_bytes
from ...retire import Cause, Kind
from ...samples import (
    BLOCK_BITS,
    CAUSE_ORDER,
    FULL_STACK_EVERY,
    GROW_EVERY,
    UNIT_BITS,
    Sampling,
    sample_layout,
)
from ...steps import is_kind, place_layout, step_layout
from .branch_buffer import BranchBuffer
from .counters import SNAPSHOT_BYTES
from .stack_changes import StackChanges


def longest_sample(config: Config) -> int:
    """In bytes."""
    return 4 * config.call_depth + 6 * config.branch_buffer + size_in_bytes(sample_layout(config))


class Recorder(wiring.Component):
    """Follows every step, as it is committed. `capture`, when `idle`, samples the step in hand.

    The sample's bytes then come with no back-pressure, while later steps go by, as soon as `wait`
    is clear. That must take no longer than a snapshot.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "sampling": In(Sampling),
                "step": In(step_layout(config)),
                "place": In(place_layout(config)),
                "commit": In(1),
                "clashes": Out(1),  # the step must not be committed yet
                "forget": In(1),  # the branches so far do not lead to the next step
                "capture": In(1),
                "behind": In(config.stall_bits),
                "block": In(BLOCK_BITS),
                "offset": In(UNIT_BITS),
                "shift": In(5),
                "wait": In(1),
                "idle": Out(1),
                "number": Out(range(GROW_EVERY)),  # of samples written
                "byte": Out(8),
                "valid": Out(1),
                "last": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, step = self._config, self.step
        # Each frame and branch takes a cycle more than its bytes.
        patience = (
            SNAPSHOT_BYTES + longest_sample(config) + config.call_depth + config.branch_buffer
        )
        m.submodules.branches = branches = BranchBuffer(config.branch_buffer, patience)
        m.submodules.stack = stack = StackChanges(config)
        interrupt = is_kind(step, Kind.INTERRUPT)
        m.d.comb += [
            branches.source.eq(step.pc),
            branches.target.eq(step.target),
            branches.push.eq(self.commit & step.taken & ~interrupt & self.place.recording),
            branches.forget.eq(self.forget),
            branches.freeze.eq(self.capture),
            stack.step.eq(step),
            stack.place.eq(self.place),
            stack.commit.eq(self.commit),
            stack.freeze.eq(self.capture),
            stack.whole.eq(self.number & (FULL_STACK_EVERY - 1) == 0),
            self.clashes.eq(stack.clashes),
        ]

        sp_before = Signal.like(step.sp)
        with m.If(self.commit):
            m.d.sync += sp_before.eq(step.sp)
        fields = {
            "cause": self._find_cause(m),
            "unit": self.sampling.unit,
            "event": self.sampling.event,
            "number": self.number,
            **{name: getattr(stack, name) for name in ("context", "frames", "deeper", "kept")},
        }
        for name, value in {
            "pc": Mux(interrupt, step.target, step.pc),
            "sp": sp_before,
            "taken_branches": step.taken & step.retired,
            **{name: step[name] for name in ("foreign", "cycles", "fetch_misses", "data_misses")},
            **{name: getattr(self, name) for name in ("block", "offset", "shift")},
        }.items():
            fields[name] = Signal(len(value), name=f"sample_{name}", reset_less=True)
            with m.If(self.capture):
                m.d.sync += fields[name].eq(value)
        sample = Signal(sample_layout(config))
        m.d.comb += [sample[name].eq(value) for name, value in fields.items()]

        self._write(m, stack, branches, sample)
        return m

    def _find_cause(self, m: Module) -> Signal:
        """Takes a cycle for each cause, so it is done before the sample's last bytes are."""
        stalls = [self.step.stalls[cause.name.lower()] for cause in CAUSE_ORDER[:-1]]
        copies = [Signal(len(stall), name="stall", reset_less=True) for stall in stalls]
        behind, turn = Signal.like(self.behind), Signal(range(len(CAUSE_ORDER)))
        rest = behind - Array(copies)[turn]
        with m.If(self.capture):
            m.d.sync += [copy.eq(stall) for copy, stall in zip(copies, stalls, strict=True)]
            m.d.sync += [behind.eq(self.behind), turn.eq(0)]
        with m.Elif(~self.idle & (turn != len(copies)) & (rest >= 0)):
            m.d.sync += [behind.eq(rest), turn.eq(turn + 1)]
        cause = Signal(Cause)
        m.d.comb += cause.eq(Array(cause.value for cause in CAUSE_ORDER)[turn])
        return cause

    def _write(
        self, m: Module, stack: StackChanges, branches: BranchBuffer, sample: Signal
    ) -> None:
        size = size_in_bytes(sample.shape())
        index = Signal(range(size))
        with m.If(self.valid):
            m.d.sync += index.eq(index + 1)

        def give(bits: Signal, count: int) -> None:
            select = index[: (count - 1).bit_length()]
            m.d.comb += [self.byte.eq(Cat(bits).word_select(select, 8)), self.valid.eq(1)]

        with m.FSM():
            with m.State("idle"):
                m.d.comb += self.idle.eq(1)
                with m.If(self.capture):
                    m.next = "choose"
            with m.State("choose"):
                m.d.sync += index.eq(0)
                with m.If(self.wait):
                    pass
                with m.Elif(~stack.empty):
                    m.next = "frame"
                with m.Elif(~branches.empty):
                    m.next = "branch"
                with m.Else():
                    m.next = "sample"
            with m.State("frame"):
                give(stack.address, 4)
                with m.If(index[:2] == 3):
                    m.d.comb += stack.pop.eq(1)
                    m.next = "choose"
            with m.State("branch"):
                give(branches.branch, 6)
                with m.If(index[:3] == Mux(branches.branch.far, 5, 3)):
                    m.d.comb += branches.pop.eq(1)
                    m.next = "choose"
            with m.State("sample"):
                give(sample, size)
                with m.If(index == size - 1):
                    m.d.comb += self.last.eq(1)
                    m.d.sync += self.number.eq(self.number + 1)
                    m.next = "idle"
