"""The tracer's second stage."""

from itertools import pairwise

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ... import trace
from ...config import Config
from ...registers import Control
from ...steps import STALLS
from .stages import Misses, Role, Stage
from .table import Sweep, Table


def _strays(stage: wiring.PureInterface) -> Value:
    return stage.role.operates & (stage.operation & trace.STRAYS).any()


class Predictor(wiring.Component):
    """Passes each step on three stages later, with the guesses about it that were `misses`.

    A sync changes to the tables' other banks, which must be `swept`.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "before": In(Stage(config)),
                "control": In(Control),
                "after": Out(Stage(config)),
                "misses": Out(Misses),
                "swept": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        before, after = self.before, self.after
        reading, middle = Stage(self._config).create(), Stage(self._config).create()
        self._middle = middle
        misses = Signal(Misses)
        m.d.comb += before.advance.eq(after.advance)
        with m.If(after.advance):
            m.d.sync += self.misses.eq(misses)
            for name in ("valid", "step", "place", "role", "operation"):
                for source, sink in pairwise((before, reading, middle, after)):
                    m.d.sync += getattr(sink, name).eq(getattr(source, name))

        tables = {
            "directions": self._directions(m, middle.role, misses.direction),
            "operations": self._operations(m, middle.role, misses.operation),
            "targets": self._targets(m, misses.target),
            "stalls": self._stalls(m, middle.role, misses.stalls),
        }
        sweep = self._sweep(m, Cat(table.store_state for table in tables.values()).any())
        for name, table in tables.items():
            m.submodules[name] = table
            m.d.comb += [table.advance.eq(after.advance), table.sweep.eq(sweep)]
            m.d.comb += table.bank.eq(~sweep.bank ^ before.role.sync)
        return m

    def _sweep(self, m: Module, busy: Value) -> Signal:
        sweep = Signal(Sweep)
        # These describe the memories, which a reset does not clear.
        idle = Signal(reset_less=True)
        cleared = Signal(len(sweep.slot) + 1, init=1 << len(sweep.slot), reset_less=True)
        m.d.comb += [
            self.swept.eq(cleared[-1]),
            sweep.slot.eq(cleared),
            sweep.bank.eq(idle),
            sweep.clears.eq(~self.swept),
        ]
        with m.If(self.after.advance & self.before.role.sync):
            m.d.sync += [idle.eq(~idle), cleared.eq(0)]
        with m.Elif(sweep.clears & ~busy):
            m.d.sync += cleared.eq(cleared + 1)
        return sweep

    def _directions(self, m: Module, role: Role, miss: Value) -> Table:
        before, taken = self.before, self._middle.step.taken
        table = Table(trace.DIRECTION_BITS, 2)
        kept = Signal.like(table.slot)
        history = Mux(before.role.sync, 0, kept)
        with m.If(before.advance):
            moved = trace.next_history(history, before.step.taken)
            m.d.sync += kept.eq(Mux(before.role.conditional, moved, history))

        counter = table.state ^ trace.FIRST_COUNTER
        m.d.comb += [
            table.slot.eq(trace.direction_slot(before.step.pc, history)),
            table.new_state.eq(
                Cat(~counter[0], counter[0] ^ counter[1] ^ ~taken) ^ trace.FIRST_COUNTER
            ),
            table.store_state.eq(role.conditional & (counter != taken.replicate(2))),
            miss.eq(role.conditional & (counter[1] != taken)),
        ]
        return table

    def _operations(self, m: Module, role: Role, miss: Value) -> Table:
        table = Table(trace.OPERATION_BITS, trace.KEPT_OPERATION_BITS)
        m.d.comb += [
            table.slot.eq(trace.operation_slot(self.before.step.pc)),
            table.new_state.eq(self._middle.operation),
            table.store_state.eq(miss),
            miss.eq(role.operates & (table.state != self._middle.operation)),
        ]
        return table

    def _targets(self, m: Module, miss: Value) -> Table:
        before, middle = self.before, self._middle
        table = Table(trace.TARGET_BITS, 1, 32)
        kept = Signal.like(table.slot)
        path = Mux(before.role.sync, 0, kept)
        with m.If(before.advance):
            moved = trace.next_path(path, before.step.target)
            m.d.sync += kept.eq(Mux(_strays(before), moved, path))

        wrong = ~table.state | (table.value != middle.step.target)
        m.d.comb += [
            table.slot.eq(trace.target_slot(before.step.pc, path)),
            table.new_state.eq(1),
            table.new_value.eq(middle.step.target),
            table.store_state.eq(_strays(middle)),
            table.store_value.eq(_strays(middle)),
            miss.eq(_strays(middle) & wrong),
        ]
        return table

    def _stalls(self, m: Module, role: Role, miss: Value) -> Table:
        step = self._middle.step
        stalls = [step.stalls[cause.name.lower()] for cause in STALLS]
        kept = list(zip(stalls, trace.KEPT_STALL_BITS, strict=True))
        low, high = Cat(n[:bits] for n, bits in kept), Cat(n[bits:] for n, bits in kept)
        tag = trace.stall_tag(step.pc, step.taken)[: trace.TAG_BITS]
        table = Table(trace.STALL_BITS, 2, len(tag) + len(low))
        own = role.walked & (table.state != trace.EMPTY) & (table.value[: len(tag)] == tag)
        usual = Mux(role.walked & step.taken, trace.TAKEN_FLUSH, 0)  # flushes come first in `low`
        wrong = high.any() | Mux(own, table.value[len(tag) :] != low, usual != low)
        learns, steady = self.control.timing & role.walked, table.state == trace.STEADY
        m.d.comb += [
            table.slot.eq(trace.stall_slot(self.before.step.pc, self.before.step.taken)),
            table.new_state.eq(Mux(wrong, trace.WEAK, trace.STEADY)),
            table.new_value.eq(Cat(tag, low)),
            table.store_state.eq(learns & (wrong | own & ~steady)),
            table.store_value.eq(learns & wrong & ~steady),
            miss.eq(self.control.timing & role.traced & wrong),
        ]
        return table
