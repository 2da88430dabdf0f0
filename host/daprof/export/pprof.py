"""pprof's gzipped `Profile` message. The numbers are the fields of its profile.proto."""

import gzip
from collections.abc import Iterator
from typing import BinaryIO

from daprof.export.protobuf import message, number, numbers, text
from daprof.export.source import Source

_SAMPLE_TYPE, _SAMPLE, _MAPPING, _LOCATION, _FUNCTION, _STRING = range(1, 7)
_COMMENT = 13
_SYMBOLIZED = (7, 8, 9)  # a mapping has_functions, has_filenames and has_line_numbers


def write(source: Source, file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as zipped:
        zipped.writelines(_fields(source))


def _fields(source: Source) -> Iterator[bytes]:
    profile, (unit, paths) = source.profile(), source.weighted_paths()
    strings = {"": 0}

    def string(field: int, value: str | None) -> bytes:
        return number(field, strings.setdefault(value or "", len(strings)))

    yield message(_SAMPLE_TYPE, string(1, unit), string(2, "count"))
    flags = (number(field, 1) for field in _SYMBOLIZED)
    yield message(_MAPPING, number(1, 1), string(5, profile.summary.program), *flags)
    yield from (string(_COMMENT, f"INCOMPLETE: {gap}") for gap in profile.summary.gaps)

    ids: dict[str, int] = {}  # of a function, and of its one location
    for path, weight in paths:
        stack = [ids.setdefault(name, len(ids) + 1) for name in reversed(path.stack)]
        label = message(3, string(1, "task"), string(2, path.context))
        yield message(_SAMPLE, numbers(1, stack), numbers(2, [weight]), label)

    starts = {function.name: function.address for function in reversed(profile.functions or [])}
    for name, id in ids.items():
        place = source.definition(starts.get(name))
        line = place.line or 0
        yield message(
            _FUNCTION, number(1, id), string(2, name), string(4, place.file), number(5, line)
        )
        at = message(4, number(1, id), number(2, line))
        yield message(_LOCATION, number(1, id), number(2, 1), at)
    yield from (text(_STRING, value) for value in strings)
