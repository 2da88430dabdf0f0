"""Takes messages apart."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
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


class Splitter(wiring.Component):
    """Gives a number for each part of a message, and accepts the message with the last."""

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
        message, number = messages.payload, numbers.payload
        left = Signal(parts_layout().size)  # its lowest bit is the part on offer
        rest = left & (left - 1)
        m.d.comb += numbers.valid.eq(left.any())
        with m.If(~numbers.valid):
            with m.If(messages.valid):
                m.d.sync += left.eq(message.parts)
        with m.Elif(numbers.ready):
            m.d.sync += left.eq(rest)
            m.d.comb += messages.ready.eq(~rest.any())

        def fixed(code: trace.Code) -> None:
            m.d.comb += [number.order.eq(code.order), number.open.eq(code.open)]

        parts = message.parts
        stalls = {name: message.stalls[name] for name, _ in message.stalls.shape()}
        values: dict[str, tuple[Value, trace.Code | None]] = {
            "escape": (Const(trace.ESCAPE_RUN), None),
            "note_distance": (message.distance, None),
            "word": (message.word, None),
            "run": (message.run, None),
            "correction": (
                Mux(parts.target, trace.NEW_TARGET, 0)
                | Mux(parts.operation, trace.NEW_OPERATION, 0),
                trace.CORRECTION,
            ),
            "operation": (message.operation, trace.OPERATION),
            "target": (message.word, trace.TARGET),
            "stall_distance": (message.distance, None),
            "causes": (Cat(parts[name] for name in stalls), trace.CAUSES),
            **{name: (count, trace.STALL) for name, count in stalls.items()},
        }
        with m.Switch(left):
            for name, field in parts_layout():
                value, code = values[name]
                with m.Case(f"1{'0' * field.offset}".rjust(len(left), "-")):
                    m.d.comb += number.value.eq(value)
                    if code:
                        fixed(code)
                    elif name == "word":
                        m.d.comb += number.last.eq(message.code == Word.CHECKSUM)
                        for word, code in _WORDS.items():
                            with m.If(message.code == word):
                                fixed(code)
                    else:
                        m.d.comb += [
                            number.open.eq(1),
                            number.adapts.eq(1),
                            number.distance.eq(name.endswith("distance")),
                            number.tagged.eq(self.control.timing & (name != "note_distance")),
                        ]
        return m
