"""Seeded random ARM and Thumb programs that keep to what ARMv5TE defines."""

import random

from tests.support.bare_metal import HALT, TIMER

DATA = 0x10_0000  # random bytes lie 8 KB to either side
CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
SHIFTS = ["lsl", "lsr", "asr", "ror"]
EDGES = [0, 1, 31, 32, 33, 255, 256, 0x7FFF, 0x8000, 0x80008000, 2**30, 2**31 - 1, 2**31, 2**32 - 1]
MODES = [0x11, 0x13, 0x17, 0x1B, 0x1F]  # IRQ mode is left to the timer's handler

PROLOGUE = f"""
    .org 0x18; ldr sp, ={TIMER}; str sp, [sp, #12]; subs pc, lr, #4; .ltorg
    _start: ldr r0, ={TIMER}; ldr r1, ={{period}}; str r1, [r0]; mov r1, #{{control}}
    str r1, [r0, #8]; msr cpsr_c, #0x53
"""


class _Stream:
    """Each of `pieces` returns a few lines of assembly."""

    registers = ()
    pieces = ()

    def __init__(self, rng):
        self.rng, self.pick, self.recent = rng, rng.choice, [0, 1, 2]

    def distinct(self, count):
        """Mostly registers that were just used, so that hazards are dense."""
        chosen = []
        while len(chosen) < count:
            number = self.pick(self.recent[-4:] if self.rng.random() < 0.6 else self.registers)
            chosen += [number] * (number not in chosen)
        self.recent += chosen
        return [f"r{number}" for number in chosen]

    def reg(self):
        return self.distinct(1)[0]

    def constant(self):
        value = self.pick(EDGES) if self.rng.random() < 0.5 else self.rng.getrandbits(32)
        return f"ldr {self.reg()}, ={value}"

    def pointer(self, base, alignment=4):
        return f"ldr {base}, ={DATA + self.rng.randrange(0, 256, alignment)}; {self.gap()}"

    def gap(self):
        return "mov r8, r8; " * self.pick([0, 0, 1, 2])

    def some(self, numbers):
        count = min(self.pick([1, 1, 2, 3, 5, 14]), len(numbers))
        return ", ".join(f"r{number}" for number in sorted(self.rng.sample(numbers, count)))

    def text(self, count):
        return "\n".join(getattr(self, self.pick(self.pieces))() for _ in range(count))


class ArmStream(_Stream):
    registers = range(15)
    pieces = (
        *["data_processing"] * 8,
        *["constant", "single", "half", "multiply", "dsp", "branch"] * 2,
        *[
            "double",
            "block",
            "swap",
            "chained",
            "stack",
            "status",
            "user_block",
            "exception_return",
        ],
    )

    def cond(self):
        return self.pick(CONDITIONS) if self.rng.random() < 0.25 else ""

    def shift(self):
        kind = self.pick(SHIFTS)
        largest = 32 if kind in ("lsr", "asr") else 31
        return self.pick(["rrx", *(f"{kind} #{n}" for n in (1, largest, self.rng.randint(1, 31)))])

    def operand(self):
        rotation = self.rng.randrange(0, 32, 2)
        return self.pick(
            [
                lambda: f"#{self.rng.getrandbits(8)}, {rotation}",
                lambda: self.pick([self.reg()] * 9 + ["pc"]),
                lambda: f"{self.reg()}, {self.shift()}",
                lambda: f"{self.reg()}, {self.pick(SHIFTS)} {self.reg()}",
            ]
        )()

    def data_processing(self):
        binary = ["and", "eor", "sub", "rsb", "add", "adc", "sbc", "rsc", "orr", "bic"]
        name = self.pick([*binary, "mov", "mvn", "tst", "teq", "cmp", "cmn"])
        flags = self.pick(["", "s"]) if name in (*binary, "mov", "mvn") else ""
        first = f"{self.reg()}, " if name in binary else ""
        return f"{name}{flags}{self.cond()} {self.reg()}, {first}{self.operand()}"

    def multiply(self):
        name = self.pick(["mul", "mla", "umull", "umlal", "smull", "smlal"])
        high, low, rm = self.distinct(3)
        operands = {"mul": [high, rm, self.reg()], "mla": [high, rm, self.reg(), self.reg()]}
        listed = ", ".join(operands.get(name, [low, high, rm, self.reg()]))
        return f"{name}{self.pick(['', 's'])}{self.cond()} {listed}"

    def dsp(self):
        x, y = self.pick("bt"), self.pick("bt")
        counts = {f"smul{x}{y}": 3, f"smla{x}{y}": 4, f"smulw{y}": 3, f"smlaw{y}": 4, "clz": 2}
        counts |= {"qadd": 3, "qsub": 3, "qdadd": 3, "qdsub": 3, f"smlal{x}{y}": 4}
        name = self.pick(list(counts))
        operands = self.distinct(2) + [self.reg() for _ in range(counts[name] - 2)]
        return f"{name}{self.cond()} {', '.join(operands)}"

    def _addressed(self, name, data, base, index, alignment, reach, shifts=("",)):
        setup = self.pick(
            [
                self.pointer(base, alignment),
                f"and {base}, {self.reg()}, #{256 - alignment}; orr {base}, {base}, #{DATA}; ",
            ]
        )
        offset = f"#{self.pick('+-')}{self.rng.randrange(0, reach, alignment)}"
        if self.rng.random() < 0.5:
            setup += f"and {index}, {self.reg()}, #{256 - 4 * alignment}; "
            offset = f"{self.pick('+-')}{index}{self.pick(shifts)}"
        mode = self.pick(["[{}, {}]", "[{}, {}]!", "[{}], {}"]).format(base, offset)
        return f"{setup}{name}{self.cond()} {data}, {mode}"

    def single(self):
        name, alignment = self.pick([("ldr", 4), ("str", 4), ("ldrb", 1), ("strb", 1)])
        shifts = ("", ", lsl #3", ", lsr #2", ", asr #1", ", ror #1")
        return self._addressed(name, *self.distinct(3), alignment, 4096, shifts)

    def half(self):
        name, alignment = self.pick([("ldrh", 2), ("strh", 2), ("ldrsh", 2), ("ldrsb", 1)])
        return self._addressed(name, *self.distinct(3), alignment, 256)

    def double(self):
        low = self.rng.randrange(0, 14, 2)
        base, index = self.rng.sample([f"r{n}" for n in range(15) if n // 2 != low // 2], 2)
        self.recent += [low, low + 1]
        if self.rng.random() < 0.2:
            return f"{self.pointer(f'r{low}', 8)}ldrd r{low}, r{low + 1}, [r{low}, #8]"
        return self._addressed(
            self.pick(["ldrd", "strd"]), f"r{low}, r{low + 1}", base, index, 8, 256
        )

    def block(self):
        base, back = self.reg(), self.pick(["", "!"])
        listed = self.some([n for n in range(15) if not back or f"r{n}" != base])
        name = self.pick(["ldm", "stm"]) + self.pick(["ia", "ib", "da", "db"])
        return f"{self.pointer(base)}{name}{self.cond()} {base}{back}, {{{listed}}}"

    def user_block(self):
        base, name = self.reg(), self.pick(["ldm", "stm"])
        mode = f"msr cpsr_c, #{0x40 | self.pick(MODES[:-1])}; "
        return f"{mode}{self.pointer(base)}{name} {base}, {{{self.some(range(15))}}}^; nop"

    def chained(self):
        """A load or store whose data or index has only just been made."""
        base, made, other = self.distinct(3)
        producer = self.pick(
            [
                f"ldrb {made}, [{base}]",
                f"ldm {base}, {{{made}}}",
                f"mul {made}, {other}, {other}",
                f"mov {made}, {base}; str {other}, [{made}, #4]!",
            ]
        )
        consumer = self.pick([f"str {made}, [{base}]", f"ldrb {other}, [{base}, {made}, lsr #24]"])
        return f"{self.pointer(base)}{producer}; {self.gap()}{consumer}"

    def stack(self):
        listed = self.some([*range(13), 14])
        return f"{self.pointer('sp')}{self.pick(['push', 'pop'])}{self.cond()} {{{listed}}}"

    def swap(self):
        base, rd, rm = self.distinct(3)
        name = self.pick(["swp", "swpb"]) + self.cond()
        return f"{self.pointer(base)}{name} {rd}, {self.pick([rd, rm])}, [{base}]"

    def status(self):
        return self.pick(
            [
                f"mrs{self.cond()} {self.reg()}, cpsr",
                f"msr{self.cond()} cpsr_f, {self.reg()}",
                f"msr{self.cond()} cpsr_c, #{0x40 | self.pick(MODES)}",
                f"pld [{self.reg()}]",
            ]
        )

    def exception_return(self):
        a, b = (f"r{n}" for n in self.rng.sample(range(8), 2))
        saved = self.rng.getrandbits(5) << 27 | 0x40 | self.pick(MODES)
        enter = f"msr cpsr_c, #{0x40 | self.pick(MODES[:-1])}; ldr {a}, ={saved}; msr spsr_fc, {a}"
        load = f"{self.pointer(b)}str {a}, [{b}, #4]; ldm {b}!, {{lr, pc}}^"
        leave = self.pick([f"movs pc, {a}", load])
        return f"{enter}; mrs {b}, spsr; adr {a}, 1f; {leave}; {self.data_processing()}; 1:"

    def branch(self):
        target, base = self.distinct(2)
        cond, adr = self.cond(), f"adr {target}, 1f; {self.gap()}"
        stored = f"{adr}{self.pointer(base)}str {target}, [{base}]; "
        jump = self.pick(
            [
                f"b{self.pick(CONDITIONS)} 1f",
                f"bl{cond} 1f",
                f"{adr}{self.pick(['bx', 'blx'])}{cond} {target}",
                f"ldr {target}, =1f; {self.gap()}bx{cond} {target}",
                f"{adr}mov{cond} pc, {target}",
                f"add{cond} pc, pc, #0",
                f"{stored}ldr{cond} pc, [{base}], #4",
                f"{stored}ldm{cond} {base}!, {{pc}}",
                f"{stored}ldmda{cond} {base}, {{{target}, pc}}",
            ]
        )
        return f"{jump}; {self.pick([self.data_processing, self.multiply])()}; 1:"


class ThumbStream(_Stream):
    registers = range(8)
    pieces = (*["arithmetic"] * 5, "constant", "high", "single", "single", "stack", "branch")

    def arithmetic(self):
        number, rd, rm = self.rng.randrange, self.reg(), self.reg()
        names = "ands eors lsls lsrs asrs adcs sbcs rors tst negs cmp cmn orrs muls bics mvns"
        return self.pick(
            [
                *[f"{self.pick(names.split())} {', '.join(self.distinct(2))}"] * 3,
                f"{self.pick(['lsls', 'lsrs', 'asrs'])} {rd}, {rm}, #{number(32)}",
                f"{self.pick(['lsrs', 'asrs'])} {rd}, {rm}, #32",
                f"{self.pick(['adds', 'subs'])} {rd}, {rm}, {self.pick([self.reg(), '#7', '#2'])}",
                f"{self.pick(['movs', 'cmp', 'adds', 'subs'])} {rd}, #{number(256)}",
                f"add {rd}, {self.pick(['sp', 'pc'])}, #{number(0, 1024, 4)}",
                f"{self.pick(['add', 'sub'])} sp, #{number(0, 512, 4)}",
            ]
        )

    def high(self):
        pair = [self.reg(), f"r{self.rng.randrange(8, 15)}"]
        self.rng.shuffle(pair)
        source = self.pick([pair[1]] * 4 + ["pc"])
        return self.pick(
            [f"add {pair[0]}, {source}", f"mov {pair[0]}, {source}", f"cmp {pair[0]}, {pair[1]}"]
        )

    def single(self):
        sizes = {
            "ldr": 4,
            "str": 4,
            "ldrh": 2,
            "strh": 2,
            "ldrb": 1,
            "strb": 1,
            "ldrsh": 2,
            "ldrsb": 1,
        }
        name, (base, index) = self.pick(list(sizes)), self.distinct(2)
        offset, setup = f"#{sizes[name] * self.rng.randrange(32)}", self.pointer(base, sizes[name])
        if name.startswith("ldrs") or self.rng.random() < 0.5:
            setup, offset = f"{setup}movs {index}, {offset}; ", index
        return f"{setup}{name} {self.reg()}, [{base}, {offset}]"

    def stack(self):
        base, listed = self.reg(), self.some(range(8))
        others = self.some([n for n in range(8) if f"r{n}" != base])
        transfer = self.pick(
            [
                f"push {{{listed}{self.pick(['', ', lr'])}}}",
                f"pop {{{listed}}}",
                f"{self.pick(['ldr', 'str'])} {self.reg()}, [sp, #{4 * self.rng.randrange(256)}]",
                f"{self.pick(['ldmia', 'stmia'])} {base}!, {{{others}}}",
                f"ldmia {base}, {{{base}, {others}}}",
            ]
        )
        return f"{self.pointer(base)}mov sp, {base}; {transfer}"

    def branch(self):
        target, base = self.distinct(2)
        load = f"ldr {target}, =1f + 1; {self.gap()}"
        jump = self.pick(
            [
                *[f"b{self.pick(CONDITIONS)} 1f"] * 3,
                f"{self.pick(['b', 'bl'])} 1f",
                f"{load}{self.pick(['bx', 'blx', 'mov pc,'])} {target}",
                f"movs {target}, #0; add pc, {target}",
                f"{load}{self.pointer(base)}mov sp, {base}; push {{{target}}}; pop {{pc}}",
            ]
        )
        return f"{jump}; {self.arithmetic()}; 1:"


def random_program(seed, blocks, timer_period=0):
    """Blocks of ARM and Thumb code in turn. The timer interrupts them unless its period is 0."""
    rng = random.Random(seed)
    arm, thumb = ArmStream(rng), ThumbStream(rng)
    lines = [PROLOGUE.format(period=timer_period, control=3 if timer_period else 0)]
    for n in range(blocks):
        to_thumb = rng.choice(["blx thumb{}", "ldr r0, =thumb{}; bx r0", "ldr pc, =thumb{}"])
        to_arm = rng.choice(["blx arm{}", "ldr r0, =arm{}; bx r0"])
        lines += [arm.text(40), to_thumb.format(n), ".ltorg; .thumb"]
        lines += ["nop; " * rng.randrange(2), f".thumb_func; thumb{n}:", thumb.text(25)]
        lines += [to_arm.format(n), f".ltorg; .arm; .balign 4; .type arm{n}, %function; arm{n}:"]
    words = ", ".join(str(rng.getrandbits(32)) for _ in range(4096))
    return "\n".join([*lines, HALT, f".org {DATA - 8192}; .word {words}"])
