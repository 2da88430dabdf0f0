"""The board's top level on the pins of an ECP5, with a PLL for its clock."""

from fractions import Fraction
from typing import Any

from amaranth import ClockDomain, Const, Elaboratable, Instance, Module, Signal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from .board import Board
from .config import BoardConfig

# The ranges within which Project Trellis's ecppll chooses.
_LEAST_COMPARED_HZ = 3_125_000
_OUTPUT_HZ = range(10_000_000, 400_000_001)
_BEST_VCO_HZ, _MOST_FEEDBACK = 600_000_000, 80
_TIED_LOW = "RST STDBY PHASESEL0 PHASESEL1 PLLWAKESYNC ENCLKOP"
_TIED_HIGH = "PHASEDIR PHASESTEP PHASELOADREG"

Resource = tuple[str, int]  # as a platform names it


def pll_dividers(input_hz: int, output_hz: int) -> dict[str, int]:
    """For exactly `output_hz`, with the output as the feedback."""
    feedback, reference = Fraction(output_hz, input_hz).as_integer_ratio()
    if (
        output_hz not in _OUTPUT_HZ
        or feedback > _MOST_FEEDBACK
        or input_hz < reference * _LEAST_COMPARED_HZ
    ):
        raise ValueError(f"the PLL cannot make {output_hz / 1e6:g} MHz from {input_hz / 1e6:g} MHz")
    output = round(_BEST_VCO_HZ / output_hz)
    return {"CLKI_DIV": reference, "CLKFB_DIV": feedback, "CLKOP_DIV": output}


class Ecp5Board(Elaboratable):
    """Is held in reset until the PLL has locked, and while the `reset` button is pressed."""

    def __init__(
        self, config: BoardConfig, *, clock: Resource, uart: Resource, reset: Resource | None
    ) -> None:
        self._config, self._clock, self._uart, self._reset = config, clock, uart, reset

    def elaborate(self, platform: Any) -> Module:
        input_hz = round(platform.lookup(*self._clock).clock.frequency)
        dividers = pll_dividers(input_hz, self._config.clock_hz)
        m = Module()

        def pin(direction: str, port: Any) -> io.Buffer:
            m.submodules += (buffer := io.Buffer(direction, port))
            return buffer

        clock, locked = Signal(name="system_clock"), Signal()
        m.submodules.pll = Instance(
            "EHXPLLL",
            **{f"p_{name}": value for name, value in dividers.items()},
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOP_CPHASE=dividers["CLKOP_DIV"] // 2,
            p_FEEDBK_PATH="CLKOP",
            a_FREQUENCY_PIN_CLKI=f"{input_hz / 1e6:g}",
            a_FREQUENCY_PIN_CLKOP=f"{self._config.clock_hz / 1e6:g}",
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            i_CLKI=pin("i", platform.request(*self._clock, dir="-")).i,
            i_CLKFB=clock,
            **{f"i_{name}": Const(0) for name in _TIED_LOW.split()},
            **{f"i_{name}": Const(1) for name in _TIED_HIGH.split()},
            o_CLKOP=clock,
            o_LOCK=locked,
        )
        platform.add_clock_constraint(clock, self._config.clock_hz)
        m.domains.sync = sync = ClockDomain(reset_less=True)
        m.d.comb += sync.clk.eq(clock)

        m.submodules.board = board = Board(self._config)
        uart = platform.request(*self._uart, dir="-")
        m.d.comb += [board.rx.eq(pin("i", uart.rx).i), pin("o", uart.tx).o.eq(board.tx)]
        pressed = pin("i", platform.request(*self._reset, dir="-")).i if self._reset else 0
        m.submodules.reset = FFSynchronizer(~locked | pressed, board.reset, init=1)
        return m
