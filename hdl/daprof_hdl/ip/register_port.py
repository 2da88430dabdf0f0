"""The block's Wishbone port, and the course of a recording."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..config import Config
from ..registers import MAP_BASE, REGISTERS, Command, Write
from .address_map import (
    ADDRESS_BITS,
    BUS_REGISTERS,
    IDENTITY,
    MAP_WORD,
    Data,
    Route,
    State,
    Status,
    hardware_id,
    map_words,
)
from .clearer import Clearer
from .outlet import Outlet

# Wishbone B4 with standard cycles, as the initiator sees it.
Wishbone = wiring.Signature(
    {
        "cyc": Out(1),
        "stb": Out(1),
        "we": Out(1),
        "adr": Out(ADDRESS_BITS),
        "sel": Out(4),
        "dat_w": Out(32),
        "dat_r": In(32),
        "ack": In(1),
    }
)


class RegisterPort(wiring.Component):
    """Answers every access in its second cycle. A write that cannot act sets `status.refused`.

    Waiting instead could hang the core: FINISH lasts until the bytes are out, and the core may be
    the one that reads them.
    """

    bus: In(Wishbone)
    link: Out(stream.Signature(8))
    # The profiler's side.
    writes: Out(stream.Signature(Write))
    packets: In(stream.Signature(8))
    reset: Out(1)
    recording: Out(1)

    def __init__(self, config: Config) -> None:
        if map_words(config) > MAP_WORD:
            raise ValueError(f"the bus reaches {MAP_WORD} slots, not {map_words(config)}")
        self._config = config
        super().__init__()

    def _at(self, name: str) -> Value:
        return self.bus.adr == BUS_REGISTERS[name].word

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, restart, status, route = self.bus, Signal(), Signal(Status), Signal(Route)
        m.submodules.clearer = clearer = ResetInserter(restart)(Clearer(self._config))
        m.submodules.outlet = outlet = ResetInserter(restart)(Outlet())
        m.d.comb += [
            self.reset.eq(clearer.reset),
            self.recording.eq(status.state == State.RECORDING),
            outlet.banner.hardware.eq(hardware_id(self._config)),
        ]

        seen = Signal()
        m.d.sync += seen.eq(bus.cyc & bus.stb & ~seen)
        m.d.comb += bus.ack.eq(bus.cyc & bus.stb & seen)
        self._serve_reads(m, status, route, outlet)

        stores = bus.ack & bus.we
        whole = stores & bus.sel.all()
        commands, arms = whole & self._at("command"), bus.dat_w[0] == Command.ARM
        in_map = bus.adr[-1] & (bus.adr[:-1] < map_words(self._config))
        m.d.comb += [
            restart.eq(whole & self._at("restart")),
            self.writes.payload.number.eq(Mux(bus.adr[-1], MAP_BASE, 0) | bus.adr[:-1]),
            self.writes.payload.value.eq(bus.dat_w),
        ]
        with m.If(status.state != State.CLEARING):
            connect(m, flipped(self.packets), outlet.packets)

        obeyed = Signal()
        with m.Switch(status.state):
            with m.Case(State.CLEARING):
                connect(m, clearer.writes, flipped(self.writes))
                m.d.comb += self.packets.ready.eq(1)
                with m.If(clearer.done):
                    m.d.sync += status.state.eq(State.READY)
            with m.Case(State.READY):
                with m.If(commands & arms):
                    m.d.comb += [self.writes.valid.eq(1), outlet.announce.eq(1), obeyed.eq(1)]
                    m.d.sync += status.state.eq(State.RECORDING)
                with m.Elif(whole & ~commands & (in_map | (bus.adr < len(REGISTERS)))):
                    m.d.comb += [self.writes.valid.eq(1), obeyed.eq(1)]
                for name, register in (("route", route), ("label", outlet.banner.label)):
                    with m.If(whole & self._at(name)):
                        m.d.comb += obeyed.eq(1)
                        m.d.sync += register.eq(bus.dat_w)
            with m.Case(State.RECORDING):
                with m.If(commands & ~arms):
                    m.d.comb += [self.writes.valid.eq(1), obeyed.eq(1)]
                    m.d.sync += status.state.eq(State.FINISHING)
            with m.Case(State.FINISHING):
                with m.If(self.writes.ready & outlet.empty):
                    m.d.sync += status.state.eq(State.READY)

        with m.If(restart):
            m.d.sync += Cat(status, route, outlet.banner.label).eq(0)
        with m.Elif(stores & ~obeyed):
            m.d.sync += status.refused.eq(1)
        return m

    def _serve_reads(self, m: Module, status: Signal, route: Signal, outlet: Outlet) -> None:
        bus, data = self.bus, Signal(Data)
        m.d.comb += data.ended.eq(status.state.as_value().matches(State.CLEARING, State.READY))
        with m.If(route == Route.LINK):
            connect(m, outlet.bytes, flipped(self.link))
        with m.Elif(outlet.bytes.valid):
            m.d.comb += [
                data.byte.eq(outlet.bytes.payload),
                data.valid.eq(1),
                outlet.bytes.ready.eq(bus.ack & ~bus.we & self._at("data")),
            ]
        values = {
            "identity": IDENTITY,
            "hardware": hardware_id(self._config),
            "status": status,
            "data": data,
        }
        for name, value in values.items():
            with m.If(self._at(name)):
                m.d.comb += bus.dat_r.eq(value)
