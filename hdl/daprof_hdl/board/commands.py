"""Carries out the host's commands."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from .mailboxes import Inbox, Outbox
from .protocol import Operation, Status, Unit

# `valid` is held until `done`, and is 0 in the cycle after it.
Access = wiring.Signature(
    {
        "valid": Out(1),
        "unit": Out(Unit),
        "number": Out(16),
        "lanes": Out(4),
        "write_data": Out(32),
        "done": In(1),
        "read_data": In(32),
        "error": In(1),
    }
)


class Commands(wiring.Component):
    """Turns each operation into accesses. It fills in `status.error` itself."""

    received: In(stream.Signature(8, always_ready=True))
    replies: Out(stream.Signature(8))
    access: Out(Access)
    status: In(Status)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.inbox = inbox = Inbox()
        m.submodules.outbox = outbox = Outbox()
        connect(m, flipped(self.received), inbox.bytes)
        connect(m, outbox.link, flipped(self.replies))
        words, access = inbox.words, self.access

        # What is to be replied leaves this register a byte at a time.
        reply, left = Signal(32), Signal(range(5))
        m.d.comb += [outbox.bytes.payload.eq(reply), outbox.bytes.valid.eq(left.any())]
        with m.If(left.any()):
            m.d.sync += [reply.eq(reply[8:]), left.eq(left - 1)]

        last_number, answered, error = Signal(32), Signal(), Signal()
        operation, filling, status = Signal(Operation), Signal(), Signal(Status)
        writes = operation.lanes.any()
        m.d.comb += [getattr(access, name).eq(operation[name]) for name in ("number", "lanes")]
        m.d.comb += [access.unit.eq(operation.unit), status.eq(self.status), status.error.eq(error)]

        with m.FSM():
            with m.State("idle"), m.If(inbox.full & ~outbox.busy):
                m.d.comb += words.ready.eq(1)
                m.d.sync += reply.eq(words.payload)
                m.next = "number"
            with m.State("number"):
                m.next = "send"
                with m.If(~answered | (reply != last_number)):
                    m.d.comb += outbox.clear.eq(1)
                    m.d.sync += [last_number.eq(reply), answered.eq(1), error.eq(0), left.eq(4)]
                    m.d.sync += operation.count.eq(0)
                    m.next = "next"
            with m.State("next"), m.If(~left.any()):
                with m.If(operation.count.any() & (filling | ~writes)):
                    m.next = "access"
                with m.Elif(~words.valid):
                    m.d.sync += [reply.eq(status), left.eq(4)]
                    m.next = "send"
                with m.Elif(operation.count.any()):
                    m.d.comb += words.ready.eq(1)
                    m.d.sync += [access.write_data.eq(words.payload), filling.eq(operation.fill)]
                    m.next = "access"
                with m.Else():
                    m.d.comb += words.ready.eq(1)
                    m.d.sync += [operation.eq(words.payload), filling.eq(0)]
            with m.State("access"):
                m.d.comb += access.valid.eq(1)
                with m.If(access.done):
                    m.d.sync += [
                        reply.eq(access.read_data),
                        left.eq(Mux(writes, 0, Mux(operation.unit == Unit.CONSOLE, 1, 4))),
                        error.eq(error | access.error),
                        operation.count.eq(operation.count - 1),
                        operation.number.eq(operation.number + (operation.unit != Unit.DEBUG)),
                    ]
                    m.next = "next"
            with m.State("send"), m.If(~left.any()):
                m.d.comb += [outbox.send.eq(1), inbox.release.eq(1)]
                m.next = "idle"
        return m
