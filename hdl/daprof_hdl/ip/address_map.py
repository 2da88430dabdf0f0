"""The block's registers as its bus sees them, and the banner that opens each recording."""

import zlib
from typing import Any, NamedTuple

from amaranth import Shape, unsigned
from amaranth.lib import data, enum

from ..config import MAP_BANKS, Config
from ..packets import summary_layout
from ..registers import MAP_BASE, NUMBERS, REGISTERS

ADDRESS_BITS = 12  # of a word
MAP_WORD = 1 << ADDRESS_BITS - 1  # slot n of the loop map is word MAP_WORD + n
IDENTITY = 0x44415046  # "DAPF"
_OWN_WORD = 0x40


class State(enum.Enum, shape=2):
    CLEARING = 0
    READY = 1
    RECORDING = 2
    FINISHING = 3


class Status(data.Struct):
    state: State
    refused: 1  # a write has had no effect since the last restart


class Route(enum.Enum, shape=1):
    LINK = 0
    REGISTER = 1


class Data(data.Struct):
    byte: 8
    valid: 1  # the read took `byte` from the stream
    ended: 1  # no byte will come before the next ARM


class Banner(data.Struct):
    """Sent between two FLAGs, four bits in the top of each byte: no packet is of kind 0."""

    hardware: 32
    label: 32


BANNER_BYTES = Shape.cast(Banner).width // 4


class Register(NamedTuple):
    word: int
    shape: Any
    readable: bool


_WRITTEN = {"restart": unsigned(0), "route": Route, "label": unsigned(32)}
_READ = {"identity": unsigned(32), "hardware": unsigned(32), "status": Status, "data": Data}

BUS_REGISTERS = {
    **{name: Register(NUMBERS[name], shape, False) for name, shape in REGISTERS.items()},
    **{
        name: Register(word, shape, name in _READ)
        for word, (name, shape) in enumerate((_READ | _WRITTEN).items(), _OWN_WORD)
    },
}


def word_of(number: int) -> int:
    """Where the bus finds the profiler's register of that number."""
    return number - MAP_BASE + MAP_WORD if number >= MAP_BASE else number


def map_words(config: Config) -> int:
    return MAP_BANKS * config.map_slots


def hardware_id(config: Config) -> int:
    """Changes with the sizes, the registers and the summary's layout."""
    shapes = [(name, r.word, Shape.cast(r.shape).width) for name, r in BUS_REGISTERS.items()]
    summary = [(name, field.width) for name, field in summary_layout(config)]
    return zlib.crc32(repr((config, shapes, summary)).encode())
