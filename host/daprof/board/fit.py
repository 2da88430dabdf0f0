"""What nextpnr reports of a routed design."""

import json
from dataclasses import dataclass
from pathlib import Path

_RESOURCES = {
    "TRELLIS_COMB": "LUT4",
    "TRELLIS_FF": "flip-flops",
    "DP16KD": "block RAMs",
    "MULT18X18D": "multipliers",
}


@dataclass(frozen=True)
class Fit:
    use: dict[str, tuple[int, int]]  # used and available, by resource
    fmax_mhz: float
    wanted_mhz: float
    critical_path: tuple[str, str]  # its first and last cell

    @property
    def meets_timing(self) -> bool:
        return self.fmax_mhz >= self.wanted_mhz


def read_fit(path: Path) -> Fit:
    """Of the clock with the least to spare."""
    report = json.loads(path.read_text())
    clocks, used = report["fmax"], report["utilization"]
    clock = min(clocks, key=lambda name: clocks[name]["achieved"] / clocks[name]["constraint"])
    steps = next(
        each["path"]
        for each in report["critical_paths"]
        if each["from"] == each["to"] == f"posedge {clock}"
    )
    return Fit(
        {name: (used[cell]["used"], used[cell]["available"]) for cell, name in _RESOURCES.items()},
        clocks[clock]["achieved"],
        clocks[clock]["constraint"],
        (_short(steps[0]["to"]["cell"]), _short(steps[-1]["to"]["cell"])),
    )


def _short(cell: str) -> str:
    """Without the top level's name, and the trail of cell types that Yosys appends."""
    return cell.removeprefix("board.").partition("_TRELLIS")[0].partition("_LUT4")[0]
