"""Sends records as the payloads of packets."""

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..packets import Octet, PacketKind, size_in_bytes
from .one_hot import select


def part_layout(layout: data.Layout) -> data.StructLayout:
    """A record, and whether it is the `last` of its packet."""
    return data.StructLayout({"part": layout, "last": 1})


class Serializer(wiring.Component):
    """Pads each part to whole bytes. Keeps no copy: a part is accepted with its last byte."""

    def __init__(self, layout: data.Layout, kind: PacketKind) -> None:
        self._size = size_in_bytes(layout)
        self._kind = kind
        super().__init__(
            {
                "parts": In(stream.Signature(part_layout(layout))),
                "octets": Out(stream.Signature(Octet)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        turn = Signal(self._size, init=1)  # one-hot, which makes the smallest multiplexer
        ends = turn[-1]
        bits, octet = self.parts.payload.part.as_value(), self.octets.payload
        m.d.comb += [
            octet.byte.eq(select(turn, [bits[at : at + 8] for at in range(0, len(bits), 8)])),
            octet.last.eq(ends & self.parts.payload.last),
            octet.kind.eq(self._kind),
            self.octets.valid.eq(self.parts.valid),
            self.parts.ready.eq(self.octets.ready & ends),
        ]
        with m.If(self.octets.valid & self.octets.ready):
            m.d.sync += turn.eq(turn.rotate_left(1))
        return m
