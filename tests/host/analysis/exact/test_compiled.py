"""Compiled programs on Unicorn, against the plain model."""

import subprocess
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from daprof.program.elf import Program
from tests.models.loops import true_profile
from tests.support.exact_profile import (
    analyse,
    assert_equal_to_model,
    made_up_cost,
    runs_of,
    steps_of,
)
from tests.support.programs import build_file, build_outside
from tests.support.unicorn_run import run_unicorn

ARM, THUMB = {"optimize": "2"}, {"optimize": "s", "thumb": True}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("newlib_printf", ARM),
        ("newlib_qsort", THUMB),
        ("newlib_libm", THUMB),
        ("stb_sprintf", THUMB),
        ("shapes.cpp", ARM),
        ("shapes.cpp", THUMB),
    ],
)
def test_equal_to_the_model(name, options):
    elf = (build_file if "." in name else build_outside)(name, **options)
    program = Program.load(elf)
    trace = run_unicorn(program, [1], sp=True, limit=100_000)
    profile = analyse(program, runs_of(program, trace))
    assert len(profile.loops) > 30
    assert_equal_to_model(profile, true_profile(elf, steps_of(trace)))


def test_lines_blocks_and_edges_count_what_ran():
    elf = build_outside("stb_sprintf", **THUMB)
    program = Program.load(elf)
    trace = run_unicorn(program, [1], sp=True)
    profile = analyse(program, runs_of(program, trace), detail=True)
    addresses = (trace.pcs & ~np.uint32(1)).tolist()
    counts = Counter(addresses)

    assert all(counts[block.address] == block.executions for block in profile.blocks)
    assert sum(block.cycles for block in profile.blocks) == sum(
        map(made_up_cost, trace.pcs.tolist())
    )

    starts = {block.address for block in profile.blocks}
    steps = Counter(step for step in pairwise(addresses) if step[1] in starts)
    assert {(edge.source, edge.target): edge.count for edge in profile.edges} == steps

    expected, found = Counter(), Counter()
    for address, frames in zip(counts, addr2line(elf, counts), strict=True):
        (_, place), inlined = frames[0], [function for function, _ in frames[-2::-1]]
        if "stb_sprintf.h" in place:
            expected[int(place.split(":")[1].split()[0]), *inlined] += counts[address]
    for line in profile.lines:
        if line.file.endswith("stb_sprintf.h"):
            found[line.line, *line.inlined] += line.instructions
    assert found == expected
    assert any(line.inlined for line in profile.lines)


def addr2line(elf, addresses):
    """For each address its (function, place) pairs, innermost first."""
    command = ["arm-none-eabi-addr2line", "-afi", "-e", elf, *map(hex, addresses)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for answer in f"\n{output}".split("\n0x")[1:]:
        lines = answer.splitlines()[1:]
        yield list(zip(lines[::2], lines[1::2], strict=True))
