"""The terms in which each class of instruction describes its micro-operations."""

from dataclasses import dataclass

from amaranth import Module, Value
from amaranth.lib import data, enum

from ..isa import Vector
from ..stages import Control


class Wait(enum.Enum, shape=2):
    NONE = 0
    CACHES = 1
    INTERRUPT = 2


class Plan(data.Struct):
    """What the decode stage does for a micro-operation. An operand not read keeps its value."""

    a: 4
    b: 4
    c: 4
    reads_a: 1
    reads_b: 1
    reads_c: 1
    immediate_b: 1
    early: 4
    late: 4
    user_bank: 1  # for c and late
    more: 1  # micro-operations follow
    wait: Wait
    exception: Vector
    semihosting: 1
    spinning: 1


@dataclass(frozen=True)
class MicroOp:
    """Each method adds combinational statements under the module's current conditions."""

    m: Module
    instruction: Value
    step: Value  # counts the instruction's micro-operations from 0
    plan: Plan
    control: Control
    immediate: Value

    def _assign(self, view: data.View, fields: dict[str, Value]) -> None:
        self.m.d.comb += [view[name].eq(value) for name, value in fields.items()]

    def planned(self, **fields: Value) -> None:
        self._assign(self.plan, fields)

    def execute(self, **fields: Value) -> None:
        self._assign(self.control, fields)

    def transfer(self, **fields: Value) -> None:
        self._assign(self.control.transfer, fields)

    def multiply(self, **fields: Value) -> None:
        self._assign(self.control.multiply, fields)

    def read(self, **operands: Value) -> None:
        for operand, register in operands.items():
            self.planned(**{operand: register, f"reads_{operand}": 1})

    def constant(self, value: Value) -> None:
        """Use `value` as operand b."""
        self.planned(immediate_b=1)
        self.m.d.comb += self.immediate.eq(value)

    def idle_first(self) -> None:
        """Spend a cycle before the micro-operation that does the work."""
        with self.m.If(self.step == 0):
            self.planned(more=1)
            self.execute(idle=1)

    def undefined(self) -> None:
        self.planned(exception=Vector.UNDEFINED)
