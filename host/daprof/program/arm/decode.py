"""Decodes whole regions of ARMv5TE code at once. Kinds are those that the core's tap gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daprof.program.isa import DECODED
from daprof_hdl.retire import Kind

Words = NDArray[np.int64]
ALWAYS = 14


class Region(NamedTuple):
    start: int
    end: int
    thumb: bool


def decode(read: Callable[[int, int], bytes], regions: list[Region]) -> NDArray[np.void]:
    """The DECODED rows of regions that do not overlap."""
    arm = _arm(*_units(read, [r for r in regions if not r.thumb], 4))
    thumb = _thumb(*_units(read, [r for r in regions if r.thumb], 2))
    rows = np.empty(len(arm) + len(thumb), DECODED)
    rows[: len(arm)], rows[len(arm) :] = arm, thumb
    return rows.take(np.argsort(rows["pc"], kind="stable"))


def _units(
    read: Callable[[int, int], bytes], regions: list[Region], size: int
) -> tuple[Words, Words]:
    """The addresses and values of the aligned words or halfwords."""
    starts = np.array([region.start + -region.start % size for region in regions], np.int64)
    counts = np.maximum(np.array([r.end for r in regions], np.int64) - starts, 0) // size
    data = b"".join(map(read, starts.tolist(), (counts * size).tolist()))
    values = np.frombuffer(data, f"<u{size}").astype(np.int64)
    before = np.cumsum(counts) - counts
    return np.repeat(starts - before * size, counts) + np.arange(len(values)) * size, values


def _signed(value: Words, bits: int) -> Words:
    sign = 1 << bits - 1
    return (value & 2 * sign - 1 ^ sign) - sign


def _after(flags: NDArray[np.bool_], address: Words, size: int) -> NDArray[np.bool_]:
    """Whether each unit directly follows a flagged one."""
    return np.roll(flags, 1) & (np.roll(address, 1) + size == address)


def _rows(kinds: list[tuple[NDArray[np.bool_], Kind]], **fields: Any) -> NDArray[np.void]:
    """The first entry of `kinds` that holds gives an instruction's kind."""
    rows = np.zeros(len(fields["pc"]), DECODED)
    rows["kind"] = np.select([where for where, _ in kinds], [kind.value for _, kind in kinds])
    for name, values in fields.items():
        rows[name] = values
    rows["conditional"] &= rows["kind"] != Kind.NONE.value
    direct = np.isin(rows["kind"], (Kind.JUMP.value, Kind.CALL.value))
    rows["destination"] = np.where(direct, rows["destination"] & 0xFFFF_FFFF, -1)
    return rows


def _arm(pc: Words, word: Words) -> NDArray[np.void]:
    condition = word >> 28
    ordinary = condition <= ALWAYS

    def matches(mask: int, value: int) -> NDArray[np.bool_]:
        return (word & mask == value) & ordinary

    base, result = word >> 16 & 15, word >> 12 & 15
    exchange = word & 0xFE00_0000 == 0xFA00_0000
    extra = matches(0x0E00_0090, 0x0000_0090)  # multiplies, swaps, halfwords and pairs
    arithmetic = matches(0x0C00_0000, 0) & ~extra & ~matches(0x0180_0000, 0x0100_0000)
    single = matches(0x0C00_0000, 0x0400_0000) & ~matches(0x0200_0010, 0x0200_0010)
    multiple = matches(0x0E00_0000, 0x0800_0000)
    bit20 = word & 1 << 20 != 0  # a load, or sets the flags
    computes_pc = arithmetic & (result == 15)
    loads_pc = single & matches(0x0050_F000, 0x0010_F000)
    lists_pc = multiple & bit20 & (word & 1 << 15 != 0)
    computed = computes_pc | loads_pc | lists_pc | matches(0x0FFF_FFF0, 0x012F_FF10)
    linked = _after(matches(0x0FFF_FFFF, 0x01A0_E00F), pc, 4)
    literal = pc + 8 + np.where(word & 1 << 23, word & 0xFFF, -(word & 0xFFF))
    return _rows(
        [
            (exchange | matches(0x0F00_0000, 0x0B00_0000), Kind.CALL),
            (matches(0x0F00_0000, 0x0A00_0000), Kind.JUMP),
            (matches(0x0F00_0000, 0x0F00_0000) & (word & 0xFF_FFFF != 0x12_3456), Kind.TRAP),
            (computes_pc & bit20 | lists_pc & (word & 1 << 22 != 0), Kind.RESUME),
            (matches(0x0FFF_FFFF, 0x012F_FF1E) | matches(0x0FFF_FFFF, 0x01A0_F00E), Kind.RETURN),
            (matches(0x0FFF_FFF0, 0x012F_FF30) | computed & linked, Kind.COMPUTED_CALL),
            ((loads_pc | lists_pc) & (base == 13), Kind.POP),
            (lists_pc & matches(0x018F_0000, 0x010B_0000), Kind.POP),  # LDMDB fp
            (computed, Kind.COMPUTED_JUMP),
        ],
        pc=pc,
        word=word,
        size=4,
        conditional=condition < ALWAYS,
        destination=pc + 8 + (_signed(word, 24) << 2) + exchange * (word >> 23 & 2 | 1),
        literal=np.where(matches(0x0F7F_0000, 0x051F_0000), literal, -1),
        stops=word & 0xFFF0_00F0 == 0xE7F0_00F0,
        padding=np.isin(word, (0, 0xE1A0_0000, 0xE320_F000, 0xD4D4_D4D4)),
        adds_pc=arithmetic & (base == 15) & (result != 15),
        moves_stack=(result == 13) & (arithmetic | single & bit20)
        | (base == 13) & (single | extra | multiple) & ~matches(0x0120_0000, 0x0100_0000)
        | multiple & bit20 & (word & 1 << 13 != 0),
    )


def _thumb(address: Words, half: Words) -> NDArray[np.void]:
    def matches(mask: int, value: int) -> NDArray[np.bool_]:
        return half & mask == value

    paired = matches(0xE800, 0xE800) & _after(matches(0xF800, 0xF000), address, 2)
    call, second = np.roll(paired, -1), np.roll(half, -1)
    far = address + 4 + (_signed(half, 11) << 12) + ((second & 0x7FF) << 1)
    conditional = matches(0xF000, 0xD000) & (half < 0xDE00)
    near = address + 4 + (np.where(conditional, _signed(half, 8), _signed(half, 11)) << 1)
    pops = matches(0xFF00, 0xBD00)
    computed = matches(0xFF80, 0x4700) | matches(0xFD87, 0x4487) | pops
    linked = _after(half == 0x46FE, address, 2)
    rows = _rows(
        [
            (call, Kind.CALL),
            (conditional | matches(0xF800, 0xE000), Kind.JUMP),
            (matches(0xFF00, 0xDF00) & (half != 0xDFAB), Kind.TRAP),
            (matches(0xFFF8, 0x4770) | (half == 0x46F7), Kind.RETURN),
            (matches(0xFF80, 0x4780) | computed & linked, Kind.COMPUTED_CALL),
            (pops, Kind.POP),
            (computed, Kind.COMPUTED_JUMP),
        ],
        pc=address | 1,
        word=np.where(call, half | second << 16, half),
        size=2 + 2 * call,
        conditional=conditional,
        destination=np.where(call, np.where(second & 0x1000, far | 1, far & ~3), near | 1),
        literal=np.where(matches(0xF800, 0x4800), (address + 4 & ~3) + (half & 0xFF) * 4, -1),
        stops=matches(0xFF00, 0xDE00),
        padding=np.isin(half, (0, 0x46C0, 0xBF00, 0xD4D4)),
        adds_pc=matches(0xF800, 0xA000) | matches(0xFF78, 0x4478),
        moves_stack=matches(0xFF00, 0xB000) | matches(0xF600, 0xB400) | matches(0xFD87, 0x4485),
    )
    return rows.compress(~paired)
