import pytest

from daprof_hdl.profiler.tracer.tracer import Tracer
from tests.hdl.tracer.cases import CONFIG, PERIODS
from tests.support.cocotb_bench import SIMULATORS, run_bench


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_the_tracer_equals_its_model(simulator, tmp_path):
    run_bench(Tracer(CONFIG, PERIODS), "tests.hdl.tracer.tracer_bench", simulator, tmp_path)
