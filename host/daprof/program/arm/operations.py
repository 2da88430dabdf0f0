"""What one ARM or Thumb instruction does to the registers."""

from daprof.program.isa import Operation

SP, LR, PC = 13, 14, 15
SUB, RSB, ADD, ORR, MOV, MVN = 2, 3, 4, 12, 13, 15
SCRATCH = 0x500F  # what a call may change
OPAQUE = Operation(reads=0x7FFF, writes=0x5FFF, effects=True)
WAIT_FOR_INTERRUPT = 0x0E07_0F90


def operation(pc: int, word: int) -> Operation:
    if pc & 1:
        return _thumb(pc + 3, word)
    if word >> 28 == 15:
        return OPAQUE
    decoded = _arm(pc + 8, word)
    return decoded if word >> 28 == 14 else decoded._replace(conditional=True)


def _sum(
    pc: int, result: int, *terms: tuple[int, int], offset: int = 0, width: int = 0
) -> Operation:
    registers, reads = [], 0
    for register, scale in terms:
        if register == PC:
            offset += pc * scale
        else:
            registers.append((register, scale))
            reads |= 1 << register
    relative = len(registers) < len(terms)
    if result == SP and registers == [(SP, 1)] and not width:
        return Operation(reads, growth=-offset, effects=True)
    return Operation(reads, 1 << result, result, tuple(registers), offset, relative, width)


def _arm(pc: int, word: int) -> Operation:
    if word & 0x0FFF_FFD0 == 0x012F_FF10:  # BX, BLX
        return _sum(pc, PC, (word & 15, 1))
    if word & 0x0E00_0090 == 0x90:
        return _arm_transfer(pc, word, extra=True) if word & 0x60 else OPAQUE
    match word >> 25 & 7:
        case 0 | 1 if word & 0x0190_0000 != 0x0100_0000:
            return _arm_arithmetic(pc, word)
        case 2 | 3:
            return _arm_transfer(pc, word, extra=False)
        case 4:
            base, listed = word >> 16 & 15, word & 0xFFFF
            step = 4 * listed.bit_count() * (1 if word & 1 << 23 else -1)
            return _access(base, listed, bool(word & 1 << 20), step * (word >> 21 & 1))
        case 5:
            return Operation(writes=SCRATCH, effects=True) if word & 1 << 24 else Operation()
        case 7 if word & 0x0110_0010 == 0x0010_0010:  # MRC
            return Operation(writes=1 << (word >> 12 & 15))
    return Operation() if word & 0x0FFF_0FFF == WAIT_FOR_INTERRUPT else OPAQUE


def _arm_arithmetic(pc: int, word: int) -> Operation:
    opcode, first, result = word >> 21 & 15, word >> 16 & 15, word >> 12 & 15
    immediate = word & 1 << 25
    if opcode in (SUB, RSB, ADD, MOV, MVN) and (immediate or not word & 0x70):
        sign = -1 if opcode in (SUB, MVN) else 1
        terms = [] if opcode in (MOV, MVN) else [(first, -1 if opcode == RSB else 1)]
        offset = -(opcode == MVN)
        if immediate:
            offset += sign * ((word & 0xFF) * 0x1_0000_0001 >> (word >> 7 & 30) & 0xFFFF_FFFF)
        else:
            terms.append((word & 15, sign << (word >> 7 & 31)))
        return _sum(pc, result, *terms, offset=offset)
    if opcode == ORR and immediate and word & 0xFFF == 1:  # makes a Thumb address
        return _sum(pc, result, (first, 1))._replace(sets=1)
    reads = 0 if opcode in (MOV, MVN) else 1 << first
    if not immediate:
        reads |= 1 << (word & 15) | (word >> 4 & 1) << (word >> 8 & 15)
    return Operation(reads, 0 if opcode >> 2 == 2 else 1 << result)


def _arm_transfer(pc: int, word: int, *, extra: bool) -> Operation:
    """`extra` is the encoding for halfwords, signed bytes and pairs."""
    base, register = word >> 16 & 15, word >> 12 & 15
    load, sign = bool(word & 1 << 20), 1 if word & 1 << 23 else -1
    indexed = not word & 1 << 22 if extra else word & 1 << 25
    offset = 0 if indexed else sign * (word >> 4 & 0xF0 | word & 15 if extra else word & 0xFFF)
    writes_back = word & 0x0120_0000 != 0x0100_0000
    if load and not writes_back and not extra and not (indexed and word & 0x60):
        index = [(word & 15, sign << (word >> 7 & 31))] if indexed else []
        width = 1 if word & 1 << 22 else 4
        return _sum(pc, register, (base, 1), *index, offset=offset, width=width)
    pair = extra and not load and word & 0x40
    load = not word & 0x20 if pair else load
    access = _access(base, (3 if pair else 1) << register, load, offset * writes_back)
    if indexed:
        return access._replace(
            reads=access.reads | 1 << (word & 15), writes=access.writes | writes_back << base
        )
    return access


def _access(base: int, registers: int, load: bool, step: int = 0) -> Operation:
    """A load or store of `registers`, after which `base` has moved by `step`."""
    reads, writes = 1 << base | registers * (not load), registers * load
    if base == SP and not writes & 1 << SP:
        return Operation(reads, writes, growth=-step, effects=not load or bool(step))
    return Operation(reads, writes | bool(step) << base, effects=not load)


def _thumb(pc: int, word: int) -> Operation:
    low, middle, high, upper = word & 7, word >> 3 & 7, word >> 6 & 7, word >> 8 & 7
    five, eight, load = word >> 6 & 31, word & 0xFF, bool(word & 0x800)
    match word >> 11 & 31:
        case 0:
            return _sum(pc, low, (middle, 1 << five))
        case 1 | 2:
            return Operation(1 << middle, 1 << low)
        case 3:
            sign = -1 if word & 0x200 else 1
            if word & 0x400:
                return _sum(pc, low, (middle, 1), offset=sign * high)
            return _sum(pc, low, (middle, 1), (high, sign))
        case 4:
            return _sum(pc, upper, offset=eight)
        case 5:
            return Operation(1 << upper)
        case 6 | 7:
            return _sum(pc, upper, (upper, 1), offset=-eight if load else eight)
        case 8:
            return _thumb_any_registers(pc, word) if word & 0x400 else _thumb_arithmetic(word)
        case 9:
            return _sum(pc & ~3, upper, (PC, 1), offset=4 * eight, width=4)
        case 10 | 11:
            opcode = word >> 9 & 7
            if opcode in (4, 5, 6):
                return _sum(pc, low, (middle, 1), (high, 1), width=1 << 6 - opcode)
            access = _access(middle, 1 << low, load=opcode > 2)
            return access._replace(reads=access.reads | 1 << high)
        case 12 | 13 | 14 | 15 | 16 | 17 as opcode:
            width = (4, 1, 2)[opcode // 2 - 6]
            if load:
                return _sum(pc, low, (middle, 1), offset=five * width, width=width)
            return _access(middle, 1 << low, load)
        case 18 | 19:
            return _access(SP, 1 << upper, load)
        case 20 | 21:
            return _sum(pc & ~3, upper, (SP if load else PC, 1), offset=4 * eight)
        case 22 if word & 0x700 == 0:
            return _sum(pc, SP, (SP, 1), offset=(word & 0x7F) * (-4 if word & 0x80 else 4))
        case 22 | 23 if word & 0x600 == 0x400:
            listed = eight | (word >> 8 & 1) << (PC if load else LR)
            return _access(SP, listed, load, listed.bit_count() * (4 if load else -4))
        case 24 | 25:
            return _access(upper, eight, load, 4 * eight.bit_count())
        case 26 | 27 | 28 if word & 0xFE00 != 0xDE00:
            return Operation()
    return OPAQUE


def _thumb_arithmetic(word: int) -> Operation:
    opcode, result, source = word >> 6 & 15, word & 7, word >> 3 & 7
    if opcode in (9, 15):  # NEG, MVN
        return _sum(0, result, (source, -1), offset=-(opcode == 15))
    return Operation(1 << result | 1 << source, (opcode not in (8, 10, 11)) << result)


def _thumb_any_registers(pc: int, word: int) -> Operation:
    result, source = word & 7 | word >> 4 & 8, word >> 3 & 15
    match word >> 8 & 3:
        case 0:
            return _sum(pc, result, (result, 1), (source, 1))
        case 1:
            return Operation(1 << result | 1 << source)
        case 2:
            return Operation() if result == source != PC else _sum(pc, result, (source, 1))
    return _sum(pc & ~3, PC, (source, 1))


def table_bound(pc: int, word: int) -> int | None:
    """The number of cases that pass, if this compares a register with a small constant."""
    compares = word & 0xF800 == 0x2800 if pc & 1 else word & 0x0FF0_0F00 == 0x0350_0000
    return (word & 0xFF) + 1 if compares else None
