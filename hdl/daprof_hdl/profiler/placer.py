"""Gives each step its place: context, call depth, and whether it is recorded."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..config import Config
from ..steps import StepStream, step_layout
from .call_stack import CallStack
from .contexts import Contexts
from .register_file import RegisterFile
from .window import Window


class Placer(wiring.Component):
    def __init__(self, config: Config, registers: RegisterFile) -> None:
        self._config, self._registers = config, registers
        super().__init__(
            {
                "queued": In(stream.Signature(step_layout(config))),
                "armed": In(1),
                "steps": Out(StepStream(config)),
                "recycled": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, step, steps = self._config, self.queued.payload, self.steps
        m.submodules.contexts = contexts = Contexts(config)
        m.submodules.calls = calls = CallStack(config)
        self._registers.supply(m, contexts, calls)
        commit = steps.valid & steps.ready
        recording = self.armed & ~step.last
        m.d.comb += [
            contexts.step.eq(step),
            contexts.valid.eq(self.queued.valid & calls.settled),
            contexts.stray.eq(calls.stray),
            contexts.framed.eq(calls.framed),
            contexts.caller_sp.eq(calls.caller_sp),
            calls.switches.eq(contexts.switches),
            contexts.commit.eq(commit),
            calls.step.eq(step),
            calls.context.eq(contexts.context),
            calls.fresh.eq(contexts.fresh),
            calls.valid.eq(contexts.known),
            calls.commit.eq(commit),
            steps.step.eq(step),
            steps.place.eq(calls.place),
            steps.valid.eq(calls.known),
            self.queued.ready.eq(commit),
            self.recycled.eq(contexts.recycled),
        ]
        if config.window:
            m.submodules.window = window = Window(config)
            self._registers.supply(m, window)
            m.d.comb += [
                window.step.eq(step),
                window.place.eq(calls.place),
                window.commit.eq(commit),
                window.arm.eq(self._registers.arm),
            ]
            recording &= window.open
        m.d.comb += steps.place.recording.eq(recording)
        return m
