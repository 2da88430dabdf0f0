"""Empties the profiler's memories, which a reset does not reach."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ..config import Config
from ..registers import MAP_BASE, NUMBERS, Command, Control, Write
from .address_map import map_words

_ALL_INSTRUMENTS = Control.const({"loops": 1, "samples": 1, "flow": 1}).as_bits()


class Clearer(wiring.Component):
    """After its own reset, it finishes whatever was being recorded and wipes the loop map.

    It pulses `reset` for the profiler before and after, and then stays `done`.
    """

    writes: Out(stream.Signature(Write))
    reset: Out(1)
    done: Out(1)

    def __init__(self, config: Config) -> None:
        self._slots = map_words(config)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        slot = Signal(range(self._slots))

        def write(number: object, value: object) -> None:
            payload = self.writes.payload
            m.d.comb += [
                self.writes.valid.eq(1),
                payload.number.eq(number),
                payload.value.eq(value),
            ]

        with m.FSM():
            with m.State("stop"):
                m.d.comb += self.reset.eq(1)
                m.next = "enable"
            with m.State("enable"):
                write(NUMBERS["control"], _ALL_INSTRUMENTS)
                m.next = "finish"
            with m.State("finish"):
                write(NUMBERS["command"], Command.FINISH)
                m.next = "wipe"
            with m.State("wipe"):
                write(MAP_BASE | slot, 0)
                m.d.sync += slot.eq(slot + self.writes.ready)
                with m.If(slot.all()):
                    m.next = "renew"
            with m.State("renew"):
                m.d.comb += self.reset.eq(1)
                m.next = "done"
            with m.State("done"):
                m.d.comb += self.done.eq(1)
        return m
