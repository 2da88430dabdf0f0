"""The CPSR and the five SPSRs."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .isa import Flags, Mode, Psr, Vector, mode_entered
from .registers import Bank, bank_of

_FLAG_BITS, _CONTROL_BITS, _THUMB_BIT, _MODE_32 = 0xF800_0000, 0xFF, 0x20, 0x10


class Status(wiring.Component):
    """The CPSR's Thumb bit stays 0: the state travels with each instruction, in bit 0 of its pc."""

    cpsr: Out(Psr, init={"mode": Mode.SUPERVISOR, "irq_masked": 1, "fiq_masked": 1})
    spsr: Out(Psr)  # the CPSR, in a mode that has none
    settled: Out(Psr)  # the CPSR after the micro-operation in the memory stage

    # From the memory stage.
    saturated: In(1)
    late_flags: In(1)
    late_negative: In(1)
    late_zero: In(1)
    late_resume: In(1)

    # From the execute stage, one at a time.
    set_flags: In(1)
    flags: In(Flags)
    resume: In(1)
    enter: In(Vector)
    thumb: In(1)
    move: In(1)  # MSR
    word: In(32)
    value: In(32)

    # From the debug unit.
    force: In(1)
    forced: In(32)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cpsr, spsr, settled = self.cpsr, self.spsr, self.settled

        m.submodules.saved = saved = Memory(shape=Psr, depth=8, init=[])
        read, write = saved.read_port(domain="comb"), saved.write_port()
        m.d.comb += [
            read.addr.eq(bank_of(cpsr.mode)),
            spsr.eq(Mux(read.addr == Bank.USER, cpsr, read.data)),
            write.addr.eq(read.addr),
        ]
        resumed = spsr.as_value() & ~_THUMB_BIT | _MODE_32

        m.d.comb += [settled.eq(cpsr), settled.q.eq(cpsr.q | self.saturated)]
        with m.If(self.late_flags):
            m.d.comb += [settled.flags.n.eq(self.late_negative), settled.flags.z.eq(self.late_zero)]
        with m.If(self.late_resume):
            m.d.comb += settled.eq(resumed)

        m.d.sync += cpsr.eq(settled)
        with m.If(self.set_flags):
            m.d.sync += cpsr.flags.eq(self.flags)
        with m.Elif(self.resume):
            m.d.sync += cpsr.eq(resumed)
        with m.Elif(self.enter != Vector.NONE):
            mode = Signal(5)
            m.d.comb += [mode.eq(mode_entered(self.enter)), write.addr.eq(bank_of(mode))]
            m.d.comb += [write.en.eq(1), write.data.eq(settled), write.data.thumb.eq(self.thumb)]
            m.d.sync += [cpsr.mode.eq(mode), cpsr.irq_masked.eq(1)]
            m.d.sync += cpsr.fiq_masked.eq(cpsr.fiq_masked | (self.enter == Vector.FIQ))
        with m.Elif(self.move):
            mask = Signal(32)
            control = self.word[16] & (cpsr.mode != Mode.USER)
            m.d.comb += mask.eq(Mux(self.word[19], _FLAG_BITS, 0) | Mux(control, _CONTROL_BITS, 0))
            with m.If(self.word[22]):
                m.d.comb += write.en.eq(1)
                m.d.comb += write.data.eq(spsr.as_value() & ~mask | self.value & mask)
            with m.Else():
                merged = settled.as_value() & ~mask | self.value & mask
                m.d.sync += cpsr.eq(merged & ~_THUMB_BIT | _MODE_32)
        with m.Elif(self.force):
            m.d.sync += cpsr.eq(self.forced & (_FLAG_BITS | _CONTROL_BITS) & ~_THUMB_BIT | _MODE_32)
        return m
