from daprof.analysis.topdown import topdown
from daprof.profile import TopDown
from daprof_hdl.steps import STALLS


def test_each_cause_counts_towards_its_category():
    cycles = {"FLUSH": 2, "FETCH": 4, "DATA": 8, "INTERLOCK": 16, "MULTICYCLE": 32, "IDLE": 64}
    assert topdown(2, [cycles[cause.name] for cause in STALLS]) == TopDown(
        retiring=2 / 128, bad_speculation=2 / 128, frontend_bound=4 / 128, backend_bound=120 / 128
    )


def test_no_cycles_have_no_shares():
    assert topdown(0, [0] * len(STALLS)) is None
