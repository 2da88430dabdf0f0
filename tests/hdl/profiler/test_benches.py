import json
from dataclasses import asdict, replace

import pytest

from daprof_hdl.config import PRESETS
from daprof_hdl.profiler.profiler import Profiler
from tests.support.cocotb_bench import SIMULATORS, run_bench

# Small enough for short streams to fill every stack and set, and with every feature of DAProf.
CRAMPED = replace(
    PRESETS["small"].table_only(),
    window=True,
    tasks=2,
    handlers=2,
    call_depth=4,
    loop_depth=4,
    table_sets=2,
    table_ways=2,
    self_cycles=True,
)


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_daprof_equals_the_model_under_back_pressure(simulator, tmp_path):
    bench, env = "tests.hdl.profiler.profiler_bench", {"CONFIG": json.dumps(asdict(CRAMPED))}
    run_bench(Profiler(CRAMPED), bench, simulator, tmp_path, env=env)
