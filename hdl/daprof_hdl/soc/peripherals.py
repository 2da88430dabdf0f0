"""The timer and the console UART, which take their 8 KB out of the system bus."""

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .bus import REQUEST, RESPONSE, SystemBus

PAGE_BITS = 12
TIMER_LOAD, TIMER_VALUE, TIMER_CONTROL, TIMER_STATUS = 0x0, 0x4, 0x8, 0xC
UART_DATA, UART_STATUS = 0x1000, 0x1004


class TimerControl(data.Struct):
    run: 1
    irq: 1
    fiq: 1


Interrupts = wiring.Signature(
    {
        "irq": Out(1),
        "fiq": Out(1),
        # It is raised, or will be with no help from the program.
        "irq_coming": Out(1),
        "fiq_coming": Out(1),
    }
)


class Peripherals(wiring.Component):
    """They answer with no wait state, except that a console byte waits for `console.ready`."""

    upstream: In(SystemBus)
    memory: Out(SystemBus)
    base: In(32)  # a multiple of 4096
    tick: In(1)
    interrupts: Out(Interrupts)
    console: Out(stream.Signature(8))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, memory, interrupts = self.upstream, self.memory, self.interrupts

        load, value, control, pending = Signal(32), Signal(32), Signal(TimerControl), Signal()
        expires = self.tick & control.run & (value <= 1)
        with m.If(expires):
            m.d.sync += value.eq(load)
        with m.Elif(self.tick & control.run):
            m.d.sync += value.eq(value - 1)
        m.d.comb += [
            interrupts.irq.eq(control.irq & pending),
            interrupts.fiq.eq(control.fiq & pending),
            interrupts.irq_coming.eq(control.irq & (pending | control.run)),
            interrupts.fiq_coming.eq(control.fiq & (pending | control.run)),
        ]

        timer_page, uart_page = Signal(32 - PAGE_BITS), Signal(32 - PAGE_BITS)
        m.d.sync += [timer_page.eq(self.base[PAGE_BITS:]), uart_page.eq(timer_page + 1)]
        page, word = bus.address[PAGE_BITS:], bus.address[2:PAGE_BITS]
        writes = bus.lanes.any()

        m.d.comb += [getattr(memory, name).eq(getattr(bus, name)) for name in REQUEST]
        m.d.comb += self.console.payload.eq(bus.write_data)
        with m.If(bus.valid & (page == timer_page)):
            m.d.comb += bus.ack.eq(1)
            registers = {
                TIMER_LOAD: (load, [load.eq(bus.write_data), value.eq(bus.write_data)]),
                TIMER_VALUE: (value, []),
                TIMER_CONTROL: (control, [control.eq(bus.write_data)]),
                TIMER_STATUS: (pending, [pending.eq(0)]),
            }
            for offset, (register, on_write) in registers.items():
                with m.If(word == offset // 4):
                    m.d.comb += bus.read_data.eq(register)
                    with m.If(writes):
                        m.d.sync += on_write
        with m.Elif(bus.valid & (page == uart_page)):
            m.d.comb += [
                self.console.valid.eq(writes & (word == 0)),
                bus.ack.eq(~self.console.valid | self.console.ready),
                bus.read_data.eq(self.console.ready & (word == (UART_STATUS - UART_DATA) // 4)),
            ]
        with m.Else():
            m.d.comb += [memory.valid.eq(bus.valid), bus.ack.eq(memory.ack)]
            m.d.comb += [getattr(bus, name).eq(getattr(memory, name)) for name in RESPONSE]

        with m.If(expires):  # wins over a write that clears it
            m.d.sync += pending.eq(1)
        return m
