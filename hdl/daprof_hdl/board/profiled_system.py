"""The system with its RAM, and the profiler that listens to it."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from amaranth.utils import exact_log2

from ..profiler.profiler import Profiler
from ..profiler.ring import Ring
from ..registers import Write
from ..soc.bus import REQUEST, RESPONSE
from ..soc.debug_registers import DebugPort
from ..soc.on_chip import Ram
from ..soc.system import System
from .config import PERIPHERAL_BASE, BoardConfig
from .protocol import CONSOLE_BYTES, Events


class ProfiledSystem(wiring.Component):
    """Starts halted. The profiler's packets and the console's bytes each wait in a buffer."""

    debug: In(DebugPort)
    writes: In(stream.Signature(Write))
    packets: Out(stream.Signature(8))
    console: Out(stream.Signature(8))
    console_level: Out(16)
    events: Out(Events)
    cycles: Out(64)
    last_step: In(1)  # a pulse

    def __init__(self, config: BoardConfig) -> None:
        self._config = config
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.system = system = System(
            instruction_cache=config.instruction_cache, data_cache=config.data_cache
        )
        m.submodules.ram = ram = Ram(base=config.ram_base, size=config.ram_size)
        m.submodules.profiler = profiler = Profiler(config.profiler)
        m.submodules.buffer = buffer = Ring(8, exact_log2(config.buffer_size))
        m.submodules.console = console = Ring(8, exact_log2(CONSOLE_BYTES))

        # The RAM covers most of the chip, so a request gets a cycle of its own to cross it.
        bus = system.memory
        m.d.sync += [getattr(ram.bus, name).eq(getattr(bus, name)) for name in REQUEST]
        m.d.sync += ram.bus.valid.eq(bus.valid & ~bus.ack)
        m.d.comb += [getattr(bus, name).eq(getattr(ram.bus, name)) for name in ("ack", *RESPONSE)]

        connect(m, flipped(self.debug), system.debug)
        connect(m, flipped(self.writes), profiler.writes)
        connect(m, profiler.link, buffer.head)
        connect(m, buffer.tail, flipped(self.packets))
        connect(m, system.console, console.head)
        connect(m, console.tail, flipped(self.console))

        # A register lets the profiler lie apart from the core.
        retire, ending, ended = profiler.retire, Signal(), Signal()
        m.d.sync += [
            retire.eq(system.retire),
            retire.active.eq(system.retire.active & ~ended),
            ending.eq(ending | self.last_step),
            ended.eq(ended | ending & system.retire.active & system.retire.valid),
            self.cycles.eq(self.cycles + retire.active),
        ]
        m.d.comb += [
            system.peripheral_base.eq(PERIPHERAL_BASE),
            self.console_level.eq(console.level + console.tail.valid),
            self.events.halted.eq(system.reason.any()),
            self.events.console.eq(console.tail.valid),
            self.events.drained.eq(profiler.writes.ready & buffer.empty),
        ]
        return m
