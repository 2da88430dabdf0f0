"""Instructions as text."""

import capstone

from daprof.program.flow import Flow
from daprof.program.tables import NONE


class Disassembler:
    def __init__(self, flow: Flow) -> None:
        self._code = flow.instructions
        modes = capstone.CS_MODE_ARM, capstone.CS_MODE_THUMB
        self._engines = [capstone.Cs(capstone.CS_ARCH_ARM, mode) for mode in modes]

    def read(self, index: int) -> tuple[str, str, int | None]:
        """An instruction's mnemonic, its operands, and the address that it goes to if direct."""
        pc, word, size, target = self._code[["pc", "word", "size", "target"]][index].item()
        data = word.to_bytes(4, "little")[:size]
        for _, _, mnemonic, operands in self._engines[pc & 1].disasm_lite(data, pc & ~1, 1):
            if target == NONE:
                return mnemonic, operands, None
            address = int(self._code["pc"][target]) & ~1
            return mnemonic, f"{address:x}", address
        return ".inst", f"0x{data[::-1].hex()}", None
