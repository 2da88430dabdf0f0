"""The decoders against Capstone, and the instruction table against objdump."""

import random
import re
import subprocess

import capstone
import pytest
from capstone import arm

from daprof.program.arm.decode import Region, decode
from daprof.program.arm.operations import OPAQUE, operation
from daprof_hdl.retire import Kind
from tests.host.program import corpus

BASE = 0x0400_0000
REGISTERS = {getattr(arm, f"ARM_REG_R{number}"): number for number in range(16)}
ARITHMETIC = "and|eor|sub|rsb|add|adc|sbc|rsc|orr|mov|bic|mvn|lsl|lsr|asr|ror|rrx"
ARMV5 = re.compile(
    rf"({ARITHMETIC}|tst|teq|cmp|cmn|b|bl|blx|bx|svc|push|pop|adr|mul"
    r"|(ldr|str)(b|h|sb|sh)?|(ldm|stm)(da|db|ib)?)"
)


def disassembled(words, thumb):
    """(row, Capstone's instruction) for those of ARMv5 among `words`, each decoded alone."""
    engine = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB * thumb)
    engine.detail = True
    image = b"".join(word.to_bytes(8, "little") for word in words)
    regions = [Region(BASE, BASE + len(image), thumb)]
    rows = decode(lambda address, size: image[address - BASE :][:size], regions)
    for row in rows[rows["pc"] % 8 < 2]:
        address = int(row["pc"]) & ~1
        code = image[address - BASE : address - BASE + int(row["size"])]
        for instruction in engine.disasm(code, address, 1):
            if ARMV5.fullmatch(instruction.insn_name()):
                yield row, instruction


def expected_kind(instruction):
    name, text = instruction.insn_name(), instruction.op_str
    if name in ("b", "bl", "blx") and text.startswith("#"):
        return Kind.JUMP if name == "b" else Kind.CALL
    if name == "svc":
        return Kind.NONE if text == "#0xab" and instruction.size == 2 else Kind.TRAP
    if name in ("blx", "bx"):
        return (
            Kind.COMPUTED_CALL
            if name == "blx"
            else Kind.RETURN
            if text == "lr"
            else Kind.COMPUTED_JUMP
        )
    if re.fullmatch(ARITHMETIC, name) and text.startswith("pc,"):
        if instruction.size == 4 and instruction.bytes[2] & 0x10:
            return Kind.RESUME
        return Kind.RETURN if (name, text) == ("mov", "pc, lr") else Kind.COMPUTED_JUMP
    if name == "ldr" and text.startswith("pc,"):
        return Kind.POP if "[sp" in text else Kind.COMPUTED_JUMP
    if name.startswith(("ldm", "pop")) and "pc}" in text:
        if text.endswith("^"):
            return Kind.RESUME
        framed = name == "pop" or text.startswith("sp") or (name, text[:2]) == ("ldmdb", "fp")
        return Kind.POP if framed else Kind.COMPUTED_JUMP
    return Kind.NONE


def arm_words():
    generator = random.Random(1)
    for _ in range(4000):
        word = generator.getrandbits(28) | generator.randrange(15) << 28
        yield word
        yield word & ~0xF_0000 | 0xF000 | generator.choice((11, 13, 0)) << 16
    for register in range(16):
        yield from (form | register for form in (0xE12F_FF10, 0x112F_FF30, 0xE1A0_F000))
    yield from (0xFA00_0000 | generator.getrandbits(25) for _ in range(50))


def thumb_words():
    generator = random.Random(2)
    yield from (*range(0x4400, 0x4800), *range(0, 0xE800, 11), 0xDFAB)
    for second in (0xF800, 0xE800) * 100:
        yield 0xF000 | generator.getrandbits(11) | (second | generator.getrandbits(10) << 1) << 16


@pytest.fixture(scope="module", params=corpus.STATES)
def pairs(request):
    thumb = corpus.STATES[request.param]
    found = list(disassembled(list(thumb_words() if thumb else arm_words()), thumb))
    assert len(found) > 5000
    return found


def test_kinds_conditions_and_destinations(pairs):
    for row, instruction in pairs:
        kind, text = expected_kind(instruction), f"{instruction.mnemonic} {instruction.op_str}"
        if not row["pc"] & 1 and not is_canonical(instruction, row["word"]):
            continue
        assert (Kind(row["kind"]), row["size"]) == (kind, instruction.size), text
        conditional = kind is not Kind.NONE and instruction.cc != arm.ARM_CC_AL
        assert row["conditional"] == conditional, text
        if kind in (Kind.JUMP, Kind.CALL):
            thumb = (row["pc"] & 1) ^ (instruction.insn_name() == "blx")
            assert row["destination"] == instruction.operands[0].imm | thumb, text


def is_canonical(instruction, word):
    """False for MOVW, and where fields that should be zero are not, which Capstone lets pass."""
    return instruction.insn_name() != "mov" or not (
        word & 0xF_0000 or "movw" in instruction.mnemonic
    )


def test_an_operation_names_the_registers_that_it_uses(pairs):
    for row, instruction in pairs:
        does = operation(int(row["pc"]), int(row["word"]))
        if does._replace(conditional=False) == OPAQUE or row["kind"] != Kind.NONE.value:
            continue
        text = f"{instruction.mnemonic} {instruction.op_str}"
        read, written = (
            sum({1 << REGISTERS[r] for r in side if r in REGISTERS}) & 0x5FFF
            for side in instruction.regs_access()
        )
        if re.fullmatch(r"mov (\w+), \1", text):
            continue
        assert read & ~does.reads & ~does.writes == 0, text
        assert written & ~does.writes & ~does.reads == 0, text
        assert does.effects or not text.startswith(("st", "push")), text
        assert row["moves_stack"] or not (does.result == 13 or does.growth), text


@pytest.mark.parametrize("name", ["throws-thumb", "printf-arm"])
def test_the_table_holds_what_objdump_lists(name):
    command = ["arm-none-eabi-objdump", "-dz", corpus.BUILDS[name]()]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    expected = [
        (int(address, 16) | (len(first) == 4), int(second.strip() + first, 16))
        for address, first, second in re.findall(r"^ +(\w+):\t(\w+)( \w+|) +\t[^.]", listing, re.M)
    ]
    assert len(expected) > 5000
    assert corpus.load(name).flow.instructions[["pc", "word"]].tolist() == expected


@pytest.mark.parametrize("state", corpus.STATES)
def test_a_jump_after_saving_the_link_is_a_call(state):
    program = corpus.assemble(
        f""".{state}
        _start: mov lr, pc; bx r3
                mov lr, pc; pop {{pc}}
                mov lr, pc; bx lr
                mov lr, pc; nop; bx r3
                svc {"0xab" if state == "thumb" else "0x123456"}"""
    )
    kinds = [Kind(kind).name for kind in program.flow.instructions["kind"] if kind]
    assert kinds == ["COMPUTED_CALL", "COMPUTED_CALL", "RETURN", "COMPUTED_JUMP"]
