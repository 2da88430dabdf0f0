"""The top level of a bitstream, and of the virtual board."""

from amaranth import Module, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect

from .config import BoardConfig
from .link import Link
from .profiled_system import ProfiledSystem
from .protocol import WAITS_PER_SECOND, BoardRegister, Unit


class Board(wiring.Component):
    """`reset` is synchronous, and leaves the memories as they are."""

    rx: In(1, init=1)
    tx: Out(1, init=1)
    reset: In(1)

    def __init__(self, config: BoardConfig) -> None:
        self._config = config
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, reset, restart = self._config, Signal(), Signal()
        link, system = Link(clock_hz=config.clock_hz, baud=config.baud), ProfiledSystem(config)
        m.submodules.link = ResetInserter(reset)(link)
        m.submodules.soc = ResetInserter(restart)(system)
        connect(m, system.packets, link.packets)

        access, debug, begun = link.access, system.debug, Signal()
        m.d.sync += [begun.eq(access.valid), reset.eq(self.reset), restart.eq(self.reset)]
        m.d.comb += [
            link.rx.eq(self.rx),
            self.tx.eq(link.tx),
            link.cut.eq(restart),
            link.status.console.eq(system.console_level),
            link.status.events.eq(system.events),
            debug.register.eq(access.number),
            debug.lanes.eq(access.lanes),
            debug.write_data.eq(access.write_data),
            system.writes.payload.number.eq(access.number),
            system.writes.payload.value.eq(access.write_data),
        ]
        with m.If(access.valid), m.Switch(access.unit):
            with m.Case(Unit.DEBUG):
                m.d.comb += [debug.valid.eq(~begun), access.done.eq(debug.done)]
                m.d.comb += [access.read_data.eq(debug.read_data), access.error.eq(debug.error)]
            with m.Case(Unit.PROFILER):
                m.d.comb += system.writes.valid.eq(access.lanes.any())
                m.d.comb += access.done.eq(system.writes.ready)
            with m.Case(Unit.CONSOLE):
                m.d.comb += [system.console.ready.eq(1), access.done.eq(1)]
                m.d.comb += access.read_data.eq(system.console.payload)
            with m.Case(Unit.BOARD):
                owner = self._serve_registers(m, link, system, begun, restart)
        m.d.comb += link.status.owned.eq(owner.any())
        with m.If(reset):
            m.d.sync += owner.eq(0)
        return m

    def _serve_registers(
        self, m: Module, link: Link, system: ProfiledSystem, begun: Value, restart: Signal
    ) -> Signal:
        """Each access takes at least two cycles. Returns the OWNER register."""
        access, owner = link.access, Signal(32)
        longest = self._config.clock_hz // WAITS_PER_SECOND
        waited, content = Signal(range(longest + 2)), Signal(32)
        readable = {
            BoardRegister.OWNER: owner,
            BoardRegister.CYCLES_LOW: system.cycles[:32],
            BoardRegister.CYCLES_HIGH: system.cycles[32:],
            **dict(enumerate(self._config.to_words(), BoardRegister.IDENTITY)),
        }
        m.d.sync += [content.eq(0), waited.eq(0)]
        m.d.comb += [access.read_data.eq(content), access.done.eq(begun)]
        with m.Switch(access.number[: max(readable).bit_length()]):
            for number, value in readable.items():
                with m.Case(number):
                    m.d.sync += content.eq(value)

        with m.If(access.lanes.any()), m.Switch(access.number):
            with m.Case(BoardRegister.RESET), m.If(~begun):
                m.d.sync += restart.eq(1)
            with m.Case(BoardRegister.LAST_STEP):
                m.d.comb += system.last_step.eq(1)
            with m.Case(BoardRegister.OWNER):
                m.d.sync += owner.eq(access.write_data)
            with m.Case(BoardRegister.WAIT), m.If(begun):
                happened = (system.events.as_value() & access.write_data).any()
                m.d.sync += waited.eq(waited + 1)
                m.d.comb += access.done.eq(happened | (waited == longest))
        return owner
