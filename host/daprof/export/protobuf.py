"""The two kinds of field that pprof's and Perfetto's messages need, in the wire format."""

from collections.abc import Iterable

from daprof.report.text import printable

_VARINT, _DELIMITED = 0, 2


def varint(value: int) -> bytes:
    digits = bytearray()
    while value > 0x7F:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    digits.append(value)
    return bytes(digits)


def number(field: int, value: int) -> bytes:
    return varint(field << 3 | _VARINT) + varint(value)


def message(field: int, *fields: bytes) -> bytes:
    body = b"".join(fields)
    return varint(field << 3 | _DELIMITED) + varint(len(body)) + body


def numbers(field: int, values: Iterable[int]) -> bytes:
    return message(field, *map(varint, values))


def text(field: int, value: str) -> bytes:
    return message(field, printable(value).encode())
