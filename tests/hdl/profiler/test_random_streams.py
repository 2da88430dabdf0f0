"""The presets' free-running models against the plain models, on longer streams."""

import pytest

from daprof_hdl.config import PRESETS
from daprof_hdl.registers import TaskSource
from daprof_sim.profiler import SimulatedProfiler
from tests.hdl.profiler.cases import DIRECTED, decode, random_case
from tests.support.streams import BASE

SMALL, DEFAULT = PRESETS["small"].table_only(), PRESETS["default"]
both = pytest.mark.parametrize("config", [SMALL, DEFAULT], ids=["small", "default"])


def record(config, case, baud=None):
    profiler = SimulatedProfiler(config, baud=baud)
    for number, value in case.writes(config):
        profiler.write(number, value)
    profiler.arm()
    return profiler.feed(case.cycles) + profiler.finish()


@both
@pytest.mark.parametrize("name", DIRECTED)
def test_directed_cases_need_no_link(config, name):
    case = DIRECTED[name](config)
    case.check(config, record(config, case, baud=0))


@both
@pytest.mark.parametrize(
    "options",
    [
        {"discover": False},
        {"marked": 0},
        {"marked": 0.9, "walk": {"stalls": 0}},
        {"task_source": TaskSource.VARIABLE},
        {"task_source": TaskSource.TAP, "walk": {"tasks": 20, "interrupts": 0.1}},
        {"walk": {"tasks": 20, "interrupts": 0.1}},
        {"walk": {"recursion": 0.8, "interrupts": 0}},
        {"discover": False, "code": [(BASE, BASE + 200, False)]},
    ],
    ids=str,
)
def test_random_streams(config, options):
    for seed in range(3):
        case = random_case(config, seed, 2500, **options)
        assert case.check(config, record(config, case))


@pytest.mark.parametrize("stop", [None, 40], ids=["frame", "address"])
@pytest.mark.parametrize(("skip", "count"), [(0, 0), (1, 2)])
def test_windows(stop, skip, count):
    rows = 0
    for seed in range(6):
        window = {"start": BASE, "stop": stop and BASE + stop, "skip": skip, "count": count}
        case = random_case(DEFAULT, seed, 1500, **window)
        rows += len(case.check(DEFAULT, record(DEFAULT, case)))
    assert rows


def test_what_overflows_is_counted():
    case = random_case(SMALL, 0, 200, marked=1, walk={"stalls": 0, "interrupts": 0})
    case.lossless = False
    _, summary = decode(SMALL, record(SMALL, case, baud=0))
    assert summary.lost_steps > 0
    assert summary.cycles + summary.lost_steps == len(case.cycles)
