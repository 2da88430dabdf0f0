"""What a bitstream holds, and the words by which it tells a host."""

import zlib
from dataclasses import asdict, astuple, dataclass, fields, replace
from importlib.metadata import version
from typing import Self

from ..config import PRESETS, Config
from ..registers import REGISTERS
from .protocol import VERSION
from .uart import divider

RAM_WAIT_STATES = 2  # before every word
PERIPHERAL_BASE = 0xF000_0000
RELEASE_WORDS = 4

# 256 KB of RAM take 128 of an ECP5-85F's 208 block RAMs, and the simulator's default more than 80.
BOARD_PRESETS = PRESETS | {"default": replace(PRESETS["default"], call_depth=64, table_sets=128)}


@dataclass(frozen=True, kw_only=True)
class BoardConfig:
    """Sizes are in bytes. The defaults are the ULX3S-85F's."""

    clock_hz: int = 25_000_000
    baud: int = 3_000_000
    ram_base: int = 0
    ram_size: int = 256 * 1024
    instruction_cache: int = 4096
    data_cache: int = 4096
    buffer_size: int = 8192  # for packets that wait for the UART; a power of two
    profiler: Config = BOARD_PRESETS["default"]

    def __post_init__(self) -> None:
        divider(self.clock_hz, self.baud)  # refuses a rate that the clock cannot carry
        end = self.ram_base + self.ram_size
        if self.ram_base % 4096 or not 0 <= self.ram_base < end <= PERIPHERAL_BASE:
            raise ValueError(
                f"RAM starts at a multiple of 0x1000 and ends by {PERIPHERAL_BASE:#x}, unlike "
                f"{self.ram_base:#x} to {end:#x}"
            )

    def to_words(self) -> list[int]:
        """The release's name, the `revision`, and then each setting."""
        name = version("daprof").encode().ljust(4 * RELEASE_WORDS, b"\0")
        release = [int.from_bytes(name[4 * n : 4 * n + 4], "little") for n in range(RELEASE_WORDS)]
        *own, profiler = astuple(self)
        return [*release, revision(), *map(int, (*own, *profiler))]

    @classmethod
    def from_words(cls, words: list[int]) -> Self:
        """For words of this release and revision."""
        values = iter(words[RELEASE_WORDS + 1 :])
        own = {field.name: next(values) for field in fields(cls)[:-1]}
        profiler = {name: type(like)(next(values)) for name, like in asdict(Config()).items()}
        return cls(**own, profiler=Config(**profiler))


def revision() -> int:
    """Changes with the protocol, the settings and the profiler's registers."""
    settings = [field.name for field in (*fields(BoardConfig), *fields(Config))]
    return zlib.crc32(repr((VERSION, settings, list(REGISTERS))).encode())
