import pytest

from daprof_hdl.taps.arm9 import Arm9Tap
from tests.support.cocotb_bench import SIMULATORS, run_bench


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_driver_and_monitor_around_the_tap(simulator, tmp_path):
    run_bench(Arm9Tap(), "tests.sim.arm9_bus_bench", simulator, tmp_path)
