import struct

import numpy as np
from amaranth.sim import Simulator

from daprof_hdl.soc.debug_registers import Reason
from daprof_hdl.soc.on_chip import OnChipSystem
from daprof_sim.soc import Region
from tests.models.arm_lockstep import reference_steps
from tests.support.bare_metal import FIBONACCI, assemble, boot
from tests.support.cocotb_bench import run_bench


def test_small_caches_on_icarus(tmp_path):
    image = assemble(FIBONACCI.format(count=8))
    design = OnChipSystem(image.data, entry=0, instruction_cache=64, data_cache=64)
    expected = {
        "PCS": " ".join(str(step.pc) for step in reference_steps(image)),
        "WORDS": "0 1 1 2 3 5 8 13",
    }
    run_bench(design, "tests.hdl.soc.on_chip_bench", "icarus", tmp_path, env=expected)


def test_its_cycles_are_those_of_a_region_with_one_wait_state():
    image = assemble(FIBONACCI.format(count=4))
    expected, _ = boot(image, [Region(0, 4096, 1, 1)]).run(10_000)
    design, found = OnChipSystem(image.data, entry=0), []

    async def watch(ctx):
        async for _, _, cycle, reason in ctx.tick().sample(design.retire, design.reason):
            if reason == Reason.SEMIHOSTING:
                return
            if cycle.active:
                found.append(struct.unpack("<8I", cycle.as_bits().to_bytes(32, "little")))

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(watch)
    simulator.run()
    assert len(expected) > 200
    assert np.array_equal(found, expected)
