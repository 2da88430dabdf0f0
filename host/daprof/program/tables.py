"""The rows of a program's control flow. Each index is into the `Flow` table of that name."""

from dataclasses import dataclass

import numpy as np

NONE = -1
"""In place of an index, a height or a distance that does not exist or is not known."""

INSTRUCTION = np.dtype(
    [
        ("pc", np.uint32),  # as on the retire bus: bit 0 marks Thumb
        ("word", np.uint32),  # as on the retire bus: a Thumb BL pair is first | second << 16
        ("target", np.int32),  # the instruction that a JUMP or CALL goes to, or NONE
        ("block", np.int32),
        ("function", np.int32),  # or NONE
        ("loop", np.int32),  # the innermost, or NONE
        ("size", np.uint8),  # bytes
        ("kind", np.uint8),  # the value of a retire.Kind
        ("conditional", np.bool_),  # a transfer with a condition
        ("jump", np.bool_),  # a CALL that only jumps, and so pushes no frame
    ],
    align=True,
)
"""Sorted by pc. Data among the code has no rows: row i + 1 follows row i only if
`pc[i + 1] == pc[i] + size[i]`."""

BLOCK = np.dtype(
    [("first", np.int32), ("count", np.int32), ("function", np.int32), ("loop", np.int32)]
)
"""Adjacent instructions. Only the last can transfer, calls and traps included, and only the first
is a known target or has a function's symbol. A computed jump may still land in the middle."""

EDGE = np.dtype([("source", np.int32), ("target", np.int32)])
"""From block to block within one frame, sorted. A call leads to the block that it returns to, if it
can return, and to its landing pad. Tail calls are no edges."""

LOOP = np.dtype(
    [
        ("header", np.int32),  # an instruction, the first of its block
        ("parent", np.int32),  # a loop with a lower index, or NONE
        ("level", np.int32),  # 1 for a loop with no parent
        ("function", np.int32),  # that holds the header
        ("irreducible", np.bool_),
        ("polling", np.bool_),  # only waits: no pass changes anything that the next one reads
    ],
    align=True,
)
"""In preorder: a loop's descendants directly follow it. No two loops have one header.

An execution begins on arrival at the header when the loop is not active in that frame. It ends when
the frame ends or runs an instruction outside the loop. Each arrival at the header is an iteration.
An irreducible region can be entered elsewhere: it is then inactive until control reaches its
header, though the loops inside it may be active.
"""

FUNCTION = np.dtype(
    [
        ("entry", np.int32),  # an instruction, or NONE for a symbol that holds only data
        ("distance", np.int32),  # fewest calls from main, or else from the entry point; or NONE
        ("address_taken", np.bool_),  # a computed call may reach it
        ("returns", np.bool_),
    ],
    align=True,
)
"""Row i describes `Flow.symbols.functions[i]`."""

CALL = np.dtype(
    [
        ("site", np.int32),  # the instruction that leaves the caller
        ("target", np.int32),  # an instruction, or NONE if computed
        ("caller", np.int32),
        ("callee", np.int32),  # NONE if computed
        ("tail", np.bool_),  # pushes no frame: a jump, a veneer, or falling into another function
    ],
    align=True,
)
"""Sorted by site. Every way from one function into another, and every recursive call."""


@dataclass(frozen=True)
class Mark:
    """An entry of the hardware's loop map; see `steps.mark_layout`.

    A mark pops those loops of the current frame whose header's rank is above its own. Ranks rise
    with nesting but may skip values, so the loop stack must store each loop's rank.
    """

    pc: int  # with the Thumb bit
    rank: int  # 1 outside all loops
    header: bool
    jump: bool
    loop: int  # the loop that it is the header of, or NONE
    needed_by: frozenset[int]  # the loops whose figures would be wrong without it
