"""CRC-32 over a buffer in memory."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..soc.bus import SystemBus

POLYNOMIAL = 0xEDB8_8320
CRC, ADDRESS, LENGTH = range(3)  # its registers, a word each


class CrcAccelerator(wiring.Component):
    """Write the running CRC and the ADDRESS, then the LENGTH in bytes, which starts it; read CRC.

    It fetches a word, then takes one byte a cycle. While it works, an access to its registers
    waits. After a fetch that failed, the next read fails too.
    """

    registers: In(SystemBus)
    memory: Out(SystemBus)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers, memory = self.registers, self.memory
        crc, address, length, word = (Signal(32) for _ in range(4))
        fetched, failed = Signal(), Signal()
        m.d.comb += [memory.address.eq(Cat(0, 0, address[2:])), registers.read_data.eq(crc)]

        with m.If(length == 0):
            reads = registers.lanes == 0
            m.d.comb += [registers.ack.eq(registers.valid), registers.error.eq(failed & reads)]
            with m.If(registers.valid & ~reads):
                m.d.sync += [fetched.eq(0), failed.eq(0)]
                for number, register in {CRC: crc, ADDRESS: address, LENGTH: length}.items():
                    with m.If(registers.address[2:4] == number):
                        m.d.sync += register.eq(registers.write_data)
        with m.Elif(~fetched):
            m.d.comb += memory.valid.eq(1)
            m.d.sync += [word.eq(memory.read_data), fetched.eq(memory.ack)]
            with m.If(memory.ack & memory.error):
                m.d.sync += [length.eq(0), failed.eq(1)]
        with m.Else():
            m.d.sync += crc.eq(_shift_byte(m, crc ^ word.word_select(address[:2], 8)))
            m.d.sync += [address.eq(address + 1), length.eq(length - 1)]
            m.d.sync += fetched.eq(address[:2] != 3)
        return m


def _shift_byte(m: Module, crc: Value) -> Value:
    for bit in range(8):
        shifted = Signal(32, name=f"shifted_{bit}")
        m.d.comb += shifted.eq(crc >> 1 ^ Mux(crc[0], POLYNOMIAL, 0))
        crc = shifted
    return crc
