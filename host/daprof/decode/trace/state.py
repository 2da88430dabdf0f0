"""What the decoder's kernels keep. Each record holds its own arrays, so passing one is free."""

import zlib
from pathlib import Path

import numpy as np

from daprof_hdl import trace
from daprof_hdl.steps import STALLS

LONGEST_PAYLOAD = 1 << 16
MOST_RUNS = trace.PACKET_STEPS + 8 * LONGEST_PAYLOAD // trace.WIDE.order
"""Of one packet: a run for each step, and one for each return address."""

FRAMES = 1 << 16

# How a packet's walk ends.
INTACT, DIFFERS, ASTRAY = range(3)

# How the stalls of a run's steps were predicted. The first two say how its last step went.
NOT_TAKEN, TAKEN, AS_NONE, NO_STEP = range(4)

READER = np.dtype(
    [
        ("bit", np.int64),
        ("end", np.int64),
        ("levels", np.int64, (2,)),
        ("payload", np.uint8, (LONGEST_PAYLOAD,)),
    ],
    align=True,
)

PREDICTORS = np.dtype(
    [
        ("history", np.int64),
        ("path", np.int64),
        ("directions", np.uint8, (1 << trace.DIRECTION_BITS,)),
        ("operations", np.uint8, (1 << trace.OPERATION_BITS,)),
        ("addresses", np.uint32, (1 << trace.TARGET_BITS,)),
        ("targets", np.int32, (1 << trace.TARGET_BITS,)),  # the instructions at those addresses
        ("steady", np.uint8, (1 << trace.STALL_BITS,)),
        ("owners", np.int16, (1 << trace.STALL_BITS,)),  # 1 + the tag, or 0 if empty
        ("stalled", np.int32, (1 << trace.STALL_BITS,)),  # the sum of each row of `stalls`
        ("stalls", np.int32, (1 << trace.STALL_BITS, len(STALLS))),
    ],
    align=True,
)

# numba renews a cached kernel when its own file or its arguments' types change, but not when
# what it calls does. So a field that every kernel is given is named after all their sources.
_SOURCES = [Path(trace.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
_STAMP = f"sources_{zlib.crc32(b''.join(path.read_bytes() for path in _SOURCES)):x}"

WALK = np.dtype(
    [
        (_STAMP, np.uint8),
        # Fixed.
        ("timing", np.bool_),
        ("context_bits", np.int64),
        ("call_depth", np.int64),
        # Where the program is.
        ("index", np.int64),  # of its next instruction
        ("address", np.int64),  # the latest that is known
        ("foreign", np.bool_),
        ("context", np.int64),
        ("flags", np.int64),  # for the next run
        # The packet so far.
        ("position", np.int64),  # steps
        ("unretired", np.int64),  # those among them that are no instructions
        ("mark", np.int64),  # the position from which the next distance counts
        ("words", np.int64),
        ("runs", np.int64),
        ("surprises", np.int64),
        ("lost_after", np.int64),  # instructions before the first loss of steps, or -1
        ("paces", np.uint8, (MOST_RUNS,)),
        # The steps whose stalls were not as predicted.
        ("surprise_positions", np.int32, (trace.PACKET_STEPS + 1,)),
        ("surprise_stalls", np.int32, (trace.PACKET_STEPS, len(STALLS))),
    ],
    align=True,
)

CONTEXT = np.dtype(
    [
        ("known", np.bool_),
        ("depth", np.int64),  # the hardware's
        ("beyond", np.int64),  # frames that the hardware has no room for
        # The instructions that frames return to. Those `beyond` lie in a ring.
        ("stored", np.int32, (FRAMES,)),
        ("shown", np.uint8, (FRAMES,)),  # not pushed by a call that only jumps
        ("ring", np.int32, (FRAMES,)),
    ],
    align=True,
)
