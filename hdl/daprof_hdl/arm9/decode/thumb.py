"""Expands a Thumb instruction to the ARM instruction that does the same."""

from amaranth import Cat, Const, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa import SEMIHOSTING_ARM, SEMIHOSTING_THUMB

UNDEFINED = 0xE7F000F0
_POSITIONS = {
    "low": 0,
    "shift": 5,
    "amount": 7,
    "rs": 8,
    "rd": 12,
    "rn": 16,
    "load": 20,
    "opcode": 21,
    "write_back": 21,
    "immediate": 25,
    "condition": 28,
}


def is_prefix(half: Value) -> Value:
    """The first half of BL or BLX."""
    return half[11:] == 0b11110


def _offset(field: Value) -> Value:
    return Cat(field, field[-1].replicate(24 - len(field)))


class ThumbExpander(wiring.Component):
    """Combinational. A branch's offset stays in halfwords. `paired` says `prefix` came before."""

    enable: In(1)
    half: In(16)
    paired: In(1)
    prefix: In(11)
    instruction: Out(32)

    def elaborate(self, platform: object) -> Module:
        m = self._m = Module()
        with m.If(self.enable & self.paired):
            offset = _offset(Cat(self.half[:11], self.prefix))
            with m.Switch(self.half):
                self._case("11111", 0xEB000000, low=offset)
                self._case("11101 ---------- 0", 0xFA000000, low=offset)
                self._case("", UNDEFINED)
        with m.Elif(self.enable), m.Switch(self.half):
            self._arithmetic()
            self._transfers()
            self._branches()
            self._case("", UNDEFINED)
        return m

    def _case(self, leading_bits: str, template: int, **fields: Value) -> None:
        bits = [Const(template >> n & 1, 1) for n in range(32)]
        for name, value in fields.items():
            bits[_POSITIONS[name] : _POSITIONS[name] + len(value)] = value
        with self._m.Case(leading_bits.replace(" ", "").ljust(16, "-")):
            self._m.d.comb += self.instruction.eq(Cat(bits))

    def _arithmetic(self) -> None:
        t, case = self.half, self._case
        rd, rm, upper, byte = t[:3], t[3:6], t[8:11], t[:8]
        case("00011-0", 0xE0900000, immediate=t[10], rd=rd, rn=rm, low=t[6:9])  # adds
        case("00011-1", 0xE0500000, immediate=t[10], rd=rd, rn=rm, low=t[6:9])  # subs
        case("000", 0xE1B00000, rd=rd, low=rm, shift=t[11:13], amount=t[6:11])
        case("00100", 0xE3B00000, rd=upper, low=byte)  # movs
        case("00101", 0xE3500000, rn=upper, low=byte)  # cmp
        case("00110", 0xE2900000, rd=upper, rn=upper, low=byte)  # adds
        case("00111", 0xE2500000, rd=upper, rn=upper, low=byte)  # subs
        for shift, code in enumerate(("0010", "0011", "0100", "0111")):
            case(f"010000 {code}", 0xE1B00010 | shift << 5, rd=rd, low=rd, rs=rm)
        case("010000 1001", 0xE2700000, rd=rd, rn=rm)  # negs
        case("010000 1101", 0xE0100090, rn=rd, rs=rd, low=rm)  # muls
        case("010000", 0xE0100000, opcode=t[6:10], rd=rd, rn=rd, low=rm)
        high_rd, high_rm = Cat(rd, t[7]), t[3:7]
        case("010001 00", 0xE0800000, rd=high_rd, rn=high_rd, low=high_rm)  # add
        case("010001 01", 0xE1500000, rn=high_rd, low=high_rm)  # cmp
        case("010001 10", 0xE1A00000, rd=high_rd, low=high_rm)  # mov
        case("10100", 0xE28F0F00, rd=upper, low=byte)  # add rd, pc
        case("10101", 0xE28D0F00, rd=upper, low=byte)  # add rd, sp
        case("10110000 0", 0xE28DDF00, low=t[:7])  # add sp
        case("10110000 1", 0xE24DDF00, low=t[:7])  # sub sp

    def _transfers(self) -> None:
        t, case = self.half, self._case
        rd, rn, upper, byte, load = t[:3], t[3:6], t[8:11], t[:8], t[11]
        case("01001", 0xE59F0000, rd=upper, low=byte.shift_left(2))
        indexed = (
            *(0xE7800000, 0xE18000B0, 0xE7C00000, 0xE19000D0),  # str, strh, strb, ldrsb
            *(0xE7900000, 0xE19000B0, 0xE7D00000, 0xE19000F0),  # ldr, ldrh, ldrb, ldrsh
        )
        for code, template in enumerate(indexed):
            case(f"0101 {code:03b}", template, rd=rd, rn=rn, low=t[6:9])
        case("0110", 0xE5800000, load=load, rd=rd, rn=rn, low=t[6:11].shift_left(2))
        case("0111", 0xE5C00000, load=load, rd=rd, rn=rn, low=t[6:11])
        case("1000", 0xE1C000B0, load=load, rd=rd, rn=rn, low=t[6:9].shift_left(1), rs=t[9:11])
        case("1001", 0xE58D0000, load=load, rd=upper, low=byte.shift_left(2))
        case("1011 010", 0xE92D0000, low=Cat(byte, Const(0, 6), t[8]))  # push
        case("1011 110", 0xE8BD0000, low=Cat(byte, Const(0, 7), t[8]))  # pop
        loads_base = load & byte.bit_select(upper, 1)
        case("1100", 0xE8800000, load=load, write_back=~loads_base, rn=upper, low=byte)

    def _branches(self) -> None:
        t, case = self.half, self._case
        case("010001 11", 0xE12FFF10, shift=t[7], low=t[3:7])  # bx, blx
        case("10111110", 0xE1200070)  # bkpt
        case("11011110", UNDEFINED)
        case(f"11011111 {SEMIHOSTING_THUMB:08b}", 0xEF000000 | SEMIHOSTING_ARM)
        case("11011111", 0xEF000000, low=t[:8])
        case("1101", 0x0A000000, condition=t[8:12], low=_offset(t[:8]))
        case("11100", 0xEA000000, low=_offset(t[:11]))
