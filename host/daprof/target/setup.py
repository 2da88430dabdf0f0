"""The register writes that prepare the profiler for a program."""

from dataclasses import dataclass
from typing import Any

from elftools.elf.constants import SH_FLAGS

from daprof.capture.contents import MappedLoops
from daprof.decode.samples import sampler_settings
from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof.settings import COLLECTIONS, Settings, Window
from daprof.target.loop_map import LoopMap, build_loop_map
from daprof_hdl.registers import (
    CODE_RANGES,
    MAP_BASE,
    NUMBERS,
    CodeStart,
    Control,
    TaskSource,
    WindowMode,
)

_NO_MAP = LoopMap({}, MappedLoops(headers={}, aliased=[], whole=False), jumps_marked=False)
_LAST_WORD = 0xFFFF_FFFC


@dataclass(frozen=True)
class Setup:
    writes: list[tuple[int, int]]  # register number and value, for a profiler fresh from reset
    loops: MappedLoops


def address_in(program: Program, place: str | int) -> int:
    """The address of a symbol, or a number in decimal or with 0x."""
    try:
        address = int(str(place), 0)
    except ValueError:
        return program.symbols.address_of(str(place))
    if not 0 <= address < 1 << 32:
        raise DaprofError(f"{address:#x} is not a 32-bit address.")
    return address


def prepare(program: Program, settings: Settings) -> Setup:
    config = settings.config
    loop_map = build_loop_map(program.flow, config) if settings.loop_map else _NO_MAP
    named = settings.task_symbol is not None
    control = {
        **{name: name in settings.collect for name in COLLECTIONS},
        "mapped": settings.loop_map,
        "jumps_marked": loop_map.jumps_marked,
        "discover": not loop_map.loops.whole,
        "lossless": settings.baud is None,
        "task_source": TaskSource.VARIABLE if named else TaskSource.STACK,
    }
    values = {"control": _bits(Control, control), **_code_ranges(program)}
    values |= sampler_settings(settings.event, settings.period)
    if settings.task_symbol is not None:
        values["task_variable"] = address_in(program, settings.task_symbol)
    if settings.window:
        values |= _window(program, settings.window)
    writes = [(NUMBERS[name], value) for name, value in values.items()]
    writes += [(MAP_BASE + slot, bits) for slot, bits in loop_map.slots.items()]
    return Setup(writes, loop_map.loops)


def _bits(layout: Any, fields: dict[str, Any]) -> int:
    return layout.const(fields).as_bits()


def _window(program: Program, window: Window) -> dict[str, int]:
    mode = {"start": window.start is not None, "stop": window.stop is not None}
    return {
        "window_mode": _bits(WindowMode, mode),
        "window_start": address_in(program, window.start or 0),
        "window_stop": address_in(program, window.stop or 0),
        "window_skip": window.skip,
        "window_count": window.count or 0,
    }


def _code_ranges(program: Program) -> dict[str, int]:
    """The program's code, with its narrowest holes filled until the registers suffice."""
    ranges = list(program.code_ranges)
    while len(ranges) > CODE_RANGES:
        n = min(range(len(ranges) - 1), key=lambda n: ranges[n + 1][0] - ranges[n][1])
        ranges[n : n + 2] = [(ranges[n][0], ranges[n + 1][1])]
    values = {}
    for n, (start, end) in enumerate(ranges):
        fields = {"constant": _is_constant(program, start, end), "word": start >> 2}
        values[f"code_start_{n}"] = _bits(CodeStart, fields)
        values[f"code_end_{n}"] = min(end + 3, _LAST_WORD)
    return values


def _is_constant(program: Program, start: int, end: int) -> bool:
    """Whether the range is loaded in place and holds no variable."""
    variable = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE
    return any(
        s.load_address == s.address <= start and end <= s.address + len(s.data)
        for s in program.segments
    ) and not any(
        s.sh_flags & variable == variable and s.sh_addr < end + 3 and start < s.sh_addr + s.sh_size
        for s in program.sections
    )
