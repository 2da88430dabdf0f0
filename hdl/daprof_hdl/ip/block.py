"""The top level of the Verilog that `daprof generate` writes."""

from amaranth import Module, ResetInserter, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect

from ..board.uart import Transmitter
from ..config import Config
from ..profiler.profiler import Profiler
from .register_port import RegisterPort
from .taps import Tap


class Block(wiring.Component):
    """Its ports are flat, and named for users. With a `uart`, that sends the link's bytes."""

    def __init__(self, config: Config, tap: Tap, uart: Transmitter | None = None) -> None:
        self._config, self._tap, self._uart = config, tap.build(), uart
        self._port = port = RegisterPort(config)
        bus, link = port.bus, port.link
        self._inputs: dict[str, Value] = {
            **tap.inputs(self._tap),
            "wb_cyc_i": bus.cyc,
            "wb_stb_i": bus.stb,
            "wb_we_i": bus.we,
            "wb_adr_i": bus.adr,
            "wb_sel_i": bus.sel,
            "wb_dat_i": bus.dat_w,
        }
        self._outputs: dict[str, Value] = {"wb_dat_o": bus.dat_r, "wb_ack_o": bus.ack}
        if uart:
            self._outputs["uart_tx"] = uart.tx
        else:
            self._inputs["link_ready"] = link.ready
            self._outputs |= {"link_valid": link.valid, "link_data": link.payload}
        super().__init__(
            {name: In(len(value)) for name, value in self._inputs.items()}
            | {name: Out(len(value)) for name, value in self._outputs.items()}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.tap = tap = self._tap
        m.submodules.port = port = self._port
        m.submodules.profiler = profiler = ResetInserter(port.reset)(Profiler(self._config))
        connect(m, port.writes, profiler.writes)
        connect(m, profiler.link, port.packets)
        if self._uart:
            m.submodules.uart = self._uart
            connect(m, port.link, self._uart.bytes)
        m.d.comb += [
            profiler.retire.eq(tap.retire),
            profiler.retire.active.eq(tap.retire.active & port.recording),
            *(inner.eq(getattr(self, name)) for name, inner in self._inputs.items()),
            *(getattr(self, name).eq(inner) for name, inner in self._outputs.items()),
        ]
        return m
