"""Each fault of the link gives a marked gap or a clear error, and what arrived is kept."""

import io
import random
import struct

import pytest

from daprof import DaprofError, open_capture
from daprof.board import commands
from daprof.board.port import Port
from daprof_hdl.board.protocol import COMMAND_WORDS, BoardRegister, Operation, Unit
from daprof_hdl.packets import FLAG, PacketKind
from daprof_hdl.soc.debug_registers import DebugRegister
from tests.support.board import CONFIG, build_small, figures

ADDRESS, MEMORY = DebugRegister.ADDRESS, DebugRegister.MEMORY
BRISK = 10  # a timeout under which retries come soon
DAMAGE = {
    "dropped": lambda byte, noise: b"",
    "flipped": lambda byte, noise: bytes([byte ^ 1 << noise.randrange(8)]),
    "inserted": lambda byte, noise: bytes([byte, noise.choice([FLAG, noise.randrange(256)])]),
}


class Noise:
    """Damages about one byte in `spacing`, `times` times."""

    def __init__(self, kind, spacing, times):
        self.damage, self.spacing, self.left = DAMAGE[kind], spacing, times
        self.random, self.clean = random.Random(kind), spacing // 2

    def __call__(self, data):
        return b"".join(map(self.one, data))

    def one(self, byte):
        self.clean -= 1
        if self.clean > 0 or not self.left:
            return bytes([byte])
        self.clean, self.left = self.random.randrange(self.spacing, 2 * self.spacing), self.left - 1
        return self.damage(byte, self.random)


def after(cycles, action):
    """A `keep_going` that does `action` once."""
    pending = [action]

    def keep_going(now):
        if now > cycles and pending:
            pending.pop()()
        return True

    return keep_going


def samples(capture):
    return sum(packet.kind is PacketKind.SAMPLE for packet in capture.packets())


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_commands_and_replies_change_nothing(board, record, simulate, kind):
    """With no packet before the end, the noise meets only commands and replies."""
    board.to_board, board.to_host = Noise(kind, 250, 3), Noise(kind, 100, 3)
    printed, program = io.BytesIO(), build_small()
    capture = record(program, collect="loops", stdout=printed, timeout=BRISK)
    assert board.to_board.left == board.to_host.left == 0
    assert printed.getvalue() == b"sorted\nby UART\n"
    assert figures(capture) == figures(simulate(program, collect="loops,flow"))


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_packets_are_a_marked_gap(board, record, kind):
    noise = Noise(kind, 300, 4)
    start = after(0, lambda: setattr(board, "to_host", noise))
    capture = record(build_small(rounds=60), keep_going=start, timeout=BRISK)
    summary = capture.profile().summary
    assert not summary.complete and summary.lost
    assert any("lost or damaged on the link" in gap for gap in summary.gaps)
    assert summary.ending == "exit" and summary.samples > 50


def test_a_repeated_command_is_carried_out_once(board):
    """Its first replies are lost. Each reading of MEMORY would advance ADDRESS."""
    port, lost = Port(board.port, CONFIG.baud, 60), []
    link = commands.Commands(port, BRISK)
    link.write(Unit.DEBUG, ADDRESS, 0x100)
    link.read()
    board.to_host = lambda data: data if link.retries > 1 else lost.append(data) or b""
    *_, address = link.read_words(
        commands.Read(Unit.DEBUG, MEMORY, 3), commands.Read(Unit.DEBUG, ADDRESS)
    )
    assert lost and address == 0x10C

    # This one is intact, but a word longer than the board holds.
    owner = Operation.const(
        {"unit": Unit.BOARD, "number": BoardRegister.OWNER, "count": 1, "lanes": 15}
    )
    port.send(struct.pack("<3I", 0, owner.as_bits(), 7).ljust(4 * COMMAND_WORDS, b"\0"))
    assert link.read_words(commands.Read(Unit.BOARD, BoardRegister.OWNER)) == [0]
    port.close()


@pytest.mark.parametrize("mismatch", [0.98, 1.02])
def test_a_baud_mismatch_of_two_percent_loses_nothing(board, record, simulate, mismatch):
    board.baud *= mismatch
    capture = record(build_small())
    assert capture.profile().summary.complete
    assert figures(capture) == figures(simulate(build_small()))


def test_a_board_that_never_answers_is_named(daprof, board, tmp_path):
    board.baud *= 1.2
    (tmp_path / "old.daprof").write_text("old")
    done = daprof("record", build_small(), "--port", board.port, "--timeout", 1, "-o", "old.daprof")
    assert done.status == 2 and len(done.err.splitlines()) == 2
    assert f"No answer comes from {board.port} at 3000000 baud" in done.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_silence_in_mid_run_keeps_what_arrived(board, record, tmp_path, monkeypatch):
    def fall_silent():
        board.to_host = lambda data: b""
        monkeypatch.setattr(commands.Commands, "timeout", property(lambda _: 0.3), raising=False)

    with pytest.raises(DaprofError, match=r"has not answered.*\nWhat had arrived is in") as cut:
        record(build_small(rounds=9999), output=tmp_path / "a", keep_going=after(0, fall_silent))
    assert samples(open_capture(tmp_path / "a")) == samples(cut.value.capture) > 10


def test_a_reset_in_mid_run_keeps_what_arrived_and_spoils_no_later_run(
    board, record, simulate, tmp_path
):
    press = after(0, board.press_reset)
    with pytest.raises(DaprofError, match="The board was reset"):
        record(build_small(rounds=9999), output=tmp_path / "a", keep_going=press, sources=True)
    profile = open_capture(tmp_path / "a").profile()
    assert (profile.summary.ending, profile.summary.complete) == ("link", False)
    assert profile.functions[0].name == "sort"
    assert figures(record(build_small())) == figures(simulate(build_small()))


def test_a_port_that_vanishes_keeps_what_arrived_and_the_earlier_capture(board, record, tmp_path):
    old, unplug = tmp_path / "a.daprof", after(0, board.unplug)
    old.write_text("old")
    with pytest.raises(DaprofError, match=r"has gone.*\nWhat had arrived is in .*a-cut1\.daprof"):
        record(build_small(rounds=9999), output=old, keep_going=unplug)
    assert old.read_text() == "old" and samples(open_capture(tmp_path / "a-cut1.daprof")) > 10


def test_a_port_that_cannot_be_opened_is_named(daprof, board, tmp_path):
    (tmp_path / "file").touch()
    taken = Port(board.port, CONFIG.baud, 1)
    for port, words in (
        ("none", "Check the cable"),
        ("file", "no serial port"),
        (board.port, "has it open"),
    ):
        done = daprof("record", build_small(), "--port", port)
        assert done.status == 2 and f"Cannot open {port}" in done.err and words in done.err
    taken.close()
