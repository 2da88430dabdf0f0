"""The register bus always answers, and no write vanishes unmarked."""

from dataclasses import replace

from amaranth import Module, ResetInserter
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, connect, flipped

from daprof_hdl.config import PRESETS
from daprof_hdl.ip.address_map import BUS_REGISTERS, State, Status
from daprof_hdl.ip.register_port import RegisterPort, Wishbone
from daprof_hdl.profiler.register_file import RegisterFile
from tests.proofs.prover import Proof, with_fault


class Surroundings(wiring.Component):
    """The port and the profiler's registers. The instruments and the link may do anything."""

    bus: In(Wishbone)
    packets: In(stream.Signature(8))
    finished: In(1)
    link_ready: In(1)

    def __init__(self, component):
        self.port = component(replace(PRESETS["small"], map_slots=1))
        self.registers = RegisterFile()
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules.port = port = self.port
        m.submodules.registers = ResetInserter(port.reset)(self.registers)
        connect(m, flipped(self.bus), port.bus)
        connect(m, flipped(self.packets), port.packets)
        connect(m, port.writes, self.registers.writes)
        m.d.comb += [self.registers.finished.eq(self.finished), port.link.ready.eq(self.link_ready)]
        return m


def port_proof(component):
    design = Surroundings(component)
    proof, bus, writes = Proof(design), design.bus, design.port.writes
    asks, status = bus.cyc & bus.stb, Status(proof.signal("port", "status"))
    proof.claim(bus.ack == asks & proof.past(asks & ~bus.ack))

    # A write goes to the profiler, or to a register of the port's own, or it is refused.
    def to(name):
        return bus.sel.all() & (bus.adr == BUS_REGISTERS[name].word)

    passed_on = writes.valid & writes.ready & (status.state != State.CLEARING)
    kept = to("restart") | (status.state == State.READY) & (to("route") | to("label"))
    proof.claim(bus.ack & bus.we & (writes.payload.value == bus.dat_w), when=passed_on)
    proof.claim(status.refused, when=proof.past(bus.ack & bus.we & ~passed_on & ~kept))

    idle = status.state.as_value().matches(State.READY, State.RECORDING)
    clearer = proof.signal("port", "clearer", "done")
    proof.lemma(writes.ready, when=idle | clearer & (status.state == State.CLEARING))
    proof.lemma(clearer, when=status.state != State.CLEARING)
    return proof


def test_each_access_is_answered_in_its_second_cycle(tmp_path):
    assert port_proof(RegisterPort).holds(tmp_path, depth=3)


def test_a_port_that_waits_for_the_profiler_is_refuted(tmp_path):
    faulty = with_fault(RegisterPort, "bus.stb & seen", "bus.stb & seen & self.writes.ready")
    assert port_proof(faulty).is_refuted(tmp_path, depth=12)
