from pathlib import Path

import pytest

from daprof_sim.soc import Region
from tests.models.arm_lockstep import check_lockstep, reference_steps
from tests.support.arm_streams import random_program
from tests.support.bare_metal import FAST_RAM, RAM_SIZE, assemble, boot, build

MEMORIES = {
    "fast": FAST_RAM,
    "slow": Region(0, RAM_SIZE, wait_states=5, burst_wait_states=1),
    "uncached": Region(0, RAM_SIZE, wait_states=1, cached=False),
}


@pytest.mark.parametrize("flags", ["-marm -O2", "-mthumb -Os"])
def test_compiled_programs(flags):
    source = Path(__file__).with_name("library_calls.c").read_text()
    image = build(
        "program.c", source, *flags.split(), "-lm", "--specs=nosys.specs", "-Wl,--no-warnings"
    )
    expected = reference_steps(image)
    assert len(expected) > 10_000
    check_lockstep(boot(image, [MEMORIES["slow"]]), expected)


@pytest.mark.parametrize("seed", range(4))
def test_random_streams(seed):
    image = assemble(random_program(seed, 60, timer_period=(0, 97)[seed % 2]))
    expected = reference_steps(image)
    for memory in MEMORIES.values():
        check_lockstep(boot(image, [memory]), expected)
