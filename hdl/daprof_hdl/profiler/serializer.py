"""Sends a record as the payload of one packet."""

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..packets import Octet, PacketKind, size_in_bytes


class Serializer(wiring.Component):
    """Keeps no copy: `record` is accepted with its last byte."""

    def __init__(self, layout: data.Layout, kind: PacketKind) -> None:
        self._size = size_in_bytes(layout)
        self._kind = kind
        super().__init__(
            {"record": In(stream.Signature(layout)), "octets": Out(stream.Signature(Octet))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        index = Signal(range(self._size))
        octet = self.octets.payload
        m.d.comb += [
            octet.byte.eq(self.record.payload.as_value().word_select(index, 8)),
            octet.last.eq(index == self._size - 1),
            octet.kind.eq(self._kind),
            self.octets.valid.eq(self.record.valid),
            self.record.ready.eq(self.octets.ready & octet.last),
        ]
        with m.If(self.octets.valid & self.octets.ready):
            m.d.sync += index.eq(index + 1)
            with m.If(octet.last):
                m.d.sync += index.eq(0)
        return m
