"""A damaged capture gives what is intact, marked incomplete, or one clear error."""

import io
import json
import random

import pytest

import daprof
from daprof.capture import format
from daprof.report.json_report import render_json
from daprof.report.terminal import render_text
from tests.support.programs import build_text

PROGRAM = """
volatile unsigned sink;
__attribute__((noipa)) void step(unsigned x) { for (unsigned i = 0; i < x % 7; i++) sink = i; }
void _start(void) {
    __asm__("mov sp, #0x20000");
    for (unsigned n = 0, x = 1; n < 3000; n++) step((x = x * 1103515245 + 12345) >> 16);
    for (;;) {}
}
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("capture") / "whole.daprof"
    daprof.run(build_text(PROGRAM, bare=True), output=path, stdout=io.BytesIO())
    return path.read_bytes(), render_json(daprof.open_capture(path).profile())


def cut(rng, data):
    return data[: rng.randrange(len(data))]


def flip(rng, data):
    damaged = bytearray(data)
    for _ in range(rng.choice([1, 1, 5])):
        damaged[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return damaged


def drop(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + data[at + rng.choice([1, 2, 300]) :]


@pytest.mark.parametrize("damage", [cut, flip, drop])
def test_damage_never_gives_a_wrong_profile_marked_complete(stored, damage, tmp_path):
    (data, whole), path, partial = stored, tmp_path / "damaged.daprof", 0
    true_loops = {loop["header"]: loop for loop in json.loads(whole)["loops"]}
    for seed in range(40):
        path.write_bytes(damage(random.Random(seed), data))
        try:
            profile = daprof.open_capture(path).profile()
        except daprof.DaprofError as error:
            assert len(str(error).splitlines()) <= 2
            continue
        if profile.summary.complete:
            assert render_json(profile) == whole
            continue
        partial += 1
        assert profile.summary.gaps
        assert "INCOMPLETE" in render_text(profile)
        for loop in profile.loops or ():
            assert (loop.iterations or 0) <= true_loops[loop.header]["iterations"]
    assert partial > 20


def test_every_cut_of_the_head_is_a_clear_error(stored, tmp_path):
    path = tmp_path / "cut.daprof"
    for size in [*range(40), 200, 1000]:
        path.write_bytes(stored[0][:size])
        with pytest.raises(daprof.DaprofError, match=r"cut short|not a daprof capture"):
            daprof.open_capture(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.replace(b"\r\n", b"\n"), "copied as text"),
        (lambda data: format.START.pack(format.MAGIC, 99) + data[format.START.size :], "Upgrade"),
        (lambda data: b"\x7fELF" + data, "is a program"),
    ],
)
def test_other_files_are_named_for_what_they_are(stored, tmp_path, change, message):
    path = tmp_path / "other"
    path.write_bytes(change(stored[0]))
    with pytest.raises(daprof.DaprofError, match=message):
        daprof.open_capture(path)
