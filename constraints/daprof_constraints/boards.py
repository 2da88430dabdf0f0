"""The boards that `daprof build` knows: their pins, clocks and timing constraints."""

from dataclasses import dataclass

Resource = tuple[str, int]  # a name and a number, by which a platform gives pins and standards


@dataclass(frozen=True, kw_only=True)
class Constraints:
    platform: str  # MODULE:CLASS of an Amaranth platform for an ECP5
    clock: Resource  # the oscillator, which feeds the PLL
    uart: Resource = ("uart", 0)
    reset: Resource | None = None  # a button
    clock_hz: int = 25_000_000  # the PLL's output: the constraint on every path in the design


BOARDS = {
    "ulx3s-85f": Constraints(
        platform="amaranth_boards.ulx3s:ULX3S_85F_Platform",
        clock=("clk25", 0),
        reset=("button_fire", 0),
    ),
    "ecpix5-85f": Constraints(
        platform="amaranth_boards.ecpix5:ECPIX585Platform",
        clock=("clk100", 0),
        reset=("rst", 0),
    ),
}
