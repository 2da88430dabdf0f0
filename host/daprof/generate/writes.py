"""The writes that prepare the block for a program, and the label that ties its bytes to both."""

import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from daprof.capture.contents import MappedLoops
from daprof.errors import DaprofError
from daprof.generate.presets import check_has_hardware
from daprof.program.elf import Program
from daprof.settings import COLLECTIONS, Settings, Window
from daprof.target.setup import prepare
from daprof_hdl.config import Config
from daprof_hdl.ip.address_map import BUS_REGISTERS, hardware_id, word_of
from daprof_hdl.registers import MAP_BASE, NUMBERS, WINDOW_REGISTERS

# A label has a bit for each of these, and a checksum of block, map, window and program.
_CHOICES = ("loop_map", "window", *COLLECTIONS)
_WINDOW = {NUMBERS[name] for name in WINDOW_REGISTERS}


class BusWrite(NamedTuple):
    offset: int  # in bytes
    value: int
    header: int = 0  # the address of the loop, if the write puts one's header in the map


@dataclass(frozen=True)
class BlockSetup:
    writes: list[BusWrite]
    label: int
    loops: MappedLoops


def prepare_block(program: Program, settings: Settings) -> BlockSetup:
    check_has_hardware(settings)
    # Any rate will do: with none, instruments would count on a core that pauses for the link.
    setup = prepare(program, replace(settings, baud=0))
    checked = sorted((n, value) for n, value in setup.writes if n >= MAP_BASE or n in _WINDOW)
    check = zlib.crc32(np.array(checked, "<u4").tobytes(), hardware_id(settings.config))
    for segment in program.segments:
        check = zlib.crc32(segment.address.to_bytes(4, "little") + segment.data, check)
    chosen = settings.collect | {name for name in ("loop_map", "window") if getattr(settings, name)}
    label = check >> len(_CHOICES) << len(_CHOICES)
    label |= sum(1 << bit for bit, name in enumerate(_CHOICES) if name in chosen)
    writes = [
        BusWrite(4 * word_of(number), value, setup.loops.headers.get(number - MAP_BASE, 0) & ~1)
        for number, value in setup.writes
    ]
    writes.append(BusWrite(4 * BUS_REGISTERS["label"].word, label))
    return BlockSetup(writes, label, setup.loops)


def labelled_settings(label: int, config: Config, window: Window | None) -> Settings:
    """A label has no room for the window's bounds, so the user gives them again."""
    chosen = frozenset(name for bit, name in enumerate(_CHOICES) if label >> bit & 1)
    if ("window" in chosen) != bool(window):
        raise DaprofError(
            f"This recording had {'no' if window else 'a'} window. "
            "Give --from, --to, --skip and --count just as they were for its writes."
        )
    collect = chosen.intersection(COLLECTIONS)
    return Settings(collect=collect, config=config, loop_map="loop_map" in chosen, window=window)
