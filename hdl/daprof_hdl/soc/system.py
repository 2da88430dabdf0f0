"""The core with its caches, peripherals, debug unit and tap: all but the memory."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..arm9.bus import Arm9Bus, observe, observed
from ..arm9.core import Core
from ..arm9.cp15 import cache_type
from ..retire import Retire
from ..taps.arm9 import Arm9Tap
from .bus import Arbiter, SystemBus
from .cache import Cache
from .debug import DebugUnit
from .debug_registers import DebugPort
from .peripherals import Peripherals
from .write_buffer import WriteBuffer


class System(wiring.Component):
    """Cache sizes are in bytes. With an `entry` it runs from reset; with none it starts halted."""

    memory: Out(SystemBus)
    debug: In(DebugPort)
    console: Out(stream.Signature(8))
    peripheral_base: In(32, init=0xF000_0000)
    retire: Out(Retire)
    core_bus: Out(observed(Arm9Bus))  # what the tap sees
    reason: Out(4)  # a `Reason`; NONE while the core runs

    def __init__(
        self, *, instruction_cache: int = 16384, data_cache: int = 16384, entry: int | None = None
    ) -> None:
        self._sizes = (instruction_cache, data_cache)
        self._entry = entry
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = Core(cache_type=cache_type(*self._sizes))
        m.submodules.instruction_cache = instructions = Cache(self._sizes[0], read_only=True)
        m.submodules.data_cache = data = Cache(self._sizes[1], read_only=False)
        m.submodules.write_buffer = buffer = WriteBuffer()
        m.submodules.peripherals = peripherals = Peripherals()
        m.submodules.debug = debug = DebugUnit(self._entry)
        m.submodules.tap = tap = Arm9Tap()

        connect(m, core.bus.fetch, instructions.port)
        connect(m, core.bus.data, data.port)
        connect(m, core.instruction_cache, instructions.invalidate)
        connect(m, core.data_cache, data.invalidate)
        connect(m, data.stores, buffer.stores)

        # The write buffer goes first, so that no read overtakes a store.
        initiators = (buffer.bus, data.bus, instructions.bus, debug.bus)
        m.submodules.arbiter = arbiter = Arbiter(len(initiators))
        for initiator, port in zip(initiators, arbiter.initiators, strict=True):
            connect(m, initiator, port)
        connect(m, arbiter.bus, peripherals.upstream)
        connect(m, peripherals.memory, flipped(self.memory))
        connect(m, peripherals.console, flipped(self.console))

        connect(m, flipped(self.debug), debug.port)
        connect(m, debug.core, core.debug)
        connect(m, debug.patch, instructions.patch, data.patch)
        connect(m, peripherals.interrupts, debug.interrupts)
        observe(m, core.bus, self.core_bus)
        observe(m, core.bus, tap.bus)
        m.d.comb += [
            core.irq.eq(peripherals.interrupts.irq),
            core.fiq.eq(peripherals.interrupts.fiq),
            peripherals.base.eq(self.peripheral_base),
            peripherals.tick.eq(core.bus.executed.active),
            debug.quiet.eq(core.bus.fetch.ready & ~buffer.bus.valid),
            self.reason.eq(debug.reason),
            self.retire.eq(tap.retire),
        ]
        return m
