"""Sends records as the payloads of packets."""

from amaranth import Array, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..packets import Octet, PacketKind, size_in_bytes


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
        index = Signal(range(self._size))
        ends = index == self._size - 1
        bits, octet = self.parts.payload.part.as_value(), self.octets.payload
        m.d.comb += [
            octet.byte.eq(Array(bits[at : at + 8] for at in range(0, len(bits), 8))[index]),
            octet.last.eq(ends & self.parts.payload.last),
            octet.kind.eq(self._kind),
            self.octets.valid.eq(self.parts.valid),
            self.parts.ready.eq(self.octets.ready & ends),
        ]
        with m.If(self.octets.valid & self.octets.ready):
            m.d.sync += index.eq(index + 1)
            with m.If(ends):
                m.d.sync += index.eq(0)
        return m
