"""The fetch stage."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..retire import Cause
from .bus import Port
from .decode.thumb import ThumbExpander, is_prefix
from .isa import Size, Vector
from .stages import Fetched, Slot, bubble


class Fetch(wiring.Component):
    """Fetches in sequence and predicts nothing. The halves of a Thumb BL leave as one."""

    port: Out(Port)
    out: Out(Fetched)

    halted: In(1)
    hold: In(1)  # the decode stage keeps what it has
    freeze: In(1)  # and passes nothing on; overrules `flush` and `redirect`
    flush: In(1)
    redirect: In(1)
    target: In(32)
    abort: In(1)  # hand the decode stage a data abort
    aborted_pc: In(32)
    aborted_word: In(32)
    aborted_short: In(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        port, out = self.port, self.out

        pc = Signal(32)
        requested = Signal()  # the port's data phase is for `pc`
        thumb = pc[0]
        arrived = requested & port.ready
        moves, redirects = Signal(), self.redirect & ~self.freeze
        m.d.comb += moves.eq(arrived & ~self.hold & ~self.flush & ~self.abort & ~self.freeze)

        # Whether to fetch is known much later in the cycle than from where.
        next_pc = Signal(32)
        following = Mux(requested, pc + Mux(thumb, 2, 4), pc)
        wanted = redirects | moves | ~requested & ~self.freeze
        m.d.comb += [
            next_pc.eq(Mux(self.redirect, self.target, following)),
            port.request.eq(wanted & ~self.halted),
            port.address.eq(Cat(Const(0, 2), next_pc[2:])),
            port.size.eq(Size.WORD),
        ]
        with m.If(wanted):
            m.d.sync += [pc.eq(next_pc), requested.eq(port.ready & ~self.halted)]

        m.submodules.expander = expander = ThumbExpander()
        half, prefix, paired = expander.half, Signal(16), expander.paired
        m.d.comb += [
            expander.enable.eq(thumb),
            half.eq(port.read_data.word_select(pc[1], 16)),
            expander.prefix.eq(prefix),
        ]
        opens_pair = thumb & ~paired & is_prefix(half) & ~port.abort
        with m.If(redirects):
            m.d.sync += paired.eq(0)
        with m.Elif(moves):
            m.d.sync += [paired.eq(opens_pair), prefix.eq(half)]

        stays = self.freeze | self.hold & ~self.flush & ~self.abort
        missed = Signal()  # while the decode stage was busy with an earlier instruction
        with m.If(stays):
            m.d.sync += missed.eq(missed | port.miss)
            m.d.sync += out.fetch_miss.eq(out.fetch_miss & self.freeze)
        with m.Else():
            m.d.sync += [
                missed.eq(0),
                out.fetch_miss.eq(missed | port.miss),
                out.pc.eq(Mux(paired, pc - 2, pc)),
                out.word.eq(Mux(thumb, Mux(paired, Cat(prefix, half), half), port.read_data)),
                out.instruction.eq(Mux(thumb, expander.instruction, port.read_data)),
                out.slot.eq(Slot.const({"active": 1, "valid": 1})),
            ]
            with m.If(self.abort):
                m.d.sync += [out.pc.eq(self.aborted_pc), out.word.eq(self.aborted_word)]
                m.d.sync += out.slot.short.eq(self.aborted_short)
                m.d.sync += out.slot.exception.eq(Vector.DATA_ABORT)
            with m.Elif(self.flush):
                m.d.sync += out.slot.eq(bubble(Cause.FLUSH))
            with m.Elif(~arrived):
                m.d.sync += out.slot.eq(bubble(Cause.FETCH))
            with m.Elif(opens_pair):
                m.d.sync += out.slot.eq(bubble(Cause.MULTICYCLE))
            with m.Else():
                m.d.sync += out.slot.short.eq(thumb & ~paired)
                m.d.sync += out.slot.exception.eq(
                    Mux(port.abort, Vector.PREFETCH_ABORT, Vector.NONE)
                )
        return m
