"""Reads the numbers of a payload. Past its `end` they are junk, which the caller must notice."""

import numpy as np
from numba import njit

from daprof.decode.trace.state import LONGEST_PAYLOAD
from daprof_hdl import trace

RUNS, DISTANCES = np.int64(0), np.int64(1)
_MASK = (1 << 32) - 1


@njit
def read_bit(reader: np.void) -> int:
    at = reader["bit"]
    reader["bit"] = at + 1
    return reader["payload"][(at >> 3) & (LONGEST_PAYLOAD - 1)] >> (at & 7) & 1


@njit
def _read_low(reader: np.void, order: int) -> int:
    value = 0
    for place in range(order):
        value |= read_bit(reader) << place
    return value


@njit
def _read_rest(reader: np.void) -> tuple[int, int]:
    """The open part of a number, and its length in bits."""
    rest = length = 0
    if read_bit(reader):
        while length < 31 and read_bit(reader):
            rest |= read_bit(reader) << length
            length += 1
        rest |= 1 << length
        length += 1
    return rest, length


@njit
def read_number(reader: np.void, code: trace.Code) -> int:
    value = _read_low(reader, code.order)
    return (value | _read_rest(reader)[0] << code.order) & _MASK if code.open else value


@njit
def read_adaptive(reader: np.void, which: int) -> int:
    level = reader["levels"][which]
    order = level >> trace.LEVEL_SHIFT
    value = _read_low(reader, order)
    rest, length = _read_rest(reader)
    reader["levels"][which] = min(max(level + length - 1, 0), trace.TOP_LEVEL)
    return value | rest << order
