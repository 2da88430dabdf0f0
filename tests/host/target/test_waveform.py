import numpy as np
import pytest
from vcd.reader import TokenKind, tokenize

from daprof.errors import DaprofError
from daprof.target.waveform import FIELDS, Waveform
from daprof_firmware.build import build_workload
from daprof_sim.records import column
from tests.support.simulate import simulate


@pytest.fixture(scope="module")
def cycles():
    return simulate(build_workload("crc"), max_cycles=900).cycles


def dump(path, cycles, window):
    with Waveform(path, window, 50_000_000) as waveform:
        for chunk in np.array_split(cycles, 7):
            waveform.feed(chunk)


def rising_edges(path):
    """The time and the signals' values at each."""
    names, values = {}, {}
    with path.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.VAR:
                names[token.data.id_code] = token.data.reference
            elif token.kind is TokenKind.CHANGE_TIME:
                time = token.data
            elif token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
                values[names[token.data.id_code]] = int(token.data.value)
                if names[token.data.id_code] == "clk" and values["clk"]:
                    yield time, dict(values)


@pytest.mark.parametrize("window", [range(50), range(100, 500), range(850, 10**9)])
def test_each_rising_edge_samples_one_cycle_of_the_window(tmp_path, cycles, window):
    dump(tmp_path / "bus.vcd", cycles, window)
    times, samples = zip(*rising_edges(tmp_path / "bus.vcd"), strict=True)
    shown = cycles[window.start : window.stop]
    assert list(times) == [20_000 * cycle + 10_000 for cycle in window[: len(shown)]]
    for name in FIELDS:
        assert [sample[name] for sample in samples] == column(shown, name).tolist()


def test_a_failure_keeps_the_earlier_file(tmp_path, cycles):
    path = tmp_path / "bus.vcd"
    path.write_text("earlier")
    with pytest.raises(DaprofError, match="took 900 cycles"):
        dump(path, cycles, range(900, 1000))
    with pytest.raises(KeyboardInterrupt), Waveform(path, range(100), 1000) as waveform:
        waveform.feed(cycles)
        raise KeyboardInterrupt
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"bus.vcd": "earlier"}
