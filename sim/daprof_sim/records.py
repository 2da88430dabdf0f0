"""Arrays of retire-bus cycles, as the Verilator models exchange them."""

import numpy as np
from amaranth.lib import data
from numpy.typing import NDArray

from daprof_hdl.retire import Retire

LAYOUT = data.Layout.cast(Retire)
WORDS = -(-LAYOUT.size // 32)

Cycles = NDArray[np.uint32]
"""One row of `WORDS` words for each cycle: the bits of `Retire`, least significant first."""


def column(cycles: Cycles, name: str) -> NDArray[np.uint32]:
    """One field of `Retire`, for every cycle."""
    field = LAYOUT[name]
    word, shift = divmod(field.offset, 32)
    return (cycles[:, word] >> shift) & np.uint32((1 << field.width) - 1)
