"""The writes that prepare the block for a program, and the label that ties its bytes to both."""

import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from daprof.capture.contents import MappedLoops
from daprof.generate.presets import check_has_hardware
from daprof.program.elf import Program
from daprof.settings import COLLECTIONS, Settings
from daprof.target.setup import prepare
from daprof_hdl.config import Config
from daprof_hdl.ip.address_map import BUS_REGISTERS, hardware_id, word_of
from daprof_hdl.registers import MAP_BASE

# A label has a bit for each of these, and above them a checksum of block, map and program.
_CHOICES = ("loop_map", *COLLECTIONS)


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
    slots = sorted(write for write in setup.writes if write[0] >= MAP_BASE)
    check = zlib.crc32(np.array(slots, "<u4").tobytes(), hardware_id(settings.config))
    for segment in program.segments:
        check = zlib.crc32(segment.address.to_bytes(4, "little") + segment.data, check)
    chosen = settings.collect | ({"loop_map"} if settings.loop_map else set())
    label = check >> len(_CHOICES) << len(_CHOICES)
    label |= sum(1 << bit for bit, name in enumerate(_CHOICES) if name in chosen)
    writes = [
        BusWrite(4 * word_of(number), value, setup.loops.headers.get(number - MAP_BASE, 0) & ~1)
        for number, value in setup.writes
    ]
    writes.append(BusWrite(4 * BUS_REGISTERS["label"].word, label))
    return BlockSetup(writes, label, setup.loops)


def labelled_settings(label: int, config: Config) -> Settings:
    chosen = frozenset(name for bit, name in enumerate(_CHOICES) if label >> bit & 1)
    return Settings(collect=chosen - {"loop_map"}, config=config, loop_map="loop_map" in chosen)
