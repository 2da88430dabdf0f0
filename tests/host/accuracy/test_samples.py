from dataclasses import replace

import numpy as np
import pytest

from daprof.accuracy.samples import score
from daprof.errors import DaprofError
from tests.support.programs import build_file, build_outside
from tests.support.sampled import record_program, runs_of, samples_of

PROGRAMS = {
    "qsort": lambda: build_outside("newlib_qsort", thumb=True, optimize="s"),
    "libm": lambda: build_outside("newlib_libm", thumb=True, optimize="s"),
    "virtual": lambda: build_file("shapes.cpp"),
    "recursion": lambda: "interpreter",
}


def record(name, seed=1):
    return record_program(PROGRAMS[name](), 1, seed, period=40)


@pytest.mark.parametrize("name", PROGRAMS)
def test_targets_hold(name):
    capture = record(name)
    result = score(capture.program, samples_of(capture), runs_of(capture))
    assert result.share_error < 0.015
    assert result.stack_paths.right >= 0.995
    assert result.height_paths.wrong < 0.01  # start-up and exit can pass for calls from main
    assert result.coverage[10] <= result.coverage[20] <= result.coverage[50] <= 1
    assert result.coverage[50] > 0.6  # runs this short are largely cold code
    assert result.trace_instructions[50] <= 50 * 128


def test_traces_are_scored_on_the_other_input():
    capture, other = record("qsort"), record("qsort", 2)
    result = score(capture.program, samples_of(capture), runs_of(capture), runs_of(other))
    assert result.other_coverage != result.coverage[50]
    assert result.other_coverage == pytest.approx(result.coverage[50], abs=0.1)


def test_wrong_samples_score_badly():
    capture = record("qsort")
    samples = samples_of(capture)
    stuck = replace(samples, pc=np.full_like(samples.pc, samples.pc[len(samples) // 2]))
    result = score(capture.program, stuck, runs_of(capture))
    assert result.share_error > 0.3
    assert result.within_bars < 0.2
    assert result.stack_paths.right < 0.7


def test_a_short_trace_is_refused():
    capture = record("qsort")
    with pytest.raises(DaprofError, match="ends before"):
        score(capture.program, samples_of(capture), [next(runs_of(capture))[:100]])
