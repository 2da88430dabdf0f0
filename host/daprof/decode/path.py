"""The exact path of a program, as the trace decoder gives it to the analyses."""

from dataclasses import dataclass
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from daprof_hdl.steps import STALLS

UNKNOWN = -1
"""In place of an index into the instruction table, for code that is not the ELF's."""


class RunFlag(IntFlag):
    FRESH = 1  # before the run, its context starts anew: a new task, or a handler is entered
    CALL = 2  # after the run and its pops, a frame is pushed that returns to the next instruction
    # Before the run, the history of its context is unknown (a start, a window's opening, a gap):
    # what was open there has ended. The context's frames follow as RESTORED runs.
    RESTART = 4
    # Not executed, with `count` 0: gives one frame, outermost first. `first` is the call
    # instruction. The first run after them resumes mid-function, and is no arrival from outside.
    RESTORED = 8


RUN = np.dtype(
    [
        ("first", np.int32),  # index into the program's instruction table, or UNKNOWN
        ("count", np.uint32),  # instructions retired; 0 for the entry into a handler
        ("cycles", np.uint32),  # all cycles charged to them; equal to `count` without timing
        ("idle", np.uint32),  # the part of `cycles` spent waiting for an interrupt
        ("pops", np.uint16),  # frames that end after the run
        ("context", np.uint8),  # as in `Config.contexts`
        ("flags", np.uint8),  # RunFlag
    ],
    align=True,
)
"""Consecutive instructions of one basic block: all of it, unless something broke in.

Frames are those of the hardware's call stack, continued past its depth by matching return
addresses. A tail call keeps its frame, and a call that only jumps pushes none. The entry into a
handler has `first` at the handler's first instruction.
"""


@dataclass
class InstructionCosts:
    """Totals for each instruction of the table, with one more row, the last, for UNKNOWN."""

    stalls: NDArray[np.int64]  # a column for each of STALLS; a handler's entry is on its first

    @classmethod
    def zeros(cls, instructions: int) -> "InstructionCosts":
        return cls(np.zeros((instructions + 1, len(STALLS)), np.int64))


@dataclass(frozen=True)
class Gap:
    """A stretch that the trace does not cover. Its size is None when that is unknown too."""

    reason: str
    after_instructions: int
    instructions: int | None = None
    cycles: int | None = None
