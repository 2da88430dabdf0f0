"""What a recording collects, and with which profiler."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from daprof.errors import DaprofError
from daprof_hdl.config import PRESETS, Config

COLLECTIONS = ("loops", "samples", "flow", "timing", "data")
DEFAULT_COLLECT = "loops,samples,timing"
BOARD_COLLECT = "loops,samples"
DEFAULT_BAUD = 3_000_000
DEFAULT_CLOCK_HZ = 50_000_000
DEFAULT_CELL_BYTES = 4
CELL_SIZES = tuple(1 << bits for bits in range(9))
_REGISTER_LIMIT = 1 << 32


@dataclass(frozen=True, kw_only=True)
class Window:
    """Records from `start` to `stop`, or else until the function at `start` returns.

    Each is a symbol or an address. The first `skip` openings are left out, and `count` are kept.
    """

    start: str | int | None = None
    stop: str | int | None = None
    skip: int = 0
    count: int | None = None

    def __post_init__(self) -> None:
        if self.start is None and (self.skip or self.count is not None):
            raise DaprofError("--skip and --count count the openings of a window. Give --from too.")
        if not 0 <= self.skip < _REGISTER_LIMIT:
            raise DaprofError(f"--skip must be from 0 to {_REGISTER_LIMIT - 1}, not {self.skip}.")
        if self.count is not None and not 0 < self.count < _REGISTER_LIMIT:
            raise DaprofError(f"--count must be from 1 to {_REGISTER_LIMIT - 1}, not {self.count}.")

    def in_words(self) -> str:
        values = self.start, self.stop, self.skip or None, self.count
        options = zip(("from", "to", "skip", "count"), values, strict=True)
        given = " ".join(f"--{name} {value}" for name, value in options if value is not None)
        return f"The figures cover only a window of the run: {given}."


@dataclass(frozen=True, kw_only=True)
class Settings:
    collect: frozenset[str]
    config: Config
    baud: int | None = None  # None for a link that loses nothing
    clock_hz: int = DEFAULT_CLOCK_HZ
    loop_map: bool = True
    window: Window | None = None
    task_symbol: str | int | None = None
    event: str = "cycles"
    period: int | None = None


def parse_collect(collect: str | Iterable[str]) -> frozenset[str]:
    """The names in a comma-separated list, and those that they imply."""
    given = collect.split(",") if isinstance(collect, str) else collect
    names = {name.strip().lower() for name in given} - {""}
    if not names or names - set(COLLECTIONS):
        unknown = ", ".join(sorted(names - set(COLLECTIONS))) or "nothing"
        raise DaprofError(f"Cannot collect {unknown}. Choose from {', '.join(COLLECTIONS)}.")
    if "data" in names:
        names.add("timing")
    return frozenset(names | ({"flow"} if "timing" in names else set()))


def hardware_for(preset: str | Config, collect: frozenset[str], *, windowed: bool) -> Config:
    """`small` is DAProf alone, unless the recording needs more. Only `data` adds its block."""
    if isinstance(preset, Config):
        return replace(preset, data=True) if "data" in collect else preset
    if preset not in PRESETS:
        raise DaprofError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    alone = preset == "small" and collect == {"loops"} and not windowed
    config = PRESETS[preset].table_only() if alone else PRESETS[preset]
    return hardware_for(config, collect, windowed=windowed)
