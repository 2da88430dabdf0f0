"""A capture of the first format opens whole. Never make this file anew: add one for a new format.

It holds all instruments' packets from a run of PROGRAM, which the capture also holds as source.
"""

from pathlib import Path

import pytest

import daprof

PROGRAM = """.global _start; .type _start, %function; .type fill, %function
_start: mov sp, #0x20000
        mov r4, #30
1:      bl fill
        subs r4, #1
        bne 1b
        b .
fill:   mov r0, #100
2:      str r0, [sp, -r0, lsl #2]
        subs r0, #1
        bne 2b
        bx lr
"""


@pytest.fixture(scope="module")
def capture():
    return daprof.open_capture(Path(__file__).with_name("format-1.daprof"))


@pytest.mark.parametrize("basis", ["trace", "table"])
def test_its_loops_are_the_program_s(capture, basis):
    profile = capture.profile(basis)
    loops = [(x.function, x.executions, x.iterations) for x in profile.loops]
    assert profile.summary.complete
    assert loops == [("_start", 1, 30), ("fill", 30, 3000)]
    assert profile.loops[1].cycles > 5 * 2970


def test_its_samples_accesses_and_source_are_there(capture):
    assert capture.profile("samples").paths[0].stack == ["_start", "fill"]
    assert capture.profile().loops[1].traffic.bytes_written == 4 * 3000
    assert [text.strip() for text in capture.sources.values()] == [PROGRAM.strip()]
