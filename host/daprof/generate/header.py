"""The C header: constants from the hardware's layouts, and then the driver."""

from collections.abc import Iterator
from enum import EnumMeta
from importlib.resources import files
from typing import Any

from amaranth import Shape
from amaranth.lib import data

from daprof_hdl import packets
from daprof_hdl.config import Config
from daprof_hdl.ip.address_map import BUS_REGISTERS, IDENTITY, MAP_WORD, hardware_id, map_words

Defines = Iterator[tuple[str, int]]


def render_header(config: Config) -> str:
    groups = {
        "The block": _block(config),
        "Registers: offsets in bytes, and their fields and values": _registers(),
        "Packets; a field's SHIFT counts bits from the payload's first": _packets(config),
    }
    text = "#ifndef DAPROF_H\n#define DAPROF_H\n"
    for title, defines in groups.items():
        text += f"\n/* {title} */\n"
        for name, value in defines:
            number = f"{value}" if name.endswith(("SHIFT", "BITS", "BYTES")) else f"{value:#x}"
            text += f"#define DAPROF_{name.upper()} {number}u\n"
    driver = files("daprof_firmware").joinpath("self_profile/driver.h").read_text()
    return f"{text}\n{driver}\n#endif\n"


def fields_of(shape: Any) -> dict[str, Any]:
    """The named fields of a register; none if it is a number or an enumeration."""
    if isinstance(shape, Shape | EnumMeta):
        return {}
    return {name: field for name, field in data.Layout.cast(shape) if name[0] != "_"}


def _describe(prefix: str, shape: Any) -> Defines:
    if isinstance(shape, EnumMeta):
        members: dict[str, Any] = dict(shape.__members__)
        yield from ((f"{prefix}_{name}", member.value) for name, member in members.items())
    for name, field in fields_of(shape).items():
        yield f"{prefix}_{name}_SHIFT", field.offset
        yield f"{prefix}_{name}_BITS", field.width
        if isinstance(field.shape, EnumMeta):
            yield from _describe(f"{prefix}_{name}", field.shape)


def _block(config: Config) -> Defines:
    yield "identity_value", IDENTITY
    yield "hardware_value", hardware_id(config)
    yield "map", 4 * MAP_WORD
    yield "map_slots", map_words(config)
    yield "most_writes", len(BUS_REGISTERS) + map_words(config)


def _registers() -> Defines:
    for name, register in BUS_REGISTERS.items():
        yield name, 4 * register.word
        yield from _describe(name, register.shape)


def _packets(config: Config) -> Defines:
    yield from {"flag": packets.FLAG, "escape": packets.ESCAPE, "toggle": packets.TOGGLE}.items()
    layouts = {
        "header": data.Layout.cast(packets.Header),
        "summary": packets.summary_layout(config),
        "word": packets.word_layout(config),
        "key": packets.key_layout(config),
    }
    for name, layout in layouts.items():
        yield f"{name}_BYTES", packets.size_in_bytes(layout)
        yield from _describe(name, layout)
    words = ("key", *packets.row_words(config))
    yield "row_words", len(words)
    yield from ((f"row_{name}", number) for number, name in enumerate(words))
