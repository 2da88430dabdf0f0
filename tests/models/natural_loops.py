"""Finds the natural loops of an ARM ELF the slow way, sharing no code with the product.

The graph has a node for each instruction, named by its pc with the Thumb bit. A header dominates
what cannot be reached without it.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import capstone
from elftools.elf.elffile import ELFFile

CONDITION = "(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
TRANSFER = re.compile(f"(blx|bx|bl|b|pop|ldm(?:..)??|ldr|movs?|adds?|subs?){CONDITION}")


class Instruction(NamedTuple):
    following: int
    kind: str | None = None  # "jump", "call", "return" or "computed"
    conditional: bool = False
    target: int | None = None


class Code:
    """`seen` maps each pc to those that followed it in a run: jump tables are also read from it."""

    def __init__(self, path, seen):
        self.seen = seen
        with path.open("rb") as file:
            elf = ELFFile(file)
            code = {i: s for i, s in enumerate(elf.iter_sections()) if s["sh_flags"] & 4}
            self.sections = [(s["sh_addr"], s.data()) for s in code.values()]
            symbols = elf.get_section_by_name(".symtab").iter_symbols()
            self._read_symbols([s for s in symbols if s["st_shndx"] in code])
        modes = capstone.CS_MODE_ARM, capstone.CS_MODE_THUMB
        self.decoders = [capstone.Cs(capstone.CS_ARCH_ARM, mode) for mode in modes]
        self.at, self.function = cache(self._decode), cache(self._function)
        self.returning = {}

    def _read_symbols(self, symbols):
        self.names, sizes = {}, defaultdict(int)
        self.mapping = sorted((s["st_value"], s.name[1]) for s in symbols if s.name[:1] == "$")
        for symbol in symbols:
            kind, binding = symbol["st_info"]["type"], symbol["st_info"]["bind"]
            public = binding != "STB_LOCAL" and not self.is_data(symbol["st_value"])
            if kind == "STT_FUNC" or public:
                start = symbol["st_value"] & ~1
                self.names[start] = symbol.name
                sizes[start] = max(sizes[start], symbol["st_size"])
        self.starts = sorted(sizes)
        self.sizes = sizes

    def _function(self, pc):
        """The start of the last symbol that holds `pc`, or else of the last one before it."""
        before = self.starts[: bisect_right(self.starts, pc & ~1)]
        holders = (s for s in reversed(before) if pc & ~1 < s + self.sizes[s])
        return next(holders, before[-1]) if self.sizes[before[-1]] else before[-1]

    def is_entry(self, pc):
        return pc & ~1 in self.names

    def is_stub(self, pc):
        """Thumb code calls through a register by a `bl` to a nearby `bx`."""
        _, mnemonic, operands = self._text(pc)
        return mnemonic == "bx" and operands not in ("lr", "pc") and not self.is_entry(pc)

    def read(self, address, size):
        for start, data in self.sections:
            if start <= address < start + len(data):
                return data[address - start : address - start + size]
        return b""

    def is_data(self, address):
        region = self.mapping[bisect_right(self.mapping, (address, "z")) - 1][1]
        return region == "d" or not self.read(address, 1)

    def _text(self, pc):
        found = next(self.decoders[pc & 1].disasm_lite(self.read(pc & ~1, 4), pc & ~1), None)
        return found[1:] if found else (4, "udf", "")

    def _decode(self, pc):
        size, mnemonic, operands = self._text(pc)
        following, match = pc + size, TRANSFER.fullmatch(mnemonic)
        if mnemonic in ("udf", "trap"):
            return Instruction(following, "jump")
        if not match:
            return Instruction(following)
        name, conditional = match[1], bool(match[2])
        if name in ("b", "bl", "blx") and operands.startswith("#"):
            target = int(operands[1:], 0) | (pc & 1) ^ (name == "blx")
            far = self.function(target) == self.function(pc) and not self.is_entry(target)
            kind = "jump" if name == "b" or (far and not self.is_stub(target)) else "call"
            return Instruction(following, kind, conditional, target)
        if name == "bx" and operands == "pc":
            return Instruction(following, "jump", conditional, pc + 4 & ~3)
        if name not in ("bx", "blx") and not re.search(r"^pc,|pc}", operands):
            return Instruction(following)
        if name == "blx" or (not pc & 1 and self._text(pc - 4)[2] == "lr, pc"):
            return Instruction(following, "call", conditional)
        leaves = name in ("bx", "pop") or name.startswith("ldm") or re.search("lr|sp", operands)
        return Instruction(following, "return" if leaves else "computed", conditional)

    def successors(self, pc):
        """Within one frame: no tail calls."""
        following, kind, conditional, target = self.at(pc)
        found = set()
        if kind == "call" and self.names.get((target or 0) & ~1, "").startswith(
            "__gnu_thumb1_case"
        ):
            return self._cases(pc, self.names[target & ~1])
        if not kind or conditional or (kind == "call" and self.returns(target)):
            found.add(following)
        if kind == "jump" and target is not None:
            found.add(target)
        if kind == "computed":
            found |= self.seen.get(pc, set()) | self._table(pc)
        return {
            other
            for other in found
            if not self.is_data(other & ~1)
            and not (self.is_entry(other) and self.function(other) != self.function(pc))
        }

    def _table(self, pc):
        """The branches, offsets or addresses that follow a computed jump."""
        address, found = self.at(pc).following & ~1, set()
        if pc & 1 and self._text(pc)[1] == "add":  # LLVM's Thumb tables
            return self._offsets(address, address + 2, 1 if self._text(pc - 4)[1] == "ldrb" else 2)
        while not pc & 1 and self.at(address).kind == "jump" and not self.is_data(address):
            found.add(address)
            address += 4
        address = address + 3 & ~3
        while self.is_data(address) and self.read(address, 4):
            target = int.from_bytes(self.read(address, 4), "little") | pc & 1
            if self.function(target) != self.function(pc):
                break
            found.add(target)
            address += 4
        return found

    def _cases(self, pc, helper):
        """GCC's Thumb tables follow a call to a helper."""
        width = {"qi": 1, "hi": 2, "si": 4}[helper[-2:]]
        table = (pc & ~1) + 4
        table += table & 2 if width == 4 else 0
        return self._offsets(table, table, width, signed=helper[-3] != "u")

    def _offsets(self, table, base, width, signed=False):
        found = set()
        while self.is_data(table):
            offset = int.from_bytes(self.read(table, width), "little", signed=signed)
            found.add(base + offset * (1 if width == 4 else 2) | 1)
            table += width
        return {other for other in found if not self.is_data(other & ~1)}

    def returns(self, entry):
        """Whether a call may come back. A recursive one is taken to."""
        if entry is not None and self.names.get(entry & ~1) == "longjmp":
            return False
        if entry is not None and entry not in self.returning:
            self.returning[entry] = True
            self.returning[entry] = any(map(self._leaves, reach([entry], self.successors)))
        return self.returning.get(entry, True)

    def _leaves(self, pc):
        following, kind, _, target = self.at(pc)
        onward = target if kind == "jump" else None if kind else following
        tail = onward is not None and self.is_entry(onward) and self.returns(onward)
        return kind in ("return", "computed") or (
            tail and self.function(onward) != self.function(pc)
        )

    def loops(self, entries):
        """Each header that `entries` reach, with the pcs of its loop."""
        graph = {pc: self.successors(pc) for pc in reach(entries, self.successors)}
        before = defaultdict(set)
        for pc, successors in graph.items():
            for other in successors:
                before[other].add(pc)
        loops = {}
        for header in [pc for pc in graph if len(before[pc]) + (pc in entries) > 1]:
            onward = reach([header], graph.get)
            latches = before[header] & onward
            if latches:
                ancestors = reach([header], before.__getitem__)
                free = reach(ancestors & entries, graph.get, without=header)
                if latches - free:
                    loops[header] = reach(latches - free, before.__getitem__, header) | {header}
        return loops


def reach(starts, neighbours, without=None):
    found = set(starts) - {without}
    pending = list(found)
    while pending:
        for other in neighbours(pending.pop()):
            if other != without and other not in found:
                found.add(other)
                pending.append(other)
    return found
