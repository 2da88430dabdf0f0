"""`daprof_setup`: room that firmware keeps for its own writes, filled after linking.

Compiling the writes in would move the code that they describe.
"""

import struct

from daprof.errors import DaprofError
from daprof.generate.writes import BusWrite
from daprof.program.elf import Program

SYMBOL = "daprof_setup"
# As driver.h declares it.
_HARDWARE_BYTES = 4
_COUNT = struct.Struct("<I")
_WRITE = struct.Struct("<III")


def _find(program: Program) -> slice | None:
    """Where the table lies in the file."""
    for symbol in program.symbol_table.symbols:
        if symbol.name == SYMBOL and symbol.size > _HARDWARE_BYTES + _COUNT.size:
            start = next(program.elf.address_offsets(symbol.value, symbol.size), None)
            return None if start is None else slice(start, start + symbol.size)
    return None


def _locate(program: Program) -> slice:
    if not (table := _find(program)):
        raise DaprofError(
            f"{program.name} has no {SYMBOL}. Put DAPROF_DEFINE_SETUP; in one of its C files, "
            "and strip it only after this step."
        )
    return table


def built_for(program: Program) -> int:
    """The `hardware` of the header that the program was compiled with."""
    return int.from_bytes(program.data[_locate(program)][:_HARDWARE_BYTES], "little")


def filled(program: Program, writes: list[BusWrite]) -> bytes:
    table = _locate(program)
    start = table.start + _HARDWARE_BYTES
    body = _COUNT.pack(len(writes)) + b"".join(_WRITE.pack(*write) for write in writes)
    if len(body) > table.stop - start:
        raise DaprofError(
            f"{SYMBOL} in {program.name} is too small for {len(writes)} writes. "
            "Raise DAPROF_SETUP_WRITES, and build again."
        )
    return program.data[:start] + body.ljust(table.stop - start, b"\0") + program.data[table.stop :]


def as_linked(program: Program) -> Program:
    """The program with an empty table, whose addresses would pass for pointers to code."""
    return Program(filled(program, []), program.name) if _find(program) else program
