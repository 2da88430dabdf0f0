import pytest
from amaranth import Module
from amaranth.lib import wiring

from daprof_hdl.profiler.accesses.access_tracer import AccessTracer
from daprof_hdl.profiler.accesses.gatherer import Gatherer
from tests.hdl.accesses.access_bench import CONFIG, TOKENS
from tests.support.cocotb_bench import SIMULATORS, run_bench


class SideBySide(wiring.Component):
    """Both blocks in one design, to save a build."""

    def __init__(self):
        self.blocks = AccessTracer(CONFIG, TOKENS), Gatherer()
        members = [block.signature.members.items() for block in self.blocks]
        super().__init__(dict(member for each in members for member in each))
        for block in self.blocks:
            for name in block.signature.members:
                setattr(self, name, getattr(block, name))

    def elaborate(self, platform):
        m = Module()
        m.submodules += self.blocks
        return m


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_the_access_tracer_equals_its_model(simulator, tmp_path):
    run_bench(SideBySide(), "tests.hdl.accesses.access_bench", simulator, tmp_path)
