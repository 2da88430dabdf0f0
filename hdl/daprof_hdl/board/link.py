"""The serial link: commands come in, and their replies go out between the profiler's packets."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..packets import FLAG
from .commands import Access, Commands
from .protocol import Status
from .uart import Receiver, Transmitter


class Link(wiring.Component):
    """`cut` tells that the packet under way will have no end."""

    rx: In(1, init=1)
    tx: Out(1, init=1)
    packets: In(stream.Signature(8))
    cut: In(1)
    access: Out(Access)
    status: In(Status)

    def __init__(self, *, clock_hz: int, baud: int) -> None:
        self._rates = {"clock_hz": clock_hz, "baud": baud}
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(**self._rates)
        m.submodules.transmitter = transmitter = Transmitter(**self._rates)
        m.submodules.commands = commands = Commands()
        connect(m, receiver.bytes, commands.received)
        connect(m, commands.access, flipped(self.access))
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        m.d.comb += commands.status.eq(self.status)

        out = transmitter.bytes
        ends = out.valid & out.ready & (out.payload == FLAG)
        with m.FSM():
            with m.State("between"):
                with m.If(commands.replies.valid):
                    m.next = "flag"
                with m.Elif(self.packets.valid & ~self.cut):
                    m.next = "packet"
            with m.State("packet"):
                connect(m, flipped(self.packets), out)
                with m.If(ends | self.cut):
                    m.next = "between"
            with m.State("flag"):  # so that a packet that has lost its end spoils no reply
                m.d.comb += [out.payload.eq(FLAG), out.valid.eq(1)]
                with m.If(ends):
                    m.next = "reply"
            with m.State("reply"):
                connect(m, commands.replies, out)
                with m.If(ends):
                    m.next = "between"
        return m
