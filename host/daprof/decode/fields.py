"""Reads the hardware's layouts from bytes, much faster than Amaranth's constants do."""

from collections.abc import Callable
from typing import Any


def field_reader(layout: Any) -> Callable[[bytes], dict[str, int]]:
    """Reads each field of a flat struct layout from the start of a payload."""
    fields = [(name, field.offset, (1 << field.width) - 1) for name, field in layout]

    def read(payload: bytes) -> dict[str, int]:
        bits = int.from_bytes(payload, "little")
        return {name: bits >> offset & mask for name, offset, mask in fields}

    return read
