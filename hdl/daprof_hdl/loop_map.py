"""Where the loop map keeps a mark. The host and the hardware call the same functions.

The map is a cuckoo table: a mark lies in one of MAP_BANKS slots, one in each bank.
"""

from typing import Any

from amaranth.lib import data

from .config import Config
from .steps import mark_layout


def _index_bits(config: Config) -> int:
    return config.map_slots.bit_length() - 1


def _tag_bits(config: Config) -> int:
    return config.code_bits - 1 - _index_bits(config)


def slot_layout(config: Config) -> data.StructLayout:
    return data.StructLayout({"mark": mark_layout(config), "tag": _tag_bits(config)})


def tag_of(config: Config, pc: Any) -> Any:
    """The bits of `pc` that its slot's index does not give.

    Bit 1 is among them: in the index, it would leave half the slots unused by word-aligned code.
    """
    high = pc >> 2 + _index_bits(config)
    return (high << 1 | pc >> 1 & 1) & (1 << _tag_bits(config)) - 1


def index_of(config: Config, pc: Any, bank: int) -> Any:
    """The slot for `pc` within `bank`: its low bits, XOR pieces of the tag turned by the bank."""
    bits, mask = _index_bits(config), config.map_slots - 1
    index, tag = pc >> 2, tag_of(config, pc)
    for number, offset in enumerate(range(0, _tag_bits(config), bits), 1):
        piece, turn = (tag >> offset) & mask, bank * number % bits
        index ^= piece << turn | piece >> bits - turn
    return index & mask
