import json

import pytest

from daprof.accuracy.loops import LoopScore, score_loops
from daprof.cli.main import main
from daprof.profile import Loop
from tests.support.programs import build_text


def loop(header, executions, iterations, cycles):
    blank = dict.fromkeys(("function", "file", "line", "parent", "self_cycles"))
    figures = {"executions": executions, "iterations": iterations, "cycles": cycles}
    return Loop(header=header, basis="table", **blank, **figures)


def test_errors_are_relative_capped_and_weighted_by_true_cycles():
    truth = [loop(1, 10, 100, 600), loop(2, 1, 50, 300), loop(3, 4, 4, 100)]
    measured = [loop(2, 5, 50, 900), loop(1, 9, 90, 540), loop(7, 1, 1, 5)]
    score = score_loops(measured, truth)
    assert vars(score) == pytest.approx(
        {"executions": 0.54, "iterations": 0.66, "cycles": 0.54, "false_loops": 1}
    )


def test_only_the_ten_hottest_count():
    truth = [loop(n, 1, 1, 100 - n) for n in range(12)]
    perfect = LoopScore(executions=1, iterations=1, cycles=1, false_loops=0)
    assert score_loops(truth[:10], truth) == perfect
    assert score_loops(truth[1:], truth).false_loops == 1
    assert score_loops([], []) is None


def test_the_command_scores_an_elf(capfd):
    source = (
        "volatile int n; int main() { for (int i = 0; i < 40; i++) for (n = 0; n < i * 9;) n++; }"
    )
    program = str(build_text(source))
    assert main(["accuracy", program, "--json"]) == 0
    document = json.loads(capfd.readouterr().out)
    assert document["mean"] == {"executions": 1, "iterations": 1, "cycles": 1, "false_loops": 0}
    assert document["programs"][0]["samples"]["stack_paths"]["right"] == 1
    assert main(["accuracy", program, "--preset", "small", "--no-map"]) == 0
    assert "discovery alone" in capfd.readouterr().out
