"""The tracer's third stage."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ... import trace
from ...config import Config
from ...registers import Control
from ...retire import Kind
from ...steps import is_kind
from ..return_addresses import ReturnAddresses
from .ledger import Ledger
from .stages import Misses, Stage, Word, message_layout, parts_layout


def most_messages(config: Config) -> int:
    """For one step: the end of a packet, a sync, a note with a whole stack, and its own."""
    return 2 + 5 + 2 + config.call_depth + 1


def pack(layout: data.Layout, **fields: Value) -> Value:
    return Cat(fields[name] for name, _ in layout)


class Composer(wiring.Component):
    """Turns steps into the messages of packets. A step takes one cycle and at most one message,
    and a further cycle for each word that must go before it.

    Unless `crowded`, there must be room for `most_messages` and two more: it never waits within a
    step. When it may not wait between steps either, it closes the packet and drops them.
    It asks to `resync` only once all is `drained`, so one overflow does not cause the next.
    """

    def __init__(self, config: Config, periods: trace.Periods) -> None:
        self._config = config
        super().__init__(
            {
                "stage": In(Stage(config)),
                "misses": In(Misses),
                "control": In(Control),
                "crowded": In(1),
                "drained": In(1),
                "swept": In(1),
                "messages": Out(stream.Signature(message_layout(config), always_ready=True)),
                "resync": Out(1),
                "finished": Out(1),
            }
        )
        self._ledger = Ledger(config, periods)
        self._frames = ReturnAddresses(config)
        self._sends = Signal(name="sends")  # the step's own message is due
        self._overflowed = Signal(name="overflowed")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        stage, role, ledger = self.stage, self.stage.role, self._ledger
        opened, ends = Signal(), stage.valid & stage.step.last
        self._send_step(m)
        self._keep_books(m)
        with m.FSM():
            with m.State("idle"):
                with m.If(~role.traced & ~ends):
                    m.d.comb += stage.advance.eq(1)
                with m.Elif(self.crowded):
                    with m.If(~self.control.lossless & ~ends):
                        m.d.sync += self._overflowed.eq(1)
                        with m.If(opened):
                            m.next = "close"
                        with m.Else():
                            m.next = "drop"
                with m.Elif(~opened):
                    m.next = "start"
                with m.Elif(ends | role.sync | ledger.full):
                    m.next = "close"
                with m.Elif(role.noted):
                    m.next = "note"
                with m.Else():
                    m.d.comb += [self._sends.eq(1), stage.advance.eq(1)]
            self._start_states(m, opened)
            self._note_states(m)
            with m.State("step"):
                m.d.comb += [self._sends.eq(1), stage.advance.eq(1)]
                m.next = "idle"
            with m.State("close"):
                closing = trace.note_layout(self._config).const({"close": 1}).as_value()
                self._put(m, closing, Word.WIDE, note=True)
                m.next = "checksum"
            with m.State("checksum"):
                self._put(m, ledger.checksum, Word.CHECKSUM)
                m.d.sync += opened.eq(0)
                with m.If(~opened):
                    m.next = "drain"
                with m.Elif(self._overflowed):
                    m.next = "drop"
                with m.Else():
                    m.next = "idle"
            with m.State("drop"):
                m.d.comb += self.resync.eq(self.drained)
                with m.If(self.drained & (role.sync | ends)):
                    m.next = "start"
                with m.Else():
                    m.d.comb += stage.advance.eq(~ends)
            with m.State("drain"), m.If(self.drained & self.swept):
                m.d.comb += [self.finished.eq(1), stage.advance.eq(1)]
                m.next = "idle"
        return m

    def _send_step(self, m: Module) -> None:
        stage, misses, messages = self.stage, self.misses, self.messages
        step, message = stage.step, messages.payload
        missed = misses.direction | misses.target | misses.operation
        parts = pack(
            parts_layout(),
            **dict.fromkeys(("escape", "note_distance", "word"), Const(0)),
            run=missed,
            correction=missed & ~is_kind(step, Kind.JUMP),
            operation=misses.operation | stage.role.literal,
            target=misses.target,
            stall_distance=misses.stalls,
            causes=misses.stalls,
            **{name: misses.stalls & step.stalls[name].any() for name, _ in step.stalls.shape()},
        )
        m.d.comb += [
            message.word.eq(step.target ^ step.pc),
            message.stalls.eq(step.stalls),
            message.run.eq(self._ledger.run),
            message.distance.eq(self._ledger.distance),
            message.operation.eq(stage.operation),
            message.parts.eq(parts),
        ]
        with m.If(self._sends):
            m.d.comb += messages.valid.eq(misses.as_value().any() | stage.role.literal)

    def _keep_books(self, m: Module) -> None:
        stage, messages = self.stage, self.messages
        m.submodules.ledger = ledger = self._ledger
        m.submodules.frames = frames = self._frames
        commit = stage.valid & stage.advance
        m.d.comb += [
            frames.step.eq(stage.step),
            frames.place.eq(stage.place),
            frames.commit.eq(commit),
            frames.context.eq(stage.place.context),
            ledger.step.eq(stage.step),
            ledger.decides.eq(stage.role.conditional | stage.role.operates),
            ledger.recorded.eq(commit & stage.place.recording),
            ledger.traced.eq(self._sends),
            ledger.parts.eq(messages.payload.parts),
            ledger.sent.eq(messages.valid),
            ledger.finished.eq(self.finished),
        ]

    def _put(self, m: Module, word: Value, code: Word, *, note: bool = False) -> None:
        message = self.messages.payload
        parts = parts_layout().const({"escape": note, "note_distance": note, "word": 1})
        m.d.comb += [message.word.eq(word), message.code.eq(code), message.parts.eq(parts)]
        m.d.comb += self.messages.valid.eq(1)

    def _start_states(self, m: Module, opened: Signal) -> None:
        step, role = self.stage.step, self.stage.role
        layout = trace.Start.as_shape()
        number, sync = Signal(layout["number"].shape), role.sync | step.last
        start = pack(
            layout,
            number=number,
            sync=sync,
            overflow=self._overflowed,
            end=step.last,
            timing=self.control.timing,
        )
        with m.State("start"):
            self._put(m, start, Word.HALF)
            m.d.sync += [opened.eq(~step.last), self._overflowed.eq(0)]
            m.d.sync += number.eq(Mux(step.last, 0, number + 1))
            with m.If(sync):
                m.next = "count 0"
            with m.Else():
                m.next = "started"
        words = [
            word
            for count in (self._ledger.instructions, self._ledger.cycles)
            for word in ((count[:32], Word.FULL), (count[32:], Word.HALF))
        ]
        for n, word in enumerate(words):
            with m.State(f"count {n}"):
                self._put(m, *word)
                m.next = f"count {n + 1}" if n + 1 < len(words) else "started"
        with m.State("started"):
            m.d.comb += self._ledger.opens.eq(1)
            with m.If(step.last):
                m.next = "checksum"
            with m.Elif(role.noted):
                m.next = "note"
            with m.Else():
                m.next = "step"

    def _note_states(self, m: Module) -> None:
        step, place, role = self.stage.step, self.stage.place, self.stage.role
        note = pack(
            trace.note_layout(self._config),
            close=Const(0),
            **{name: step[name] for name in ("retired", "short", "foreign")},
            **{name: role[name] for name in ("literal", "fresh", "resumed", "lost", "stack")},
            context=place.context,
            depth=place.depth,
        )
        frames, frame = self._frames, Signal(range(self._config.call_depth + 1))
        address = Signal.like(frames.address)
        with m.State("note"):
            self._put(m, note, Word.WIDE, note=True)
            m.d.comb += self._ledger.notes.eq(1)
            m.d.sync += [address.eq(Mux(step.retired, step.pc, step.target)), frame.eq(0)]
            m.next = "addresses"
        with m.State("addresses"):
            self._put(m, address, Word.WIDE)
            m.d.comb += frames.frame.eq(frame + 1)
            m.d.sync += [address.eq(frames.address), frame.eq(frame + 1)]
            with m.If(~role.stack | (frame == place.depth) | frame[-1]):
                m.next = "step"
