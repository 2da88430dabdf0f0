import re
import shlex
from pathlib import Path

import pytest

from daprof.api import open_capture, run
from daprof.estimate.model import Hardware
from daprof.estimate.offload import estimate
from tests.host.cli.conftest import daprof as daprof

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "firmware/daprof_firmware/example"


def cycles(capture):
    return capture.profile().summary.cycles


def test_the_tutorials_estimate_is_within_5_percent(daprof):
    text = (ROOT / "docs/tutorial.md").read_text()
    Path("firmware").symlink_to(ROOT / "firmware")
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace("\\\n", "")
    results = [daprof(*shlex.split(line)[1:]) for line in script.splitlines()]
    software, estimated, hardware, difference, _ = results
    assert [result.status for result in results] == [0, 0, 0, 0, 1]
    assert software.out == hardware.out and "frames: ok" in software.out
    assert "crc32 [gone]" in difference.out

    expected = float(re.search(r"speed-up ([\d.]+)x", estimated.out)[1])
    measured = cycles(open_capture("software.daprof")) / cycles(open_capture("hardware.daprof"))
    assert expected == pytest.approx(measured, rel=0.05)
    quoted = (re.search(words, text)[1] for words in (r"be ([\d.]+) times", r"is ([\d.]+)x"))
    assert list(map(float, quoted)) == pytest.approx([expected, measured], rel=0.01)


def test_it_holds_with_slower_memory_and_other_input(tmp_path):
    soc = tmp_path / "soc.toml"
    memory = '[[memory]]\nbase = 0\nsize = "1M"\nwait_states = 19\n'
    soc.write_text((EXAMPLE / "soc.toml").read_text() + memory)
    software = run(EXAMPLE / "frames.c", [30, 9], soc=soc, collect="data")
    hardware = run(EXAMPLE / "frames_accelerated.c", [30, 9], soc=soc, collect="loops")
    measured = cycles(software) / cycles(hardware)

    def expected(bandwidth):
        found = estimate(software, Hardware(startup=12, bandwidth=bandwidth), loops=["crc32"])
        return found.best.speedup

    assert expected(10e6) == pytest.approx(measured, rel=0.05)
    assert expected(1e15) > 1.25 * measured  # as if data moved for free
