"""What an ARM ELF says about the processor that it needs."""

from typing import TYPE_CHECKING, Any

from daprof.errors import DaprofError

if TYPE_CHECKING:
    from daprof.program.elf import Program

MACHINE = "EM_ARM"
REBUILD = "Build it with -mcpu=arm926ej-s -mfloat-abi=soft."

# Tag_CPU_arch, from the ABI's addenda. Lower values are ARMv5TEJ and earlier.
LATER = {6: "ARMv6", 7: "ARMv6KZ", 8: "ARMv6T2", 9: "ARMv6K", 10: "ARMv7", 11: "ARMv6-M"}
LATER |= {12: "ARMv6-M", 13: "ARMv7E-M"}


def check(program: "Program") -> None:
    """Refuse a program that ARMv5TE cannot run."""
    tags = _attributes(program)
    architecture = tags.get("TAG_CPU_ARCH", 0)
    if architecture >= min(LATER):
        thumb2 = " with Thumb-2" if tags.get("TAG_THUMB_ISA_USE", 0) >= 2 else ""
        raise DaprofError(
            f"{program.name} is built for {LATER.get(architecture, 'ARMv8')}{thumb2}, "
            f"and the core is ARMv5TE. {REBUILD}"
        )
    if tags.get("TAG_FP_ARCH", 0):
        raise DaprofError(
            f"{program.name} holds hard-float code, and the core has no FPU. {REBUILD}"
        )


def _attributes(program: "Program") -> dict[str, Any]:
    elf: Any = program.elf
    return {
        attribute.tag: attribute.value
        for index, header in enumerate(program.sections)
        if header.sh_type == "SHT_ARM_ATTRIBUTES"
        for vendor in elf.get_section(index).iter_subsections("aeabi")
        for scope in vendor.iter_subsubsections("TAG_FILE")
        for attribute in scope.iter_attributes()
    }
