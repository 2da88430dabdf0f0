"""The system around the core, and a program's place in its memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from elftools.elf.constants import SH_FLAGS

from daprof.errors import DaprofError
from daprof.program.elf import ADDRESS_SPACE, Program, Segment
from daprof.target.interface import Halted
from daprof_sim.accelerator import Accelerator
from daprof_sim.soc import Region, Stub

Span = tuple[int, int]  # from an address up to another

MB = 1 << 20
BANK = 64 * MB  # default memory comes in aligned banks
HEADROOM = 32 * MB  # and reaches at least this far past each segment
STACK = 8 * MB
NULL_PAGE = 0x1000
PERIPHERAL_BASE = 0xF000_0000
PERIPHERAL_SIZE = 0x1_0000
# What linker scripts commonly call the top of a stack that lies in no segment.
STACK_TOPS = {"_estack", "__stack", "__StackTop", "stack_top", "_stack_top", "__stack_top"}


@dataclass(frozen=True)
class FreeMemory:
    """The answer to SYS_HEAPINFO. The stack grows down from its base."""

    heap_base: int
    heap_limit: int
    stack_base: int
    stack_limit: int


@dataclass(frozen=True)
class System:
    regions: list[Region]
    stubs: list[Stub] = field(default_factory=list)
    instruction_cache: int = 16384
    data_cache: int = 16384
    peripheral_base: int = PERIPHERAL_BASE
    accelerators: list[Accelerator] = field(default_factory=list)

    @classmethod
    def default(cls, program: Program) -> Self:
        """RAM around every address that the program is linked for."""
        return cls.around(program, {})

    @classmethod
    def load(cls, path: str | Path, program: Program) -> Self:
        """The system that a TOML file describes. One that lists no memory gets the default's."""
        from daprof.target.soc_file import read_soc_file

        system = cls.around(program, read_soc_file(Path(path)))
        for start, end in _merge(occupied(program)):
            if not any(low <= start and end <= high for low, high in system._memory()):
                raise DaprofError(
                    f"{program.name} needs memory from {start:#x} to {end - 1:#x}, and {path} "
                    "does not give all of it. Add a [[memory]] there, or link the program for it."
                )
        return system

    @classmethod
    def around(cls, program: Program, given: dict[str, Any]) -> Self:
        """The fields in `given`, and for the rest whatever suits `program`."""
        devices = [d for kind in ("regions", "stubs", "accelerators") for d in given.get(kind, ())]
        taken = [(device.base, device.base + device.size) for device in devices]
        if "peripheral_base" not in given:
            free = _subtract([(0, ADDRESS_SPACE)], [*taken, *occupied(program)])
            places = (
                base
                for base in range(PERIPHERAL_BASE, 0, -16 * MB)
                if any(low <= base <= high - PERIPHERAL_SIZE for low, high in free)
            )
            given = given | {"peripheral_base": next(places, PERIPHERAL_BASE)}
        if "regions" not in given:
            taken.append((given["peripheral_base"], given["peripheral_base"] + PERIPHERAL_SIZE))
            spans = _subtract(_default_memory(program), taken)
            given = given | {"regions": [Region(start, end - start) for start, end in spans]}
        return cls(**given)

    def free_memory(self, program: Program) -> FreeMemory:
        """The heap follows the program's data, and the stack is at the top of the same RAM."""
        ram = _merge((r.base, r.base + r.size) for r in self.regions if r.writable)
        data = [s for s in program.segments if s.writable] or program.segments
        end = max(segment.address + segment.size for segment in data)
        home = [(low, high) for low, high in ram if low < end <= high]
        gaps = (
            _subtract(home, [(0, end), *occupied(program)])
            or sorted(_subtract(ram, occupied(program)), key=lambda gap: gap[1] - gap[0])[-1:]
        )
        if not gaps:
            return FreeMemory(0, 0, 0, 0)  # "unknown" to the program
        low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
        stack_base = min(high, ADDRESS_SPACE - 1) & ~7
        stack_limit = stack_base - min(STACK, (high - low) // 4) & ~7
        return FreeMemory(
            gaps[0][0] + 7 & ~7, min(gaps[0][1], stack_limit), stack_base, stack_limit
        )

    def place(self, program: Program, core: Halted) -> None:
        """Write the segments at their load addresses, and give the core a stack."""
        for segment in _segments(program):
            if segment.data:
                core.write(segment.load_address, segment.data)
        core.set_register(13, self.free_memory(program).stack_base)

    def _memory(self) -> list[Span]:
        return _merge((region.base, region.base + region.size) for region in self.regions)


def _segments(program: Program) -> Iterator[Segment]:
    """Without the ELF header and padding that a linker may put before the first section. They
    would reach below the memory that the program was linked for."""
    starts = [s.sh_addr for s in program.sections if s.sh_flags & SH_FLAGS.SHF_ALLOC and s.sh_size]
    for segment in program.segments:
        offsets = (start - segment.address for start in starts)
        skip = min((offset for offset in offsets if 0 <= offset < segment.size), default=0)
        if segment.data.startswith(b"\x7fELF"):
            segment = replace(
                segment,
                load_address=segment.load_address + skip,
                address=segment.address + skip,
                data=segment.data[skip:],
                size=segment.size - skip,
            )
        yield segment


def occupied(program: Program) -> Iterator[Span]:
    for segment in _segments(program):
        yield segment.address, segment.address + segment.size
        if segment.data:
            yield segment.load_address, segment.load_address + len(segment.data)


def _default_memory(program: Program) -> list[Span]:
    used = list(occupied(program))
    spans = [(start, end + HEADROOM) for start, end in used]
    tops = (symbol.value for symbol in program.symbol_table.symbols if symbol.name in STACK_TOPS)
    spans += [(top - 1, top) for top in tops if top]
    banks = _merge(
        (start & -BANK, min(end + BANK - 1 & -BANK, ADDRESS_SPACE)) for start, end in spans
    )
    # A null pointer faults, unless the program has put something at 0.
    return banks if min(used)[0] < NULL_PAGE else _subtract(banks, [(0, NULL_PAGE)])


def _merge(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _subtract(spans: list[Span], holes: Iterable[Span]) -> list[Span]:
    for low, high in holes:
        pieces = (
            p for start, end in spans for p in ((start, min(end, low)), (max(start, high), end))
        )
        spans = [(start, end) for start, end in pieces if start < end]
    return spans
