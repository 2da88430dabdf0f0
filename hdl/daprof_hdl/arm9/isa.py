"""Names and encodings from the ARMv5TE architecture."""

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data, enum

FP, SP, LR, PC = 11, 13, 14, 15
ALWAYS = 0b1110
SEMIHOSTING_ARM, SEMIHOSTING_THUMB = 0x123456, 0xAB
MOV_LR_PC = 0x1A0E00F  # without its condition


class Opcode(enum.Enum, shape=4):
    AND = 0
    EOR = 1
    SUB = 2
    RSB = 3
    ADD = 4
    ADC = 5
    SBC = 6
    RSC = 7
    TST = 8
    TEQ = 9
    CMP = 10
    CMN = 11
    ORR = 12
    MOV = 13
    BIC = 14
    MVN = 15


class Shift(enum.Enum, shape=3):
    LSL = 0
    LSR = 1
    ASR = 2
    ROR = 3
    RRX = 4


class Size(enum.Enum, shape=2):
    BYTE = 0
    HALF = 1
    WORD = 2


class Vector(enum.Enum, shape=3):
    """An exception, by the word of the vector table that it enters."""

    NONE = 0
    UNDEFINED = 1
    SYSTEM_CALL = 2
    PREFETCH_ABORT = 3
    DATA_ABORT = 4
    IRQ = 6
    FIQ = 7


class Mode(enum.IntEnum, shape=5):
    USER = 0x10
    FIQ = 0x11
    IRQ = 0x12
    SUPERVISOR = 0x13
    ABORT = 0x17
    UNDEFINED = 0x1B
    SYSTEM = 0x1F


class Flags(data.Struct):
    v: 1
    c: 1
    z: 1
    n: 1


class Psr(data.Struct):
    """A program status register."""

    mode: 5
    thumb: 1
    fiq_masked: 1
    irq_masked: 1
    reserved: 19
    q: 1
    flags: Flags


def condition_holds(condition: Value, flags: Flags) -> Value:
    n, z, c, v = flags.n, flags.z, flags.c, flags.v
    even = Cat(z, c, n, v, c & ~z, n == v, ~z & (n == v), Const(1))
    return even.bit_select(condition[1:], 1) ^ condition[0]


def mode_entered(vector: Value) -> Value:
    modes = {
        Vector.UNDEFINED: Mode.UNDEFINED,
        Vector.SYSTEM_CALL: Mode.SUPERVISOR,
        Vector.IRQ: Mode.IRQ,
        Vector.FIQ: Mode.FIQ,
    }
    mode = Mode.ABORT
    for candidate, entered in modes.items():
        mode = Mux(vector == candidate, entered, mode)
    return mode
