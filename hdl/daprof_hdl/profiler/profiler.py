"""The whole profiler."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..config import Config
from ..packets import PacketKind, summary_layout
from ..registers import Write
from ..retire import Retire
from .accesses.access_tracer import AccessTracer
from .intake import Intake
from .loops.loop_profiler import LoopProfiler
from .packer import Packer
from .placer import Placer
from .register_file import RegisterFile
from .sampler.sampler import Sampler
from .serializer import Serializer
from .totals import Totals
from .tracer.tracer import Tracer


class Profiler(wiring.Component):
    """Listens to `retire` in every cycle, and has no way to hold up the core.

    `crowded` warns that the next step may be lost: a simulator can pause everything else on it.
    """

    retire: In(Retire)
    writes: In(stream.Signature(Write))
    link: Out(stream.Signature(8))
    crowded: Out(1)

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.registers = registers = RegisterFile()
        m.submodules.intake = intake = Intake(config, registers)
        m.submodules.placer = placer = Placer(config, registers)
        m.submodules.totals = totals = Totals(config)
        instruments: list[wiring.Component] = []
        if config.table:
            m.submodules.loops = loops = LoopProfiler(config)
            m.d.comb += totals.lost_row.eq(loops.lost_row)
            instruments.append(loops)
        if config.tracer:
            m.submodules.tracer = tracer = Tracer(config)
            instruments.append(tracer)
        if config.sampler:
            m.submodules.sampler = sampler = Sampler(config)
            instruments.append(sampler)
        if config.data:
            m.submodules.accesses = accesses = AccessTracer(config)
            instruments.append(accesses)
        m.submodules.summary = summary = Serializer(summary_layout(config), PacketKind.SUMMARY)
        m.submodules.packer = packer = Packer(len(instruments) + 1, 8 if config.detailed else 1)

        registers.supply(m, *instruments)
        connect(m, flipped(self.writes), registers.writes)
        connect(m, intake.steps, placer.queued)
        for source, sink in zip([*instruments, summary], packer.sources, strict=True):
            connect(m, source.octets, sink)
        connect(m, packer.link, flipped(self.link))

        steps, armed, summed = placer.steps, Signal(), Signal()
        served = self._share(m, steps, instruments)
        commit = steps.valid & steps.ready
        m.d.comb += [
            intake.retire.eq(self.retire),
            self.crowded.eq(intake.crowded),
            placer.armed.eq(armed & ~totals.saturated),
            totals.step.eq(steps.step),
            totals.count.eq(commit & steps.place.recording),
            totals.lost_step.eq(intake.lost),
            totals.arm.eq(registers.arm),
            packer.restart.eq(registers.arm),
            summary.parts.payload.last.eq(1),
            summary.parts.valid.eq(steps.valid & steps.step.last & served),
            steps.ready.eq(served & (~steps.step.last | summary.parts.ready)),
            registers.finished.eq(summed & packer.sent),
        ]
        m.d.sync += [
            armed.eq(registers.arm | armed & ~registers.finished),
            summed.eq(commit & steps.step.last | summed & ~packer.sent),
        ]

        record = summary.parts.payload.part
        m.d.comb += [record[name].eq(getattr(totals, name)) for name in totals.COUNTERS]
        m.d.comb += [
            record.saturated.eq(totals.saturated),
            record.recycled.eq(placer.recycled),
            record.written_first.eq(intake.written_first),
            record.written_last.eq(intake.written_last),
        ]
        return m

    def _share(
        self, m: Module, steps: wiring.PureInterface, instruments: list[wiring.Component]
    ) -> Value:
        """Offers the step to each instrument until it has taken it. Returns whether all have."""
        taken = Signal(len(instruments))
        served = taken | Cat(instrument.steps.ready for instrument in instruments)
        for instrument, done in zip(instruments, taken, strict=True):
            m.d.comb += [
                instrument.steps.step.eq(steps.step),
                instrument.steps.place.eq(steps.place),
                instrument.steps.valid.eq(steps.valid & ~done),
            ]
        with m.If(steps.valid):
            m.d.sync += taken.eq(served)
            with m.If(steps.ready):
                m.d.sync += taken.eq(0)
        return served.all()
