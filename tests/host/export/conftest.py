import io

import pytest

from daprof.api import open_capture, run
from daprof.export.formats import export
from daprof.program.elf import Program
from daprof.settings import Window
from tests.host.export.awkward import AWKWARD, PLACEHOLDER, SOURCE
from tests.support.programs import build_text


@pytest.fixture(scope="session")
def captures(tmp_path_factory):
    """Makes each kind of capture once. Its name is its path."""
    folder = tmp_path_factory.mktemp("captures")
    elf = build_text(SOURCE, optimize="1").read_bytes()
    awkward = Program(elf.replace(PLACEHOLDER.encode(), AWKWARD.encode()), "awkward")
    recipes = {
        "awkward": (awkward, [], {}),
        "flow": (awkward, [], {"collect": "flow"}),
        "table": (awkward, [], {"collect": "loops"}),
        "window": (awkward, [], {"window": Window(start="dive", skip=1, count=2)}),
        "thumb": (
            build_text(SOURCE.replace("sink++", "sink = sink * 0.5 + 9"), thumb=True),
            [],
            {},
        ),
        "tasks": ("scheduler", [2], {}),
        "samples": ("scheduler", [2], {"collect": "samples"}),
        "branches": ("scheduler", [2], {"collect": "samples", "event": "taken_branches"}),
        "gaps": ("scheduler", [4], {"collect": "timing", "baud": 300_000}),
    }

    def capture(kind):
        path = folder / kind
        if not path.exists():
            program, arguments, options = recipes[kind]
            run(program, arguments, output=path, stdout=io.BytesIO(), **options)
        return open_capture(path)

    return capture


@pytest.fixture
def exported(captures, tmp_path):
    """The profile of a kind of capture, and its file in a format."""

    def both(kind, format):
        capture = captures(kind)
        export(capture, format, tmp_path / format)
        return capture.profile(), tmp_path / format

    return both
