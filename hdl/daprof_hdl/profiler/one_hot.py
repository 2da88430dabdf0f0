"""The multiplexer for a choice that is already decoded."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Mux, Value


def select(chosen: Iterable[Value], values: Iterable[Any]) -> Value:
    """The value whose bit is set, or 0 if none is. At most one may be."""
    return reduce(or_, (Mux(bit, value, 0) for bit, value in zip(chosen, values, strict=True)))
