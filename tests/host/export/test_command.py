from pathlib import Path

import pytest

from daprof.api import run
from daprof.export.formats import FORMATS
from tests.host.cli.conftest import daprof as daprof
from tests.support.programs import build_text

REFUSED = [("table", format) for format in FORMATS]
REFUSED += [("samples", "lcov"), ("samples", "perfetto"), ("flow", "perfetto"), ("flow", "vcd")]


@pytest.mark.parametrize(("kind", "format"), REFUSED)
def test_a_capture_that_lacks_the_data_says_what_to_collect(daprof, captures, kind, format):
    Path("out").write_text("kept")
    result = daprof("export", captures(kind).name, "--format", format, "-o", "out")
    assert result.status == 2 and len(result.err.splitlines()) == 2
    assert f"--collect {'flow' if format == 'lcov' else 'timing'}" in result.err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out", "kept")]


@pytest.mark.parametrize("format", FORMATS)
def test_loss_is_told(daprof, captures, format):
    assert daprof("export", captures("awkward").name, "--format", format, "-o", "a") == (0, "", "")
    result = daprof("export", captures("gaps").name, "--format", format, "-o", "b")
    assert result.status == 0 and "is incomplete: the link was too slow" in result.err


@pytest.mark.parametrize("format", ["folded", "vcd"])
def test_a_dash_is_standard_output(daprof, captures, format):
    command = ("export", captures("awkward").name, "--format", format, "-o")
    assert daprof(*command, "file").status == 0
    assert daprof(*command, "-") == (0, Path("file").read_text(), "")


def test_a_capture_is_never_overwritten(daprof, captures):
    path = Path(captures("flow").name)
    before = path.read_bytes()
    result = daprof("export", path, "--format", "folded", "-o", path)
    assert result.status == 2 and path.read_bytes() == before


def test_lcov_needs_debug_information(daprof):
    elf = build_text("int main() { return 0; }", flags=["-Wl,--strip-debug"])
    run(elf, output="bare.daprof", collect="flow")
    result = daprof("export", "bare.daprof", "--format", "lcov", "-o", "out")
    assert result.status == 2 and "-g" in result.err
    assert daprof("export", "bare.daprof", "--format", "callgrind", "-o", "out").status == 0
