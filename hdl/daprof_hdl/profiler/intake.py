"""The part of the profiler that keeps the core's pace: from the retire bus into the queue."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..config import Config
from ..retire import Retire
from ..steps import step_layout
from .code_guard import CodeGuard
from .marks import Marks
from .register_file import RegisterFile
from .step_queue import StepQueue
from .stepper import Stepper


class Intake(wiring.Component):
    def __init__(self, config: Config, registers: RegisterFile) -> None:
        self._config, self._registers = config, registers
        super().__init__(
            {
                "retire": In(Retire),
                "steps": Out(stream.Signature(step_layout(config))),
                "lost": Out(1),
                "crowded": Out(1),
                "written_first": Out(30),
                "written_last": Out(30),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, registers = self._config, self._registers
        m.submodules.stepper = stepper = Stepper(config)
        m.submodules.marks = marks = Marks(config)
        m.submodules.queue = queue = StepQueue(config)
        registers.supply(m, stepper)
        connect(m, queue.steps, flipped(self.steps))
        m.d.comb += [
            stepper.retire.eq(self.retire),
            stepper.finish.eq(registers.finish),
            marks.moves.eq(stepper.moves),
            marks.next_pc.eq(stepper.next_pc),
            marks.pc.eq(stepper.step.pc),
            marks.store.eq(registers.store),
            marks.store_slot.eq(registers.writes.payload.number),
            marks.store_value.eq(registers.writes.payload.value),
            queue.step.eq(stepper.step),
            queue.step.mark.eq(marks.mark),
            queue.step.slot.eq(marks.slot),
            queue.valid.eq(stepper.valid),
            queue.finish.eq(registers.finish),
            self.lost.eq(queue.lost),
            self.crowded.eq(queue.crowded),
        ]
        if config.guarded:
            m.submodules.guard = guard = CodeGuard()
            registers.supply(m, guard)
            m.d.comb += [
                guard.retire.eq(self.retire),
                guard.pc.eq(stepper.step.pc),
                queue.step.foreign.eq(guard.foreign),
                self.written_first.eq(guard.written_first),
                self.written_last.eq(guard.written_last),
            ]
        return m
