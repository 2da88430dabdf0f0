import io

import pytest

import daprof as library
from daprof_sim.virtual_board import VirtualBoard
from tests.host.cli.conftest import daprof  # noqa: F401
from tests.support.board import CONFIG, soc_file

PATIENT = 60  # seconds; the virtual board is slow on a busy machine


@pytest.fixture
def board():
    with VirtualBoard(CONFIG) as board:
        yield board


@pytest.fixture
def record(board):
    def record(program, *arguments, **options):
        options = {"stdout": io.BytesIO(), "timeout": PATIENT, "sources": False} | options
        return library.record(program, arguments, port=board.port, **options)

    return record


@pytest.fixture
def simulate(tmp_path):
    """The same program in `daprof run`, with the board's memory."""

    def simulate(program, *arguments, **options):
        options = {"stdout": io.BytesIO(), "soc": soc_file(CONFIG, tmp_path)} | options
        return library.run(program, arguments, **options)

    return simulate
