"""The tables that follow a call to one of libgcc's `__gnu_thumb1_case_*` routines."""

import struct
from typing import TYPE_CHECKING

from daprof.program.isa import Table

if TYPE_CHECKING:
    from daprof.program.elf import Program

# They are known by their code, which stripping leaves: a push, `mov r1, lr`, and one of these
# loads. Each gives the width of an entry and whether it is signed.
COPY_LINK = 0x4671
LOADS = {0x5609: (1, True), 0x5C09: (1, False), 0x5E09: (2, True), 0x5A09: (2, False)}
LOAD_WORD = 0x5808
ROUTINE = struct.Struct("<7H")


def table_after_call(program: "Program", pc: int, destination: int) -> Table | None:
    code = program.read(destination & ~1, ROUTINE.size)
    if not pc & destination & 1 or len(code) < ROUTINE.size:
        return None
    _, second, *rest = ROUTINE.unpack(code)
    after = pc + 3
    for half in rest if second == COPY_LINK else ():
        if half == LOAD_WORD:
            return Table(after + 2 & ~3, 4, bias=after + 2 & ~3)
        if half in LOADS:
            width, signed = LOADS[half]
            return Table(after, width, scale=2, bias=after, signed=signed)
    return None
