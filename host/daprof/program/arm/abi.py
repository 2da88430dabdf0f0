"""What an ARM ELF says about the processor that it needs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from daprof.errors import DaprofError
from daprof.program.cursor import Cursor

if TYPE_CHECKING:
    from daprof.program.elf import Program

MACHINE = "EM_ARM"
REBUILD = "Build it with -mcpu=arm926ej-s -mfloat-abi=soft."

FILE, CPU_NAMES, CPU_ARCH, THUMB_ISA_USE, FP_ARCH, COMPATIBILITY = 1, (4, 5), 6, 9, 10, 32  # tags

# Tag_CPU_arch, from the ABI's addenda. Lower values are ARMv5TEJ and earlier.
LATER = {6: "ARMv6", 7: "ARMv6KZ", 8: "ARMv6T2", 9: "ARMv6K", 10: "ARMv7", 11: "ARMv6-M"}
LATER |= {12: "ARMv6-M", 13: "ARMv7E-M"}


def check(program: "Program") -> None:
    """Refuse a program that ARMv5TE cannot run."""
    tags = dict(_attributes(program))
    architecture = tags.get(CPU_ARCH, 0)
    if architecture >= min(LATER):
        thumb2 = " with Thumb-2" if tags.get(THUMB_ISA_USE, 0) >= 2 else ""
        raise DaprofError(
            f"{program.name} is built for {LATER.get(architecture, 'ARMv8')}{thumb2}, "
            f"and the core is ARMv5TE. {REBUILD}"
        )
    if tags.get(FP_ARCH, 0):
        raise DaprofError(
            f"{program.name} holds hard-float code, and the core has no FPU. {REBUILD}"
        )


def _attributes(program: "Program") -> Iterator[tuple[int, int]]:
    """The numeric attributes of the whole file. pyelftools never ends on a length of zero."""
    for section in program.sections:
        if section.sh_type == "SHT_ARM_ATTRIBUTES":
            cursor = Cursor(program.contents(section), 1)
            while cursor.position < len(cursor.data):
                end = cursor.position + cursor.unsigned(4)
                if cursor.string() == "aeabi" and cursor.unsigned(1) == FILE:
                    yield from _numbers(cursor, cursor.position - 1 + cursor.unsigned(4))
                cursor.position = max(end, cursor.position)


def _numbers(cursor: Cursor, end: int) -> Iterator[tuple[int, int]]:
    while cursor.position < end:
        tag = cursor.uleb()
        is_text = tag in CPU_NAMES or (tag > COMPATIBILITY and tag % 2)
        if not is_text:
            yield tag, cursor.uleb()
        if is_text or tag == COMPATIBILITY:
            cursor.string()
