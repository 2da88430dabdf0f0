"""Hold a whole command until it is carried out, and its reply until the next command."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out, connect, flipped

from ..packets import ESCAPE, FLAG, TOGGLE
from ..profiler.packer import Packer
from .protocol import COMMAND_WORDS, CRC_WORDS, REPLY, REPLY_BYTES


class Inbox(wiring.Component):
    """Is `full` from the end of an intact command until `release`, and drops others meanwhile."""

    bytes: In(stream.Signature(8, always_ready=True))
    words: Out(stream.Signature(32))
    full: Out(1)
    release: In(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.words = memory = Memory(
            shape=32, depth=COMMAND_WORDS, init=[], attrs={"no_rw_check": 1}
        )
        write, read = memory.write_port(), memory.read_port()

        raw, escaped, spoiled = self.bytes.payload, Signal(), Signal()
        ends = self.bytes.valid & (raw == FLAG)
        crc = CRC32_ETHERNET(data_width=8).create()
        m.submodules.crc = ResetInserter(ends)(crc)
        size, earlier = Signal(range(4 * COMMAND_WORDS + 1)), Signal(24)
        m.d.comb += [
            crc.valid.eq(self.bytes.valid & ~raw.matches(FLAG, ESCAPE)),
            crc.data.eq(raw ^ Mux(escaped, TOGGLE, 0)),
            write.addr.eq(size[2:]),
            write.data.eq(Cat(earlier, crc.data)),
        ]
        with m.If(self.bytes.valid):
            m.d.sync += escaped.eq(raw == ESCAPE)
        with m.If(crc.valid & (self.full | size[-1])):
            m.d.sync += spoiled.eq(1)
        with m.Elif(crc.valid):
            m.d.comb += write.en.eq(1)
            m.d.sync += [size.eq(size + 1), earlier.eq(write.data[8:])]

        taken, count = Signal.like(read.addr), Signal.like(read.addr)
        m.d.comb += [
            read.addr.eq(Mux(self.full, taken + (self.words.valid & self.words.ready), 0)),
            self.words.payload.eq(read.data),
            self.words.valid.eq(self.full & (taken != count)),
        ]
        m.d.sync += taken.eq(read.addr)
        with m.If(self.release):
            m.d.sync += self.full.eq(0)
        with m.If(ends):
            m.d.sync += [size.eq(0), spoiled.eq(0)]
            with m.If(crc.match_detected & ~spoiled & (size[:2] == 0) & (size[2:] > CRC_WORDS)):
                m.d.sync += [self.full.eq(1), count.eq(size[2:] - CRC_WORDS)]
        return m


class Outbox(wiring.Component):
    """Gathers `bytes` after a `clear`. Each `send` makes a packet of them; it is `busy` then."""

    clear: In(1)
    bytes: In(stream.Signature(8, always_ready=True))
    send: In(1)
    busy: Out(1)
    link: Out(stream.Signature(8))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.bytes = memory = Memory(
            shape=8, depth=REPLY_BYTES, init=[], attrs={"no_rw_check": 1}
        )
        m.submodules.packer = packer = Packer(1, 1)
        write, read, octets = memory.write_port(), memory.read_port(), packer.sources[0]
        connect(m, packer.link, flipped(self.link))

        m.d.comb += [write.data.eq(self.bytes.payload), write.en.eq(self.bytes.valid)]
        m.d.sync += write.addr.eq(Mux(self.clear, 0, write.addr + self.bytes.valid))

        # The RAM gives a byte one cycle after its address.
        fetched = Signal()
        m.d.comb += [
            octets.payload.byte.eq(read.data),
            octets.payload.kind.as_value().eq(REPLY),
            octets.payload.last.eq((read.addr + 1)[: len(read.addr)] == write.addr),
            octets.valid.eq(self.busy & fetched),
        ]
        m.d.sync += fetched.eq(self.busy)
        with m.If(self.send):
            m.d.sync += [self.busy.eq(1), read.addr.eq(0)]
        with m.Elif(octets.valid & octets.ready):
            m.d.sync += [self.busy.eq(~octets.payload.last), read.addr.eq(read.addr + 1)]
            m.d.sync += fetched.eq(0)
        return m
