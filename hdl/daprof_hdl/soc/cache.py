"""A direct-mapped, write-through cache in synchronous RAM."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arm9.bus import Invalidate, Port
from ..arm9.isa import Size
from .bus import LINE_BYTES, SystemBus
from .write_buffer import Stores

_OFFSET_BITS = exact_log2(LINE_BYTES)

# A write by the host, which changes a line that is there and no tag. Hold it for two cycles.
Patch = wiring.Signature({"valid": Out(1), "address": Out(32), "lanes": Out(4), "value": Out(32)})


class _State(enum.Enum, shape=2):
    DONE = 0
    LOOKUP = 1
    ACCESS = 2  # the core's own transfer is on the system bus
    FILL = 3


class Cache(wiring.Component):
    """A hit has no wait state, unless it is a store and `stores` is full.

    Any other transfer goes to the system bus, whose answer says whether to abort it and whether
    to fill its line. So aborts are precise, and the cache needs no memory map.
    """

    port: In(Port)
    invalidate: In(Invalidate)
    patch: In(Patch)
    bus: Out(SystemBus)
    stores: Out(Stores)

    def __init__(self, size: int, *, read_only: bool) -> None:
        if size < 2 * LINE_BYTES or size & (size - 1):
            raise ValueError(f"a cache's size is a power of two of at least 64 bytes, not {size}")
        self._bits, self._read_only = exact_log2(size), read_only
        super().__init__()

    def _line(self, address: Value) -> Value:
        return address[_OFFSET_BITS : self._bits]

    def _word(self, address: Value) -> Value:
        return address[2 : self._bits]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        port, bus, patch, bits = self.port, self.bus, self.patch, self._bits

        tag = data.StructLayout({"upper": 32 - bits, "valid": 1, "writable": 1})
        m.submodules.tags = tags = _ram(tag, (1 << bits) // LINE_BYTES)
        m.submodules.words = words = _ram(32, (1 << bits) // 4, transparent=not self._read_only)
        tag_write, word_write = tags.write_port(), words.write_port(granularity=8)
        tag_read = tags.read_port()
        word_read = words.read_port(transparent_for=[] if self._read_only else [word_write])

        # The address phase reads both RAMs.
        state, address, lanes = Signal(_State), Signal(32), Signal(4)
        accepted = port.request & port.ready
        next_address = Mux(patch.valid, patch.address, port.address)
        for read, index in ((tag_read, self._line), (word_read, self._word)):
            m.d.comb += [read.addr.eq(index(next_address)), read.en.eq(accepted | patch.valid)]
        hit = tag_read.data.valid & (tag_read.data.upper == address[bits:])

        answer, beat = Signal(32), Signal(_OFFSET_BITS - 2)
        wrapped = (address[2:_OFFSET_BITS] + beat)[: len(beat)]
        m.d.comb += [
            port.read_data.eq(Mux(state == _State.LOOKUP, word_read.data, answer)),
            bus.address.eq(Cat(address[:2], wrapped, address[_OFFSET_BITS:])),
            bus.write_data.eq(port.write_data),
            self.stores.address.eq(address),
            self.stores.lanes.eq(lanes),
            self.stores.value.eq(port.write_data),
            word_write.addr.eq(self._word(bus.address)),
            tag_write.addr.eq(self._line(address)),
        ]

        with m.Switch(state):
            with m.Case(_State.DONE):
                m.d.comb += port.ready.eq(1)
            with m.Case(_State.LOOKUP):
                with m.If(hit & (lanes == 0)):
                    m.d.comb += port.ready.eq(1)
                with m.Elif(hit & tag_read.data.writable):
                    m.d.comb += [self.stores.valid.eq(1), port.ready.eq(self.stores.ready)]
                    m.d.comb += [word_write.en.eq(lanes), word_write.data.eq(port.write_data)]
                    with m.If(self.stores.ready):
                        m.d.sync += state.eq(_State.DONE)
                with m.Else():
                    m.d.sync += state.eq(_State.ACCESS)
            with m.Case(_State.ACCESS):
                m.d.comb += [bus.valid.eq(1), bus.lanes.eq(lanes)]
                with m.If(bus.ack):
                    fills = bus.cacheable & ~bus.error
                    m.d.comb += port.miss.eq(fills)
                    m.d.sync += [answer.eq(bus.read_data), port.abort.eq(bus.error)]
                    m.d.sync += state.eq(Mux(fills, _State.FILL, _State.DONE))
            with m.Case(_State.FILL):
                m.d.comb += [bus.valid.eq(1), bus.burst.eq(beat != 0)]

        # A fill starts at the wanted word and wraps. A read has brought that word already.
        first_word = (state == _State.ACCESS) & (lanes == 0) & port.miss
        with m.If(first_word | (state == _State.FILL) & bus.ack):
            m.d.comb += [word_write.en.eq(0b1111), word_write.data.eq(bus.read_data)]
            m.d.comb += tag_write.en.eq(1)
            m.d.comb += tag_write.data.eq(Cat(address[bits:], beat.all(), bus.writable))
            m.d.sync += beat.eq(beat + 1)
            with m.If(beat.all()):
                m.d.sync += state.eq(_State.DONE)

        with m.If(accepted):
            m.d.sync += [state.eq(_State.LOOKUP), address.eq(port.address), port.abort.eq(0)]
            m.d.sync += lanes.eq(Mux(port.write, _lanes(port.size, port.address), 0))

        patching = Signal()
        m.d.sync += patching.eq(patch.valid)
        with m.If(patch.valid):
            m.d.sync += [state.eq(_State.DONE), address.eq(patch.address)]
            with m.If(patching & hit):
                m.d.comb += [word_write.en.eq(patch.lanes), word_write.data.eq(patch.value)]

        self._sweep(m, tag_write)
        return m

    def _sweep(self, m: Module, tag_write: Value) -> None:
        """Invalidates a line a cycle, once a fill under way is over."""
        invalidate, line, whole = self.invalidate, Signal.like(tag_write.addr), Signal()
        with m.If(invalidate.start):
            m.d.sync += [invalidate.busy.eq(1), whole.eq(invalidate.whole)]
            m.d.sync += line.eq(Mux(invalidate.whole, 0, self._line(invalidate.address)))
        with m.Elif(invalidate.busy & ~self.bus.valid):
            m.d.comb += [tag_write.addr.eq(line), tag_write.en.eq(1)]
            m.d.sync += [line.eq(line + 1), invalidate.busy.eq(whole & ~line.all())]


def _ram(shape: object, depth: int, *, transparent: bool = False) -> Memory:
    # Only a load right after a store uses a word that is being written.
    attributes = {} if transparent else {"no_rw_check": 1}
    return Memory(shape=shape, depth=depth, init=[], attrs=attributes)


def _lanes(size: Value, address: Value) -> Value:
    width = Mux(size == Size.WORD, 0b1111, Mux(size == Size.HALF, Const(0b11, 4), 0b1))
    return (width << address[:2])[:4]
