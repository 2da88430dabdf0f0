"""Takes messages apart."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ... import trace
from ...config import Config
from ...registers import Control
from .stages import Number, Word, message_layout, parts_layout

_WORDS = {
    Word.HALF: trace.HALF,
    Word.FULL: trace.FULL,
    Word.WIDE: trace.WIDE,
    Word.CHECKSUM: trace.FULL,
}
_CODES = {
    "correction": trace.CORRECTION,
    "operation": trace.OPERATION,
    "target": trace.TARGET,
    "causes": trace.CAUSES,
}


def _first(part: str) -> str:
    """The pattern of a message's parts in which this one comes first."""
    return f"1{'0' * parts_layout()[part].offset}".rjust(parts_layout().size, "-")


class Splitter(wiring.Component):
    """Gives a number for each part of a message."""

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "messages": In(stream.Signature(message_layout(config))),
                "control": In(Control),
                "numbers": Out(stream.Signature(Number)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        messages, numbers = self.messages, self.numbers
        message, number = Signal.like(messages.payload), numbers.payload
        left = Signal(parts_layout().size)  # its lowest bit is the part on offer
        m.d.comb += [numbers.valid.eq(left.any()), messages.ready.eq(~numbers.valid)]
        with m.If(messages.valid & messages.ready):
            m.d.sync += [message.eq(messages.payload), left.eq(messages.payload.parts)]
        with m.Elif(numbers.ready):
            m.d.sync += left.eq(left & (left - 1))

        parts = message.parts
        stalls = {name: message.stalls[name] for name, _ in message.stalls.shape()}
        correction = Cat(parts.target, parts.operation)  # NEW_TARGET and NEW_OPERATION
        values = {
            ("word", "target"): message.word,
            ("note_distance", "stall_distance"): message.distance,
            ("escape",): trace.ESCAPE_RUN,
            ("run",): message.run,
            ("correction",): correction,
            ("operation",): message.operation,
            ("causes",): Cat(parts[name] for name in stalls),
            **{(name,): count for name, count in stalls.items()},
        }
        with m.Switch(left):
            for names, value in values.items():
                with m.Case(*map(_first, names)):
                    m.d.comb += number.value.eq(value)

        def send_in(code: trace.Code) -> None:
            m.d.comb += [number.order.eq(code.order), number.open.eq(code.open)]

        with m.Switch(left):
            for name, code in (_CODES | dict.fromkeys(stalls, trace.STALL)).items():
                with m.Case(_first(name)):
                    send_in(code)
            with m.Case(_first("word")):
                m.d.comb += number.last.eq(message.code == Word.CHECKSUM)
                for word, code in _WORDS.items():
                    with m.If(message.code == word):
                        send_in(code)
            for name in ("escape", "note_distance", "run", "stall_distance"):
                with m.Case(_first(name)):
                    m.d.comb += [
                        number.open.eq(1),
                        number.adapts.eq(1),
                        number.distance.eq(name.endswith("distance")),
                        number.tagged.eq(self.control.timing & (name != "note_distance")),
                    ]
        return m
