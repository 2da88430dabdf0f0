"""Holds the registers that the host writes, and carries out its commands."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..registers import MAP_BASE, NUMBERS, REGISTERS, Command, Write


class RegisterFile(wiring.Component):
    """`arm` and `store` are pulses. `finish` is held, and no write accepted, until `finished`."""

    writes: In(stream.Signature(Write))
    arm: Out(1)
    finish: Out(1)
    finished: In(1)
    store: Out(1)  # the write is to the loop map

    def __init__(self) -> None:
        super().__init__()
        self._registers = {name: Signal(shape, name=name) for name, shape in REGISTERS.items()}

    def supply(self, m: Module, *blocks: wiring.Component) -> None:
        """Drive each input of the blocks that has a register's name."""
        for block in blocks:
            for name in filter(block.signature.members.__contains__, self._registers):
                m.d.comb += getattr(block, name).eq(self._registers[name])

    def elaborate(self, platform: object) -> Module:
        m = Module()
        write = self.writes.payload
        m.d.comb += self.writes.ready.eq(~self.finish)
        with m.If(self.finished):
            m.d.sync += self.finish.eq(0)
        with m.If(self.writes.valid & self.writes.ready):
            m.d.comb += self.store.eq(write.number >= MAP_BASE)
            for name, register in self._registers.items():
                with m.If(write.number == NUMBERS[name]):
                    m.d.sync += register.eq(write.value)
            with m.If(write.number == NUMBERS["command"]):
                m.d.comb += self.arm.eq(write.value[0] == Command.ARM)
                m.d.sync += self.finish.eq(write.value[0] == Command.FINISH)
        return m
