import json

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from daprof.cli.main import main
from daprof.sizing import sweep
from daprof.sizing.area import Area, silicon_area
from tests.support.programs import build_text


class Ram(wiring.Component):
    address: In(10)
    data: In(8)
    read: Out(8)

    def elaborate(self, platform):
        m = Module()
        m.submodules.words = words = Memory(shape=8, depth=1024, init=[])
        write, read = words.write_port(), words.read_port()
        m.d.comb += [write.addr.eq(self.address), write.data.eq(self.data), write.en.eq(1)]
        m.d.comb += [read.addr.eq(self.address), self.read.eq(read.data)]
        return m


class Register(wiring.Component):
    enable: In(1)
    data: In(8)
    held: Out(8)

    def elaborate(self, platform):
        m = Module()
        with m.If(self.enable):
            m.d.sync += self.held.eq(self.data)
        return m


def test_area_counts_memory_bits_and_registers_with_enables():
    areas = silicon_area({"ram": Ram(), "register": Register()})
    assert areas["ram"] == Area(logic=0, memory_bits=8192)
    assert areas["ram"].transistors == 6 * 8192
    assert 8 * 16 < areas["register"].logic < 8 * 48  # a flip-flop is 16, and its enable adds more


def test_a_sweep_scores_and_plots_each_size(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(sweep, "System", Ram)  # the real one takes long to synthesize
    program = build_text("volatile int n; int main() { while (n < 3000) n++; }")
    image = tmp_path / "sweep.svg"
    options = ["--rows", "32", "--slots", "512", "--json", "-o", str(image)]
    assert main(["sweep", str(program), *options]) == 0
    (point,) = json.loads(capfd.readouterr().out)["points"]
    assert point["area"] == point["transistors"] / (6 * 8192)
    assert point["transistors"] > 6 * (32 * 4 * 35 + 512 * 15)  # the table's and the map's bits
    assert point["score"]["cycles"] > 0.99
    assert "512 map slots" in image.read_text()
