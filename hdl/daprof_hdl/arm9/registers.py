"""The 30 banked registers."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import enum, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from .bus import RegisterWrite
from .isa import LR, PC, SP, Mode


class Bank(enum.IntEnum, shape=3):
    IRQ = 0
    SUPERVISOR = 1
    ABORT = 2
    UNDEFINED = 3
    FIQ = 4
    USER = 5  # also for system mode


def bank_of(mode: Value) -> Value:
    banks = {getattr(Mode, name) & 0xF: bank for name, bank in Bank.__members__.items()}
    table = Cat(Const(banks.get(code, Bank.USER), 4) for code in range(16))
    return table.word_select(mode[:4], 4)[:3]


def banked(register: Value, bank: Value) -> Value:
    """A register's index: 0-15 user, 16-23 sp and lr of four modes, 24-30 r8-r14 of FIQ mode."""
    register = Value.cast(register)
    shared = (register < 8) | (register == PC) | (bank == Bank.USER)
    sp_or_lr = Cat(register == LR, bank[:2], Const(0b10, 2))
    own = Mux(bank == Bank.FIQ, register | 16, Mux(register >= SP, sp_or_lr, register))
    return Mux(shared, register, own)


ReadPort = wiring.Signature({"index": Out(5), "value": In(32)})


class RegisterFile(wiring.Component):
    """Reads are combinational. Of two writes to one register in a cycle, `early` wins.

    FPGA RAM has one write port, so each port has its own, and a bit for each register says which
    of the two is current.
    """

    early: In(RegisterWrite)
    late: In(RegisterWrite)
    operands: In(ReadPort).array(3)
    sp: In(ReadPort)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        copies = []
        for name, write in (("early", self.early), ("late", self.late)):
            m.submodules[name] = copy = Memory(shape=32, depth=32, init=[])
            port = copy.write_port()
            m.d.comb += [port.addr.eq(write.index), port.data.eq(write.value), port.en.eq(1)]
            copies.append(copy)

        is_late = Signal(32)
        m.d.sync += is_late.eq((is_late | 1 << self.late.index) & ~(1 << self.early.index))

        for read in (*self.operands, self.sp):
            early, late = (copy.read_port(domain="comb") for copy in copies)
            m.d.comb += [
                early.addr.eq(read.index),
                late.addr.eq(read.index),
                read.value.eq(Mux(is_late.bit_select(read.index, 1), late.data, early.data)),
            ]
        return m
