import pytest

from daprof_hdl.profiler.sampler.sampler import Sampler
from tests.hdl.sampler.sampler_bench import CONFIG
from tests.support.cocotb_bench import SIMULATORS, run_bench


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_sampler_agrees_with_the_model(simulator, tmp_path):
    run_bench(Sampler(CONFIG), "tests.hdl.sampler.sampler_bench", simulator, tmp_path)
