from typing import NamedTuple

import pytest

from daprof.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def daprof(capfd, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()  # what other fixtures printed is not this command's
        try:
            status = main([str(word) for word in words])
        except SystemExit as exit:
            status = exit.code
        out, err = capfd.readouterr()
        lines = err.splitlines(keepends=True)
        return Result(status, out, "".join(line for line in lines if "(once)" not in line))

    return run
