"""The profiler's sizes, and the presets."""

from dataclasses import dataclass, replace

MAP_BANKS = 4


@dataclass(frozen=True, kw_only=True)
class Config:
    """What a profiler holds. Depths and counts of slots and sets are powers of two."""

    # Which blocks exist.
    table: bool = True
    tracer: bool = True
    sampler: bool = True
    window: bool = True
    data: bool = False  # the access tracer, whose records only the tracer's path can place

    # Shared by all instruments.
    counter_bits: int = 40  # recording stops when the count of cycles reaches the top bit
    stall_bits: int = 10  # a longer step is split into pieces
    queue_depth: int = 512
    tasks: int = 13
    handlers: int = 3  # levels of nested exceptions
    call_depth: int = 128  # frames stored for each task and handler
    depth_bits: int = 16  # frames counted
    stack_bits: int = 32  # the low bits of sp that are compared

    # DAProf.
    code_bits: int = 32  # the low bits of a pc that tell loops apart
    map_slots: int = 512  # in each of the MAP_BANKS banks
    level_bits: int = 4
    span_bits: int = 10  # discovery sees backward branches over fewer than 2**span_bits bytes
    loop_depth: int = 64  # active loops for each task and handler
    table_sets: int = 256
    table_ways: int = 4
    spill_depth: int = 64  # evicted rows that can wait for the link
    self_cycles: bool = True

    # The sampler.
    branch_buffer: int = 16

    def __post_init__(self) -> None:
        for name in ("call_depth", "map_slots", "loop_depth", "table_sets", "table_ways"):
            value = getattr(self, name)
            if value < 1 or value & (value - 1):
                raise ValueError(f"{name} must be a power of two, not {value}")

    @property
    def contexts(self) -> int:
        """Tasks are contexts 0 to `tasks` - 1. The handlers' levels follow, outermost first."""
        return self.tasks + self.handlers

    @property
    def detailed(self) -> bool:
        """Whether steps carry whole addresses and the causes of their stalls."""
        return self.tracer or self.sampler

    @property
    def pc_bits(self) -> int:
        return 32 if self.detailed or self.window else self.code_bits

    @property
    def guarded(self) -> bool:
        """Whether the hardware tells the program's code from other code, and sees it change."""
        return self.pc_bits == 32

    @property
    def slot_bits(self) -> int:
        return (MAP_BANKS * self.map_slots - 1).bit_length()

    def table_only(self) -> "Config":
        return replace(self, tracer=False, sampler=False, window=False, data=False)


PRESETS = {
    "default": Config(),
    "small": Config(
        counter_bits=34,
        stall_bits=5,
        queue_depth=16,
        tasks=1,
        handlers=1,
        call_depth=16,
        depth_bits=7,
        stack_bits=22,
        code_bits=18,
        map_slots=128,
        level_bits=3,
        span_bits=9,
        loop_depth=8,
        table_sets=4,
        table_ways=8,
        spill_depth=1,
        self_cycles=False,
    ),
}
