"""The profiler's registers: 32-bit words, written by number."""

from typing import Any

from amaranth import unsigned
from amaranth.lib import data, enum

from .samples import SAMPLE_REGISTERS

CODE_RANGES = 2
MAP_BASE = 0x8000  # slot n of the loop map is register MAP_BASE + n


class TaskSource(enum.Enum, shape=2):
    """What tells tasks apart."""

    STACK = 0  # a task resumes with the sp at which it was interrupted
    VARIABLE = 1  # the word last stored to `task_variable`
    TAP = 2  # the retire bus's `task`


class Control(data.Struct):
    loops: 1
    samples: 1
    flow: 1
    timing: 1  # needs `flow`
    mapped: 1  # the loop map is loaded
    discover: 1  # look for loops by backward branches everywhere, not only in foreign code
    lossless: 1  # instruments wait for the link; something must pause the core when `crowded`
    task_source: TaskSource
    jumps_marked: 1  # the map marks every call that only jumps
    data: 1  # trace accesses


class Command(enum.Enum, shape=1):
    FINISH = 0  # send what is left, then the summary; no write is accepted until then
    ARM = 1


class WindowMode(data.Struct):
    start: 1  # open at `window_start`; else at once
    stop: 1  # close at `window_stop`; else, with `start`, when the frame that opened it ends


class CodeStart(data.Struct):
    constant: 1  # a store into the range changes the code
    _reserved: 1
    word: 30  # address / 4


class Write(data.Struct):
    value: 32
    number: 16


WINDOW_REGISTERS: dict[str, Any] = {
    "window_mode": WindowMode,
    "window_start": unsigned(32),
    "window_stop": unsigned(32),
    "window_skip": unsigned(32),  # openings that are not recorded
    "window_count": unsigned(32),  # openings that are, or 0 for all
}

REGISTERS: dict[str, Any] = {
    "command": Command,
    "control": Control,
    "task_variable": unsigned(32),
    **WINDOW_REGISTERS,
    **{f"code_start_{n}": CodeStart for n in range(CODE_RANGES)},
    **{f"code_end_{n}": unsigned(32) for n in range(CODE_RANGES)},
    **SAMPLE_REGISTERS,
}
"""Each register's shape, in the order of their numbers."""

NUMBERS = {name: number for number, name in enumerate(REGISTERS)}
