"""The system with block RAM as its memory."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out, connect, flipped

from ..arm9.bus import Arm9Bus, observed
from ..retire import Retire
from .bus import LINE_BYTES, SystemBus
from .debug_registers import DebugPort
from .system import System


class Ram(wiring.Component):
    """Takes one wait state for every word, and answers other addresses with an error."""

    bus: In(SystemBus)

    def __init__(self, *, base: int, size: int, image: bytes = b"") -> None:
        if base % LINE_BYTES or size % LINE_BYTES:
            raise ValueError(
                f"RAM of {size} bytes at {base:#x} is not whole {LINE_BYTES}-byte lines"
            )
        if len(image) > size:
            raise ValueError(f"the image is {len(image) - size} bytes larger than the RAM")
        self._base, self._size = base, size
        self._words = [int.from_bytes(image[i : i + 4], "little") for i in range(0, len(image), 4)]
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus = self.bus
        m.submodules.words = words = Memory(
            shape=32, depth=self._size // 4, init=self._words, attrs={"no_rw_check": 1}
        )
        read, write = words.read_port(), words.write_port(granularity=8)
        offset = (bus.address - self._base)[:32]
        m.d.sync += [bus.ack.eq(bus.valid & ~bus.ack), bus.error.eq(offset >= self._size)]
        m.d.comb += [
            read.addr.eq(offset[2:]),
            bus.read_data.eq(read.data),
            write.addr.eq(offset[2:]),
            write.data.eq(bus.write_data),
            bus.cacheable.eq(1),
            bus.writable.eq(1),
        ]
        with m.If(bus.ack & ~bus.error):
            m.d.comb += write.en.eq(bus.lanes)
        return m


class OnChipSystem(wiring.Component):
    """Given an `entry`, it needs only a clock: it runs `image` until `reason` says why it halted.

    Its cycles equal those of a simulated region with one wait state before every word.
    """

    debug: In(DebugPort)
    console: Out(wiring.Signature({"valid": Out(1), "payload": Out(8)}))
    retire: Out(Retire)
    core_bus: Out(observed(Arm9Bus))
    reason: Out(4)

    def __init__(
        self,
        image: bytes = b"",
        *,
        base: int = 0,
        size: int = 4096,
        entry: int | None = None,
        instruction_cache: int = 16384,
        data_cache: int = 16384,
    ) -> None:
        self._ram = Ram(base=base, size=size, image=image)
        self._system = System(
            instruction_cache=instruction_cache, data_cache=data_cache, entry=entry
        )
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = self._ram
        m.submodules.system = system = self._system
        connect(m, system.memory, self._ram.bus)
        connect(m, flipped(self.debug), system.debug)
        connect(m, system.core_bus, flipped(self.core_bus))
        m.d.comb += [
            system.console.ready.eq(1),
            self.console.valid.eq(system.console.valid),
            self.console.payload.eq(system.console.payload),
            self.retire.eq(system.retire),
            self.reason.eq(system.reason),
        ]
        return m
