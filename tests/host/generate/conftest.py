from contextlib import chdir
from functools import cache

import pytest

from daprof.cli.main import main
from tests.host.cli.conftest import daprof as daprof

OPTIONS = {"default": [], "small": ["--preset", "small", "--clock", "8M", "--baud", "1M"]}


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """The folder with a preset's daprof.v. Both have the plain port; `small` has a UART."""

    @cache
    def folder_of(preset):
        folder = tmp_path_factory.mktemp(preset)
        with chdir(folder):
            assert main(["generate", *OPTIONS[preset], "-o", "daprof.v"]) == 0
        return folder

    return folder_of
