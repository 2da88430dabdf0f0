"""The debug unit: halts and resumes the core, and reaches its registers and memory."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arm9.bus import RunControl
from ..arm9.isa import Vector
from .bus import SystemBus
from .cache import Patch
from .debug_registers import CATCH_ALL, DebugPort, DebugRegister, Reason
from .peripherals import Interrupts


class DebugUnit(wiring.Component):
    """The core halts between instructions, with its stores in memory.

    With an `entry` the core starts there after reset. With none it waits, halted.
    """

    port: In(DebugPort)
    core: Out(RunControl)
    bus: Out(SystemBus)
    patch: Out(Patch)
    interrupts: In(Interrupts)
    quiet: In(1)  # no fetch and no store is under way
    reason: Out(4, init=Reason.REQUEST)

    def __init__(self, entry: int | None = None) -> None:
        super().__init__()
        self._pc = Signal(32, init=entry or 0)
        self._resume = Signal(init=entry is not None)
        self._requested = Signal()
        self._catch = Signal(8, init=CATCH_ALL)
        self._breakpoint = Signal(32)
        self._cause = Signal(4)  # the reason for the halt, until the host moves the pc

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._halt_and_resume(m)
        self._serve_host(m)
        return m

    def _halt_and_resume(self, m: Module) -> None:
        core, interrupts, cause = self.core, self.interrupts, self._cause
        exception = core.exception.as_value()

        # The first instruction after a halt does not halt for the same thing again.
        past_breakpoint = cause != Reason.NONE
        past_event = past_breakpoint & (cause != Reason.BREAKPOINT) & (cause != Reason.REQUEST)
        interruptible = (
            interrupts.irq_coming & ~core.status.irq_masked
            | interrupts.fiq_coming & ~core.status.fiq_masked
        )
        displaced = exception.matches(Vector.DATA_ABORT, Vector.IRQ, Vector.FIQ)
        at_breakpoint = self._breakpoint == Cat(Const(1), core.pc[1:])

        wanted, conditional = Signal(4), Signal()
        with m.If(core.sleeping):
            with m.If(self._requested):
                m.d.comb += wanted.eq(Reason.REQUEST)
            with m.Elif(~interrupts.irq_coming & ~interrupts.fiq_coming):
                m.d.comb += wanted.eq(Reason.STUCK)
        with m.Elif(core.starting & ~past_event):
            with m.If(at_breakpoint & ~displaced & ~past_breakpoint):
                m.d.comb += wanted.eq(Reason.BREAKPOINT)
            with m.Elif(self._catch.bit_select(exception, 1)):
                m.d.comb += [wanted.eq(exception), conditional.eq(1)]
            with m.Elif(core.semihosting):
                m.d.comb += [wanted.eq(Reason.SEMIHOSTING), conditional.eq(1)]
            with m.Elif(core.spinning & ~interruptible):
                m.d.comb += [wanted.eq(Reason.STUCK), conditional.eq(1)]
            with m.Elif(self._requested & ~displaced & ~core.resuming):
                m.d.comb += wanted.eq(Reason.REQUEST)

        m.d.comb += [
            core.halted.eq(self.reason != Reason.NONE),
            core.hold.eq(core.halted | wanted.any()),
        ]
        # The host may have changed the code. Only a data abort cannot be fetched again.
        m.d.comb += core.restart.eq(self._resume & (cause != Reason.DATA_ABORT))
        with m.If(self._resume):
            m.d.sync += [self.reason.eq(Reason.NONE), self._resume.eq(0)]
        with m.Elif(~core.halted & wanted.any() & core.drained & self.quiet):
            m.d.sync += [cause.eq(wanted), core.resuming.eq(1)]
            with m.If(core.passes | ~conditional):
                m.d.sync += [self.reason.eq(wanted), self._pc.eq(core.pc), self._requested.eq(0)]
        with m.Elif(core.issued):
            m.d.sync += [cause.eq(Reason.NONE), core.resuming.eq(0)]

    def _serve_host(self, m: Module) -> None:
        port, core, bus, patch = self.port, self.core, self.bus, self.patch

        busy, register, lanes, value = Signal(), Signal(5), Signal(4), Signal(32)
        address, looked_up = Signal(30), Signal()
        m.d.comb += [
            core.register.eq(register),
            core.value.eq(Mux(self._resume, self._pc, value)),
            bus.address[2:].eq(address),
            bus.lanes.eq(lanes),
            bus.write_data.eq(value),
            bus.host.eq(1),
            patch.address.eq(bus.address),
            patch.lanes.eq(lanes),
            patch.value.eq(value),
        ]
        writes = lanes.any()
        registers = {
            DebugRegister.PC: (self._pc, [self._pc.eq(value), self._cause.eq(Reason.NONE)]),
            DebugRegister.CPSR: (core.status, []),
            DebugRegister.ADDRESS: (bus.address, [address.eq(value[2:])]),
            DebugRegister.RUN: (
                self.reason,
                [self._resume.eq(value[0] & core.halted), self._requested.eq(~value[0])],
            ),
            DebugRegister.CATCH: (self._catch, [self._catch.eq(value & CATCH_ALL)]),
            DebugRegister.BREAKPOINT: (self._breakpoint, [self._breakpoint.eq(value)]),
            DebugRegister.FAULT_ADDRESS: (core.fault_address, []),
        }

        m.d.sync += port.done.eq(0)
        with m.If(port.valid):
            m.d.sync += [busy.eq(1), register.eq(port.register), looked_up.eq(0)]
            m.d.sync += [lanes.eq(port.lanes), value.eq(port.write_data)]
        with m.Elif(busy):
            m.d.sync += [busy.eq(0), port.done.eq(1), port.error.eq(0)]
        with m.If(busy):
            with m.If(~core.halted & (register <= DebugRegister.MEMORY)):
                m.d.sync += port.error.eq(1)
            with m.Elif(register < DebugRegister.PC):
                m.d.comb += core.write_register.eq(writes)
                m.d.sync += port.read_data.eq(core.register_value)
            with m.Elif(register == DebugRegister.MEMORY):
                m.d.comb += [patch.valid.eq(writes), bus.valid.eq(looked_up)]
                m.d.sync += [looked_up.eq(1), busy.eq(~bus.ack), port.done.eq(bus.ack)]
                m.d.sync += [port.read_data.eq(bus.read_data), port.error.eq(bus.error)]
                m.d.sync += address.eq(address + bus.ack)
            with m.Else():
                m.d.comb += core.write_status.eq(writes & (register == DebugRegister.CPSR))
                for number, (content, on_write) in registers.items():
                    with m.If(register == number):
                        m.d.sync += port.read_data.eq(content)
                        with m.If(writes):
                            m.d.sync += on_write
