"""The system coprocessor of a core with caches and no MMU."""

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .bus import Invalidate

MAIN_ID = 0x0005_9000  # no registered implementer, ARMv5TE, an ARM9-class part
_CONTROL = 0x0005_107C  # both caches and the write buffer are on
_HIGH_VECTORS = 13
_CLEAN = 1 << 30  # Z, for "test and clean": a write-through cache is never dirty


def cache_type(instruction_bytes: int, data_bytes: int) -> int:
    """Separate direct-mapped write-through caches with 32-byte lines. Sizes start at 512 bytes."""

    def describe(size: int) -> int:
        return max(size.bit_length() - 10, 0) << 6 | 0b10

    return 1 << 24 | describe(data_bytes) << 12 | describe(instruction_bytes)


class Cp15(wiring.Component):
    """Registers that it lacks read as 0 and ignore writes."""

    word: In(32)  # the MRC or MCR
    write: In(1)
    value: In(32)
    result: Out(32)

    abort: In(1)
    address: In(32)

    high_vectors: Out(1)
    thread: Out(32)
    fault_address: Out(32)
    instruction_cache: Out(Invalidate)
    data_cache: Out(Invalidate)

    def __init__(self, cache_type: int) -> None:
        self._cache_type = cache_type
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        crn, crm, opcode = self.word[16:20], self.word[:4], self.word[5:8]
        is_thread = opcode != 0  # 0 is the process id of the fast context switch extension

        readable = {
            0: Mux(opcode == 1, self._cache_type, MAIN_ID),
            1: _CONTROL | self.high_vectors.shift_left(_HIGH_VECTORS),
            6: self.fault_address,
            7: _CLEAN,
            13: Mux(is_thread, self.thread, 0),
        }
        with m.Switch(crn):
            for number, value in readable.items():
                with m.Case(number):
                    m.d.comb += self.result.eq(value)

        for cache in (self.instruction_cache, self.data_cache):
            m.d.comb += [cache.address.eq(self.value), cache.whole.eq(opcode == 0)]
        with m.If(self.write):
            with m.If(crn == 1):
                m.d.sync += self.high_vectors.eq(self.value[_HIGH_VECTORS])
            with m.If((crn == 13) & is_thread):
                m.d.sync += self.thread.eq(self.value)
            with m.If((crn == 7) & (opcode <= 2)):
                m.d.comb += self.instruction_cache.start.eq(crm.matches(5, 7))
                m.d.comb += self.data_cache.start.eq(crm.matches(6, 7, 14))
        with m.If(self.abort):
            m.d.sync += self.fault_address.eq(self.address)
        return m
