"""Makes the retire bus from the ARM9-like bus."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arm9.bus import Arm9Bus, observed
from ..arm9.isa import ALWAYS, MOV_LR_PC, SEMIHOSTING_ARM, SEMIHOSTING_THUMB, Size, Vector
from ..retire import USER_EVENTS, Access, Kind, Retire

_THUMB_MOV_LR_PC = 0x46FE

# The first pattern that fits gives the kind. ARM patterns leave out the condition.
_ARM = {
    "1010 ---- ---- ---- ---- ---- ----": Kind.JUMP,
    "1011 ---- ---- ---- ---- ---- ----": Kind.CALL,
    "0001 0010 ---- ---- ---- 0001 1110": Kind.RETURN,  # bx lr
    "0001 1010 0000 1111 0000 0000 1110": Kind.RETURN,  # mov pc, lr
    "0001 0010 ---- ---- ---- 0001 ----": Kind.COMPUTED_JUMP,  # bx
    "0001 0010 ---- ---- ---- 0011 ----": Kind.COMPUTED_CALL,  # blx
    "000- ---- ---- ---- ---- 1--1 ----": Kind.NONE,  # multiplies, halfword transfers
    "00-1 0--- ---- ---- ---- ---- ----": Kind.NONE,  # comparisons, status registers
    "00-- ---1 ---- 1111 ---- ---- ----": Kind.RESUME,  # subs pc, ...
    "00-- ---0 ---- 1111 ---- ---- ----": Kind.COMPUTED_JUMP,
    "011- ---- ---- ---- ---- ---1 ----": Kind.NONE,  # undefined
    "01-- -0-1 1101 1111 ---- ---- ----": Kind.POP,  # ldr pc, [sp...
    "01-- -0-1 ---- 1111 ---- ---- ----": Kind.COMPUTED_JUMP,
    "100- -1-1 ---- 1--- ---- ---- ----": Kind.RESUME,  # ldm {..., pc}^
    "100- ---1 1101 1--- ---- ---- ----": Kind.POP,
    "1001 0--1 1011 1--- ---- ---- ----": Kind.POP,  # ldmdb fp, {..., pc}
    "100- ---1 ---- 1--- ---- ---- ----": Kind.COMPUTED_JUMP,
    f"1111 {SEMIHOSTING_ARM:024b}": Kind.NONE,
    "1111 ---- ---- ---- ---- ---- ----": Kind.TRAP,
}
_THUMB = {
    f"1101 1111 {SEMIHOSTING_THUMB:08b}": Kind.NONE,
    "1101 1111 ---- ----": Kind.TRAP,
    "1101 ---- ---- ----": Kind.JUMP,
    "1110 0--- ---- ----": Kind.JUMP,
    "1111 0--- ---- ----": Kind.CALL,
    "1011 1101 ---- ----": Kind.POP,
    "0100 0111 0111 0---": Kind.RETURN,  # bx lr
    "0100 0110 1111 0111": Kind.RETURN,  # mov pc, lr
    "0100 0111 0--- ----": Kind.COMPUTED_JUMP,  # bx
    "0100 0111 1--- ----": Kind.COMPUTED_CALL,  # blx
    "0100 01-0 1--- -111": Kind.COMPUTED_JUMP,  # add pc, mov pc
}


class Arm9Tap(wiring.Component):
    """`retire` is registered: it follows the sideband by a cycle, and the data phase by two."""

    bus: In(observed(Arm9Bus))
    events: In(USER_EVENTS)
    retire: Out(Retire)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        executed, retire = self.bus.executed, self.retire
        kind, conditional = self._classify(m)
        fields = {
            "pc": executed.pc,
            "target": executed.next_pc,
            "sp": executed.sp,
            "word": executed.word,
            "task": executed.thread,
            "active": executed.active,
            "valid": executed.done,
            "short": executed.short,
            "conditional": conditional,
            "taken": executed.done & executed.jumped,
            "kind": kind,
            "cause": executed.cause,
            "fetch_miss": executed.fetch_miss,
            "events": self.events,
            **self._follow_data_port(m),
        }
        m.d.sync += [retire[name].eq(value) for name, value in fields.items()]
        return m

    def _classify(self, m: Module) -> tuple[Value, Value]:
        executed = self.bus.executed
        word, thumb = executed.word, executed.pc[0]
        encoded, kind, conditional, linked = Signal(Kind), Signal(Kind), Signal(), Signal()

        def match(bits: Value, kinds: dict[str, Value]) -> None:
            with m.Switch(bits):
                for pattern, meaning in kinds.items():
                    with m.Case(pattern):
                        m.d.comb += encoded.eq(meaning)

        with m.If(executed.done):
            m.d.sync += linked.eq(Mux(thumb, word == _THUMB_MOV_LR_PC, word[:28] == MOV_LR_PC))
            with m.If(
                (executed.exception != Vector.NONE) & (executed.exception != Vector.SYSTEM_CALL)
            ):
                m.d.comb += encoded.eq(Kind.INTERRUPT)
                m.d.sync += linked.eq(0)
            with m.Elif(thumb):
                match(word[:16], _THUMB)
                m.d.comb += conditional.eq((word[12:16] == 0b1101) & (word[8:12] < ALWAYS))
            with m.Elif(word[28:] == 0b1111):
                match(word[25:28], {"101": Kind.CALL})
            with m.Else():
                match(word[:28], _ARM)
                m.d.comb += conditional.eq((word[28:] != ALWAYS) & (encoded != Kind.NONE))

        computed = (encoded == Kind.COMPUTED_JUMP) | (encoded == Kind.POP)
        m.d.comb += kind.eq(Mux(linked & computed, Kind.COMPUTED_CALL, encoded))
        return kind, conditional

    def _follow_data_port(self, m: Module) -> dict[str, Value]:
        """The transfer whose data phase ended in the cycle before, unless it aborted."""
        port = self.bus.data
        access, address, size = Signal(Access), Signal(32), Signal(Size)
        with m.If(port.ready):
            m.d.sync += access.eq(Mux(port.request, Mux(port.write, Access.WRITE, Access.READ), 0))
            m.d.sync += [address.eq(port.address), size.eq(port.size)]

        written = port.write_data
        kept = Cat(written[:8], Mux(size == Size.BYTE, 0, written[8:16]))
        now = {
            "access": Mux(port.ready & ~port.abort, access, Access.NONE),
            "address": address,
            "size": size.as_value(),
            "stored": Mux(size == Size.WORD, written, kept),
            "data_miss": port.miss,
        }
        delayed = {name: Signal(len(value), name=f"ended_{name}") for name, value in now.items()}
        m.d.sync += [delayed[name].eq(value) for name, value in now.items()]
        return delayed
